"""A cache of URLs' nodes that takes 12 bytes for each, so that it can hold a large job's."""

from array import array
from collections.abc import Callable
from functools import lru_cache

from crawler.results.entries import NODE

MOST_SLOTS = 2_000_000
_LATEST = 10_000


def remembering(node_of: Callable[[str], int | None], slots: int) -> Callable[[str], int | None]:
    """A URL is kept as its 64-bit hash, in one slot, until another needs that slot."""
    slots = min(slots, MOST_SLOTS)
    hashes, nodes = array("q", [0]) * slots, array(NODE, [0]) * slots

    @lru_cache(_LATEST)  # Quicker still, for the links that most pages have.
    def look_up(href: str) -> int | None:
        slot = (hashed := hash(href)) % slots
        if hashes[slot] != hashed or not nodes[slot]:
            hashes[slot], nodes[slot] = hashed, node_of(href) or 0
        return nodes[slot] or None

    return look_up
