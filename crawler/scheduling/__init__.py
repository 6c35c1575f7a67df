"""The Scrapy side: the scheduler, and all that turns a lease into a commit."""
