"""`noindex` and `nofollow`, as meta robots and X-Robots-Tag give them."""

import re
from collections.abc import Iterable

# A date has spaces and colons of its own, and runs up to the next directive.
_WITH_A_VALUE = re.compile(
    r"max-(?:snippet|image-preview|video-preview)\s*:\s*[^\s,;]*"
    r"|unavailable_after\s*:[^,;]*?(?=[,;]|\bno(?:index|follow|ne)\b|$)"
)


def directives_in(values: Iterable[str], agent: str) -> set[str]:
    """Those for all robots and those for `agent`. A value may start with `somebot:`."""
    found: set[str] = set()
    for value in values:
        is_for_us = True
        for part in _WITH_A_VALUE.sub(" ", value.lower()).replace(";", ",").split(","):
            name, colon, rest = (piece.strip() for piece in part.partition(":"))
            if colon and " " in name:  # A time of day, after the comma in a date.
                continue
            if colon:
                is_for_us = name in (agent, "*", "robots")
            if is_for_us:
                found.update((rest if colon else name).split())
    return found
