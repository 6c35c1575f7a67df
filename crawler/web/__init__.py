"""URLs, scope and robots.txt: the rules of the web, with no I/O."""
