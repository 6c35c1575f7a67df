"""The addresses that Markdown may link to."""

import re
from collections.abc import Callable
from functools import cache

from ada_url import join_url

# A reader of the Markdown must not be handed a script, or a picture of a megabyte, as a link.
_SCHEMES = ("http:", "https:", "ftp:", "mailto:", "tel:")
_IS_PLAIN = re.compile(r"[\w.-]+", re.ASCII).fullmatch


def absolute_href(href: str, base: str) -> str | None:
    """With its fragment and all of its query, unlike a URL that is crawled."""
    try:
        joined = join_url(base, href)
    except ValueError:
        return None
    return joined if joined.startswith(_SCHEMES) else None


def href_joiner(base: str) -> Callable[[str], str | None]:
    """`absolute_href` for a page's links, many of which differ only in their fragments."""
    joined = cache(lambda href: absolute_href(href, base))

    def join(href: str) -> str | None:
        path, _, fragment = href.partition("#")
        if not _IS_PLAIN(fragment):
            return joined(href)
        return (target := joined(f"{path}#")) and target + fragment

    return join
