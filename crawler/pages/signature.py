"""A few characters that are the same for one answer, whichever URL it was given for."""

import re
from urllib.parse import unquote

from xxhash import xxh3_64_hexdigest

from crawler.pages.gist import without_echoes
from crawler.pages.page import Page
from crawler.web.urls import Url

# In a longer text, a token is not looked for.
MOST_CHARACTERS = 2000
_MOST_LINKS = 20
# Counters, times and request ids; and random letters, which are longer than words.
_TOKEN_IN_TEXT = re.compile(r"\d|[a-z][A-Z].*[a-z][A-Z]|[a-zA-Z]{20}|^[a-f]{6,}$").search
# In an address, a short number tells one page from the next.
_TOKEN_IN_URL = re.compile(r"(?<![\w-])(?=[\w-]*\d)[\w-]{8,}|[\w-]{20,}")


def page_signature(page: Page, url: Url) -> str:
    """For a short page."""
    words = without_echoes(f"{page.title} {page.text}", url).split()
    text = " ".join(word for word in words if _is_plain(word) or not _TOKEN_IN_TEXT(word))
    # A link to the page itself is not among its links, so one to the home page may be missing.
    links = (link.href for link in page.links[:_MOST_LINKS] if link.path != "/")
    addresses = [_without_tokens(href, url) for href in (*links, *page.media[:_MOST_LINKS])]
    return signature_of("\n".join([text, *addresses]))


def redirect_signature(target: Url, source: Url, is_permanent: bool) -> str:
    """Pages that move for good to `/show?page=` and their own path have each their own answer."""
    return signature_of(
        "to " + (target.href if is_permanent else _without_tokens(target.href, source))
    )


def signature_of(content: str | bytes) -> str:
    data = content.encode(errors="replace") if isinstance(content, str) else content
    return xxh3_64_hexdigest(data)[:12]


def _is_plain(word: str) -> bool:
    """A quick test for most words."""
    return len(word) < 6 and word.isalpha()


def _without_tokens(href: str, source: Url) -> str:
    address, _, query = href.partition("?")
    if not query:
        return address
    own = unquote(source.path).partition("?")[0]
    values = (unquote(pair.partition("=")[2] or pair) for pair in query.split("&"))
    kept = (value for value in values if not value.partition("?")[0].endswith(own))
    return address + _TOKEN_IN_URL.sub("", "&".join(kept)).strip("&")
