"""`scrapy dashboard`: one page, and the JSON API behind it."""
