"""The addresses that Markdown may link to."""

from ada_url import join_url

# A reader of the Markdown must not be handed a script, or a picture of a megabyte, as a link.
_SCHEMES = ("http:", "https:", "ftp:", "mailto:", "tel:")


def absolute_href(href: str, base: str) -> str | None:
    """With its fragment and all of its query, unlike a URL that is crawled."""
    try:
        joined = join_url(base, href)
    except ValueError:
        return None
    return joined if joined.startswith(_SCHEMES) else None
