"""The addresses that Markdown may link to."""

import re
from collections.abc import Callable
from functools import cache, lru_cache

from ada_url import join_url

# A reader of the Markdown must not be handed a script, or a picture of a megabyte, as a link.
_SCHEMES = ("http:", "https:", "ftp:", "mailto:", "tel:")
_IS_PLAIN_PATH = re.compile(r"[\w./-]{1,300}", re.ASCII).fullmatch
_IS_PLAIN = re.compile(r"[\w.,:;=()\[\]%-]+", re.ASCII).fullmatch


def absolute_href(href: str, base: str) -> str | None:
    """With its fragment and all of its query, unlike a URL that is crawled."""
    try:
        joined = join_url(base, href)
    except ValueError:
        return None
    return joined if joined.startswith(_SCHEMES) else None


_in_folder = lru_cache(20_000)(absolute_href)


def href_joiner(base: str) -> Callable[[str], str | None]:
    """`absolute_href` for a page's links. Many differ only in their fragments, and many are those
    of its neighbours too."""
    folder = absolute_href(".", base) or base

    @cache
    def join(href: str) -> str | None:
        path, mark, fragment = href.partition("#")
        if fragment and not _IS_PLAIN(fragment):
            return absolute_href(href, base)
        if _IS_PLAIN_PATH(path):
            return (target := _in_folder(path, folder)) and target + mark + fragment
        if fragment:
            return (target := join(f"{path}#")) and target + fragment
        return absolute_href(href, base)

    return join
