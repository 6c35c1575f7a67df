"""Hosts and URLs that the user has taken out of a job while it runs."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple
from urllib.parse import unquote

from crawler.web.hosts import without_www
from crawler.web.urls import Url

_ALTERNATIVES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_ENDS_IN_AN_EXTENSION = re.compile(r"\.(?:\w+|\{[\w,]+\})$")


class Block(NamedTuple):
    kind: Literal["host", "prefix", "wildcard", "pattern"]
    text: str
    """A host, which stands for its subdomains too; a URL less its scheme; text in which `*` stands
    for anything; a regular expression."""

    def __str__(self) -> str:
        return f"{self.kind} {self.text}"

    def covers(self, url: Url) -> bool:
        if self.kind == "host":
            return f".{url.host}".endswith(f".{self.text}")
        if self.kind == "prefix":
            forms = (url.href.partition("://")[2], url.host + url.path)  # With any port, if none.
            return any(without_www(form).startswith(without_www(self.text)) for form in forms)
        if self.kind == "wildcard":
            return _wildcard(self.text).covers(url)
        return bool(_compile(self.text).search(url.href))


class _Wildcard:
    """It is found anywhere in a path with its query, or it names hosts and how their paths begin.

    Both sides are compared without their percent escapes.
    """

    def __init__(self, text: str) -> None:
        text = re.sub(r"\*\*/?", "*", text)
        host, slash, path = text.partition("/")
        self._inside = _path_pattern(f"*{text}")
        self._host = re.compile(_translate(without_www(host.lower().removesuffix("$"))) + "$")
        self._start = _path_pattern(slash + path)

    def covers(self, url: Url) -> bool:
        _, _, authority, rest = url.href.split("/", 3)
        if self._inside.match(path := unquote(f"/{rest}")):
            return True
        hosts = {without_www(url.host), without_www(authority)}
        # The dot lets *.example.org stand for example.org too.
        is_named = any(self._host.match(dot + host) for host in hosts for dot in ("", "."))
        return is_named and bool(self._start.match(path))


def _path_pattern(text: str) -> re.Pattern[str]:
    if text.endswith("$"):
        return re.compile(_translate(text[:-1]) + "$", re.S)
    # So that *.js spares /data.json, but not /app.js?v=2.
    end = "(?=[?&;#]|$)" if _ENDS_IN_AN_EXTENSION.search(text) else ""
    return re.compile(_translate(text) + end, re.S)


def _translate(text: str) -> str:
    """A piece between two stars takes its first place for good, which keeps the time linear."""
    first, *others = map(_piece, text.split("*"))
    middle = "".join(f"(?>.*?{piece})" for piece in others[:-1])
    return f"{first}{middle}.*?{others[-1]}" if others else first


def _piece(text: str) -> str:
    """It has no star, but may have {a,b}."""
    parts = _ALTERNATIVES.split(text)
    choices = (part.split(",") if n % 2 else [part] for n, part in enumerate(parts))
    return "".join(f"(?:{'|'.join(map(re.escape, map(unquote, each)))})" for each in choices)


_compile = lru_cache(10_000)(re.compile)
_wildcard = lru_cache(10_000)(_Wildcard)
