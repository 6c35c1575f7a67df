"""A few characters that are the same for one answer, whichever URL it was given for."""

import re
from urllib.parse import unquote

from xxhash import xxh3_64_hexdigest

from crawler.pages.gist import without_echoes
from crawler.pages.lines import tidy
from crawler.pages.page import Page
from crawler.web.urls import Url

# In a longer text, a token is not looked for.
MOST_CHARACTERS = 2000
_MOST_LINKS = 20
_LABELLED_TOKEN = re.compile(r" (?:ID|[Ii]d|[Tt]oken|[Rr]ef(?:erence)?|[Tt]icket|[Nn]once):? \S+")
_ASCII_TOKEN = re.compile(r"[0-9A-Za-z]*[0-9][0-9A-Za-z]*")
# In a title, it may be all that tells products apart.
_NUMBER = re.compile(r"(?<!\S)\d{1,5}(?!\S)")
_LONGEST_WORD = 19
# In an address, a short number tells one page from the next.
_TOKEN_IN_URL = re.compile(r"(?<![\w-])(?=[\w-]*\d)[\w-]{8,}|[\w-]{20,}")


def page_signature(page: Page, gist: bytes, url: Url) -> str:
    if len(page.text) > MOST_CHARACTERS:
        return signature_of(gist)
    text = _LABELLED_TOKEN.sub("", without_echoes(f"{page.title} {tidy(page.text)} ", url))
    # Only plain words count. Counters, times and request ids are none.
    words = [
        word if word.isascii() else _ASCII_TOKEN.sub("", word)
        for word in text.replace(". ", " ").replace(", ", " ").split()
        if not word.isascii()
        or (word.isalpha() and word[1:].islower() and len(word) <= _LONGEST_WORD)
    ]
    words += _NUMBER.findall(without_echoes(page.title, url)) if _NUMBER.search(page.title) else []
    # A link to the page itself is not among its links, so one to the home page may be missing.
    links = (link.href for link in page.links[:_MOST_LINKS] if link.path != "/")
    addresses = [_without_tokens(href, url) for href in (*links, *page.media[:_MOST_LINKS])]
    return signature_of("\n".join(words + addresses))


def redirect_signature(target: Url, source: Url, is_permanent: bool) -> str:
    """Pages that move for good to `/show?page=` and their own path have each their own answer."""
    return signature_of(
        "to " + (target.href if is_permanent else _without_tokens(target.href, source))
    )


def signature_of(content: str | bytes) -> str:
    data = content.encode(errors="replace") if isinstance(content, str) else content
    return xxh3_64_hexdigest(data)[:12]


def _without_tokens(href: str, source: Url) -> str:
    address, _, query = href.partition("?")
    if not query:
        return address
    own = unquote(source.path).partition("?")[0]
    values = (unquote(pair.partition("=")[2] or pair) for pair in query.split("&"))
    kept = (value for value in values if not value.partition("?")[0].endswith(own))
    return address + _TOKEN_IN_URL.sub("", "&".join(kept)).strip("&")
