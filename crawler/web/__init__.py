"""URLs, seeds, scope and robots.txt: the rules of the web, with no network."""
