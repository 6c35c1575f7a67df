"""What a link's URL says about its target's importance, in a byte that the link graph keeps."""

from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache

from crawler.web.urls import Url

_FRONT_NAMES = ("index.", "default.", "home.")


class Mark(IntEnum):
    """Bits. Jobs store them, so a value keeps its meaning."""

    FRONT_PAGE = 1
    OTHER_FOLDER = 2


def mark_links(page_url: str, links: Sequence[Url]) -> bytes:
    here, _ = _place(page_url)
    places = (_place(link.href) for link in links)
    return bytes([marks + Mark.OTHER_FOLDER * (folder != here) for folder, marks in places])


@lru_cache(maxsize=10_000)
def _place(href: str) -> tuple[str, int]:
    """Its folder, with the host, and the marks that depend on it alone."""
    address, _, query = href.partition("://")[2].partition("?")
    folder, _, name = address.rpartition("/")
    is_front = not query and (not name or name.lower().startswith(_FRONT_NAMES))
    return folder, Mark.FRONT_PAGE * is_front
