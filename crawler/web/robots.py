"""robots.txt, by RFC 9309."""

import re
from collections.abc import Iterator

from protego import Protego

MAX_BYTES = 512 * 1024
MAX_REDIRECTS = 5

_LINE_BREAK = re.compile(r"\r\n?|\n")
_AGENT_LINE = re.compile(r"\s*user[- ]?agent\s*[:\s]\s*(\*(?!\S)|[A-Za-z_-]*)", re.IGNORECASE)
_NOT_ASCII = re.compile(rb"[^\t\r\n -~]")


def product_token(user_agent: str) -> str:
    return re.split(r"[^A-Za-z_-]", user_agent.strip(), maxsplit=1)[0].lower()


def robots_text(body: bytes) -> str:
    """The first MAX_BYTES of a file, in whole lines.

    Rules match bytes, whatever the file's encoding, so all but ASCII is escaped as in a URL.
    """
    if len(body) > MAX_BYTES:
        body = body[: max(body.rfind(end, 0, MAX_BYTES) for end in b"\r\n") + 1]
    body = body.lstrip(b"\xef\xbb\xbf")  # A BOM, or what an editor has left of one.
    return _NOT_ASCII.sub(lambda byte: b"%%%02X" % byte[0][0], body).decode("ascii")


class RobotsRules:
    def __init__(self, text: str, user_agent: str) -> None:
        self._token = product_token(user_agent)
        self._rules = Protego.parse("\n".join(self._with_exact_agents(text)))

    def allows(self, href: str) -> bool:
        return self._rules.can_fetch(href, self._token)

    @property
    def crawl_delay(self) -> float:
        return self._rules.crawl_delay(self._token) or 0.0

    @property
    def sitemaps(self) -> list[str]:
        return list(self._rules.sitemaps)

    def _with_exact_agents(self, text: str) -> Iterator[str]:
        # Protego would give us the group of "crawl", and miss that of "Crawlrank/1.0".
        for line in _LINE_BREAK.split(text):
            if agent := _AGENT_LINE.match(line.partition("#")[0]):
                name = agent[1].lower()
                yield f"User-agent: {name if name in ('*', self._token) else '(another)'}"
            else:
                yield line
