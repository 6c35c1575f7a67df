"""What a crawl leaves on disk: WARC files and page logs, in a folder a job."""
