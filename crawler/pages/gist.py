"""What a page says beyond what its URL says. The pages of a trap all have the same gist."""

import re
from functools import lru_cache
from urllib.parse import unquote, unquote_plus

from xxhash import xxh3_64_digest

from crawler.pages.page import Page
from crawler.web.urls import Url

# A longer page is compared as it is.
_LONGEST_EXAMINED = 10_000
# Its minutes and seconds. A search that starts with fixed characters is many times faster.
_CLOCK = re.compile(r":(?<=\d:)\d\d:\d\d(?:\.\d+)?")
_TIMING = re.compile(r" in(?<=ed in):? \d+\.?\d*")
_TIMED = ("generated", "rendered", "served", "created", "loaded")
_DATED_URL = re.compile(
    r"[ck]alend|agenda|(?<![a-z])(?:cal|events?|date|day|week|month|year)(?![a-z])"
    r"|(?<!\d)[12]\d{3}[-/]\d\d?(?!\d)",
    re.IGNORECASE,
).search
_WEEK = re.compile(r" mo\w* tu\w* we\w* th\w* fr").search
_EMPTY = re.compile(
    r"no(?: (?:more )?(?:events|results|entries|posts|records|matches|(?:items|products) found)"
    r"|t(?:hing (?:found|here|scheduled|to show|to see|to display)| found))"
).search
_DATE_WORDS = frozenset(
    form
    for word in (
        "january february march april may june july august september october november december "
        "monday tuesday wednesday thursday friday saturday sunday st nd rd th"
    ).split()
    for form in (word, word[:3])
)


def gist_of(page: Page, url: Url) -> bytes:
    text = f"{page.title} {page.text}"
    if len(text) <= _LONGEST_EXAMINED:
        text = plain_text_of(text, url)
    media = "\n".join(page.media)
    for session in re.findall(r"=(\w{16,})", url.path):
        media = media.replace(session, "")
    return xxh3_64_digest("\n".join([url.host, text, media]).encode(errors="replace"))


def plain_text_of(text: str, url: Url) -> str:
    """In lower case, less its URL, its clocks and, if it is a calendar or empty, its dates."""
    text = _CLOCK.sub("", without_echoes(text, url)).lower()
    # Only here do numbers say nothing. Elsewhere they may be all that tells products apart.
    text = _TIMING.sub(lambda m: "" if m.string.endswith(_TIMED, 0, m.start()) else m[0], text)
    if _DATED_URL(url.path) or says_it_is_empty(text) or _WEEK(text):
        return _without_dates(text, url)
    return text


def says_it_is_empty(text: str) -> bool:
    return bool(_EMPTY(text)) or "没有找到" in text


def without_host(text: str, url: Url) -> str:
    """Less its host's name, and that of its subdomain."""
    text = text.replace(url.host, "")
    name = url.host.partition(".")[0]
    return text.replace(name, "") if len(name) > 3 and url.host.count(".") > 1 else text


def without_echoes(text: str, url: Url) -> str:
    for echo in _echoes_of(url):
        text = text.replace(echo, "")
    return text


@lru_cache(16)  # Several steps ask for those of each page of a batch.
def _echoes_of(url: Url) -> list[str]:
    path = url.path.partition("?")[0]
    parts = [part for part in re.split("[/?&=;]", url.path)[:50] if len(part) > 3]
    echoes = {url.href, url.path, path, *(part for part in parts if not part.isdigit())} - {"/"}
    if "%" in url.path or "+" in url.path:
        echoes |= {read(echo) for echo in echoes for read in (unquote, unquote_plus)}
    return sorted(echoes, key=lambda echo: (-len(echo), echo))


def _without_dates(text: str, url: Url) -> str:
    own = [int(number) for number in re.findall(r"\d{1,12}", url.path)[:8]]

    words = set(re.findall(r"(?<![\d.])\d+\.\d+(?![\d.]\d)|\d+|[^\W\d]+", text))
    has_grid = all(str(day) in words for day in range(10, 29))

    def is_date(word: str) -> bool:
        """Other small numbers stay: they may be the day's figures."""
        if not word.isdecimal() or len(word) > 12:
            return word in _DATE_WORDS
        number = int(word)
        is_near_own = any(abs(number - n) <= (12 if n > 53 else 1) for n in own)
        return is_near_own or 1000 <= number < 3000 or (has_grid and number <= 53)

    return " ".join(sorted(word for word in words if not is_date(word)))
