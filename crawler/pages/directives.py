"""`noindex` and `nofollow`, as meta robots and X-Robots-Tag give them."""

from collections.abc import Iterable

_TAKE_A_VALUE = ("unavailable_after", "max-snippet", "max-image-preview", "max-video-preview")


def directives_in(values: Iterable[str], agent: str) -> set[str]:
    """Those for all robots and those for `agent`. A value may start with `somebot:`."""
    found: set[str] = set()
    for value in values:
        is_for_us = True
        for part in value.lower().replace(";", ",").split(","):
            name, colon, rest = (piece.strip() for piece in part.partition(":"))
            if colon and (name in _TAKE_A_VALUE or " " in name):  # Or a date's time of day.
                continue
            if colon:
                is_for_us = name in (agent, "*", "robots")
            if is_for_us:
                found.update((rest if colon else name).split())
    return found
