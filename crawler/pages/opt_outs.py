"""The ways in which a page itself opts out of use by AI. Its robots.txt has one more."""

from collections.abc import Iterable

from crawler.pages.directives import directives_in
from crawler.web.content_signals import signals_in

OPT_OUT_WORDS = ("noai", "tdm-reservation", "content-signal")


def opt_outs_in_headers(headers: Iterable[tuple[bytes, bytes]], agent: str) -> set[str]:
    pairs = ((name.decode("latin-1").lower(), value.decode("latin-1")) for name, value in headers)
    return opt_outs_in(pairs, agent)


def opt_outs_in(pairs: Iterable[tuple[str, str]], agent: str) -> set[str]:
    """Of headers or meta tags, each by its name in lower case."""
    found = set()
    for name, value in pairs:
        if name in ("x-robots-tag", "robots", agent):
            found |= directives_in([value], agent) & {"noai"}
        elif name == "tdm-reservation" and value.strip() == "1":
            found.add(name)
        elif name == "content-signal":
            found |= {f"{use}=no" for use, allowed in signals_in(value).items() if not allowed}
    return found
