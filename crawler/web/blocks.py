"""Hosts and URLs that the user has taken out of a job while it runs."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from crawler.web.hosts import without_www
from crawler.web.urls import Url


class Block(NamedTuple):
    kind: Literal["host", "prefix", "pattern"]
    text: str
    """A host, which stands for its subdomains too; a URL less its scheme; a regular expression."""

    def __str__(self) -> str:
        return f"{self.kind} {self.text}"

    def covers(self, url: Url) -> bool:
        if self.kind == "host":
            return f".{url.host}".endswith(f".{self.text}")
        if self.kind == "prefix":
            forms = (url.href.partition("://")[2], url.host + url.path)  # With any port, if none.
            return any(without_www(form).startswith(without_www(self.text)) for form in forms)
        return bool(_compile(self.text).search(url.href))


_compile = lru_cache(10_000)(re.compile)
