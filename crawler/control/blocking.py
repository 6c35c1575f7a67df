"""Blocks as people type them, and what they would do to the waiting URLs."""

import re
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass, field

from crawler.config import values
from crawler.errors import CrawlError
from crawler.frontier import views
from crawler.frontier.frontier import Frontier
from crawler.web.blocks import Block
from crawler.web.seeds import parse_seed
from crawler.web.urls import Url, parse_url

MOST_EXAMINED = 200_000
EXAMPLES = 3
_SCHEME = re.compile(r"^(?:https?|\*)://", re.I)
_LOOKS_LIKE_A_URL = re.compile(r"(?:https?://)?[\w.:\[\]-]+(?:[/?][^*${}]*)?", re.I)
_IPV6_HOST = re.compile(r"^(?:\w+://)?\[[\da-f:.]*:[\da-f:.]*\]", re.I)
# Not those that URLs have too, as in /wiki/Mercury_(planet) and ?tag[]=1&filter[year]=2.
_SURE_SIGNS_OF_A_REGEX = re.compile(r"[\\^|]|\(\?|\)[?+]|(?<!\[)\](?![=\[])")
# As in /a/.*/b, /pages?/ and .jpe?g$. A star that follows no dot outweighs these.
_LIKELY_SIGNS_OF_A_REGEX = re.compile(r"\.[*+]|\{\d+,?\d*\}|\w\?[^=]*[/$]")
_WILDCARD_STAR = re.compile(r"(?<!\.)\*")
_READS_THE_SAME_EITHER_WAY = re.compile(r"/[\w/-]*", re.ASCII)


@dataclass
class Matches:
    waiting: int
    examined: int = 0
    matching: int = 0
    examples: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        if not self.waiting:
            return "No URL is waiting."
        among = f"the {self.waiting:,}"
        if self.waiting > self.examined >= MOST_EXAMINED:
            among = f"the first {self.examined:,} of {among}"
        verb = "matches" if self.matching <= 1 else "match"
        found = f"{self.matching:,}" if self.matching else "None"
        return f"{found} of {among} waiting URL{'s' * (self.waiting > 1)} {verb}."


async def read_block(frontier: Frontier, typed: str, is_pattern: bool = False) -> Block:
    """A host, the start of a URL, text with wildcards, or a regular expression, by its look."""
    if not (text := typed.strip()):
        raise CrawlError("Say which host or pattern.")
    if is_pattern or _is_regex(text) or _READS_THE_SAME_EITHER_WAY.fullmatch(text):
        return Block("pattern", values.parse("The pattern", text, values.pattern))
    if url := await _url_in(frontier, text):
        rest = url.href.partition("://")[2]
        return Block("host", url.host) if rest == f"{url.host}/" else Block("prefix", rest)
    if not (text := _SCHEME.sub("", text)).strip("$"):
        raise CrawlError("Say which host or pattern.")
    return Block("wildcard", text)


async def stored_block(frontier: Frontier, typed: str, is_pattern: bool = False) -> Block:
    """The block that the job lists under this text, however it was read then; or else as now."""
    same = [block for block in frontier.job.blocks if block.text == typed.strip()]
    if len(same) == 1 and not is_pattern:
        return same[0]
    return await read_block(frontier, typed, is_pattern)


async def waiting_matches(frontier: Frontier, blocks: Sequence[Block]) -> Matches:
    """Workers go on meanwhile, so for a running job this is close, not exact."""
    matches = Matches(frontier.counts.waiting + frontier.counts.too_deep)
    async with aclosing(views.all_waiting(frontier)) as slices:
        async for urls in slices:
            found = [url.href for url in urls if any(each.covers(url) for each in blocks)]
            matches.examined += len(urls)
            matches.matching += len(found)
            matches.examples += found[: EXAMPLES - len(matches.examples)]
            if matches.examined >= MOST_EXAMINED:
                break
    matches.waiting = max(matches.waiting, matches.examined)
    return matches


def _is_regex(text: str) -> bool:
    if _SURE_SIGNS_OF_A_REGEX.search(_IPV6_HOST.sub("", text)):
        return True
    return bool(_LIKELY_SIGNS_OF_A_REGEX.search(text)) and not _WILDCARD_STAR.search(text)


async def _url_in(frontier: Frontier, text: str) -> Url | None:
    """If it is a host or the start of a URL. A name such as `intranet` must be known to the job."""
    # With a path, the subdomains that *.example.org asks for take a wildcard.
    name = text if "/" in text.rstrip("/") else text.removeprefix("*.").removeprefix(".")
    if not _LOOKS_LIKE_A_URL.fullmatch(name):
        return None
    if url := parse_seed(name):
        return url
    url = parse_url(f"http://{name}")
    return url if url and await views.knows_host(frontier, url.host, url.key) else None
