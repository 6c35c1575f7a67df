"""robots.txt, by RFC 9309."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

MAX_BYTES = 512 * 1024
MAX_REDIRECTS = 5

_LINE_BREAK = re.compile(r"\r\n?|\n")
_NOT_ASCII = re.compile(rb"[^\t\r\n -~]")
_UTF_16 = {b"\xff\xfe": "utf-16", b"\xfe\xff": "utf-16"}
# With the misspellings and the missing colon that sites really have.
_LINE = re.compile(
    r"\s*(?:(?P<agent>user[- ]?agents?)|(?P<allow>allow)|(?P<disallow>d(?:iss?|ias|isl)al?l[oa]w)"
    r"|(?P<delay>crawl[- ]?delay)|(?P<sitemap>site-?maps?))(?:\s*:|\s)(?P<value>.*)",
    re.IGNORECASE,
)
_KINDS = ("agent", "allow", "disallow", "delay", "sitemap")
_TOKEN = re.compile(r"\*(?!\S)|[A-Za-z_-]*")
# An escaped slash is no slash, and so an escaped percent sign must stay escaped too.
_KEPT_ESCAPES = re.compile(r"(%2[F5])", re.IGNORECASE)

_BROWSER_WORDS = frozenset(
    "mozilla opera applewebkit gecko chrome chromium headlesschrome safari firefox version mobile "
    "edg edge opr presto msie".split()
)
_COMPATIBLE = re.compile(r"compatible\s*;\s*([A-Za-z_-]+)", re.IGNORECASE)
_PRODUCT = re.compile(r"(?<![^\s(;,])([A-Za-z_-]+)/")


def product_token(user_agent: str) -> str:
    """The crawler's own name, also where it follows a browser's."""
    first = re.split(r"[^A-Za-z_-]", user_agent.strip(), maxsplit=1)[0]
    names = [first, *_COMPATIBLE.findall(user_agent), *_PRODUCT.findall(user_agent)]
    return next(
        (name for name in map(str.lower, names) if name not in _BROWSER_WORDS), first.lower()
    )


def robots_text(body: bytes) -> str:
    """The first MAX_BYTES of a file, in whole lines.

    Rules match bytes, whatever the file's encoding, so all but ASCII is escaped as in a URL.
    """
    if codec := _utf_16_codec(body):
        body = body[: 2 * MAX_BYTES + 4].decode(codec, "replace").encode()
    if len(body) > MAX_BYTES:
        body = body[: max(body.rfind(end, 0, MAX_BYTES) for end in b"\r\n") + 1]
    body = body.lstrip(b"\xef\xbb\xbf")  # A BOM, or what an editor has left of one.
    return _NOT_ASCII.sub(lambda byte: b"%%%02X" % byte[0][0], body).decode("ascii")


def _utf_16_codec(body: bytes) -> str | None:
    if re.match(rb"(?:[^\0]\0){2}", body):
        return "utf-16-le"
    return "utf-16-be" if re.match(rb"(?:\0[^\0]){2}", body) else _UTF_16.get(body[:2])


class Rule(NamedTuple):
    """They sort by precedence: the longest first, and of two as long the one that allows."""

    length: int
    allows: bool
    parts: tuple[bytes, ...]
    """What stands between its wildcards."""
    is_anchored: bool

    @classmethod
    def read(cls, pattern: str, allows: bool) -> "Rule":
        is_anchored = pattern.endswith("$")
        parts = tuple(map(_octets, pattern.removesuffix("$").split("*")))
        return cls(len(b"*".join(parts)) + is_anchored, allows, parts, is_anchored)

    def matches(self, path: bytes) -> bool:
        first, *rest = self.parts
        if not path.startswith(first):
            return False
        if not rest:
            return not self.is_anchored or path == first
        at = len(first)
        for part in rest[:-1]:
            if (found := path.find(part, at)) < 0:
                return False
            at = found + len(part)
        return path.endswith(rest[-1], at) if self.is_anchored else path.find(rest[-1], at) >= 0


@dataclass
class _Group:
    """All the groups that name one agent, as one."""

    rules: list[Rule] = field(default_factory=list)
    crawl_delay: float = 0.0

    def add(self, kind: str, value: str) -> None:
        if kind == "delay":
            self.crawl_delay = _seconds(value) or self.crawl_delay
        elif value:
            self.rules.append(Rule.read(value, allows=kind == "allow"))
            # No rule of the RFC's, but what a site means that allows a folder's index page.
            if kind == "allow" and value.endswith("/index.html"):
                self.rules.append(Rule.read(value.removesuffix("index.html") + "$", allows=True))


class RobotsRules:
    """What a file says to one crawler."""

    def __init__(self, text: str, user_agent: str) -> None:
        self.sitemaps: list[str] = []
        token, groups = product_token(user_agent), dict[str, _Group]()
        agents, has_rules = set[str](), False
        for kind, value in _lines_of(text):
            if kind == "sitemap":
                self.sitemaps += [value] if value else []
            elif kind == "agent":
                if has_rules:
                    agents, has_rules = set(), False
                if (name := _agent_in(value)) and name in ("*", token):
                    agents.add(name)
                    groups.setdefault(name, _Group())
            else:
                has_rules = True
                for name in agents:
                    groups[name].add(kind, value)
        group = groups.get(token) or groups.get("*") or _Group()
        self.crawl_delay = group.crawl_delay
        self._rules = sorted(set(group.rules), reverse=True)
        self._beginnings = tuple({rule.parts[0] for rule in self._rules if not rule.allows})

    def allows(self, href: str) -> bool:
        if not self._beginnings:
            return True
        path = path_of(href)
        if path == b"/robots.txt" or not path.startswith(self._beginnings):
            return True
        return next((rule.allows for rule in self._rules if rule.matches(path)), True)


def path_of(href: str) -> bytes:
    """With its query, as a rule matches it."""
    after_host = re.sub(r"^[^:/?#]+://[^/?#]*|#.*", "", href)
    return _octets(after_host if after_host.startswith("/") else "/" + after_host)


def _lines_of(text: str) -> Iterator[tuple[str, str]]:
    for line in _LINE_BREAK.split(text):
        if found := _LINE.match(line.partition("#")[0]):
            yield next(kind for kind in _KINDS if found[kind]), found["value"].strip()


def _agent_in(value: str) -> str:
    token = _TOKEN.match(value)
    return token[0].lower() if token else ""


def _octets(text: str) -> bytes:
    """The same however it is escaped."""
    if "%" not in text:
        return text.encode()
    pieces = _KEPT_ESCAPES.split(text)
    return b"".join(
        piece.upper().encode() if place % 2 else unquote_to_bytes(piece).replace(b"%", b"%25")
        for place, piece in enumerate(pieces)
    )


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        return 0.0
    return seconds if math.isfinite(seconds) and seconds > 0 else 0.0
