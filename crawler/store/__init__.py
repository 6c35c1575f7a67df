"""What a crawl leaves behind: WARC files and page logs, in a folder a job, or in a bucket."""
