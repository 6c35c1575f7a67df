"""What a crawl is about, and how much a page is about it."""
