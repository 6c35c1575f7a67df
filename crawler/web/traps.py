"""What a URL alone says about traps. The frontier judges the rest from the pages fetched."""

import re

from crawler.web.urls import Url

MAX_REPEATS = 3
_LONGEST_BLOCK = 6


def repeats_itself(url: Url) -> bool:
    """As /a/b/a/b/a/b/a/b/ does: what a relative link in the wrong place leads to."""
    # Every link comes this way, and few have any part twice.
    if len(parts := url.href.split("/")) - len(set(parts)) < MAX_REPEATS - 1:
        return False
    # Dates, versions and sharded folders repeat numbers and single characters for good reason.
    segments = url.path.partition("?")[0].split("/")[1:]
    if len(segments) - len(set(segments)) < MAX_REPEATS:
        return False
    for size in range(1, _LONGEST_BLOCK + 1):
        run = 0
        for at in range(size, len(segments)):
            run = run + 1 if segments[at] == segments[at - size] else 0
            if run >= size * MAX_REPEATS:
                block = segments[at - size + 1 : at + 1]
                if run >= 4 * size * MAX_REPEATS or any(map(_is_word, block)):
                    return True
    return False


def _is_word(segment: str) -> bool:
    return len(segment) > 2 and not segment.isdigit()


def pattern_of(url: Url) -> str:
    """What the URLs of one calendar, search or listing have in common."""
    path, _, query = url.path.partition("?")
    first, slash, _ = path[1:].partition("/")
    names = sorted({pair.partition("=")[0] for pair in query.split("&") if "=" in pair})
    pattern = f"/{first if slash or query else ''}?{'&'.join(names)}"
    return url.host + re.sub(r"\d+", "0", pattern)[:100]
