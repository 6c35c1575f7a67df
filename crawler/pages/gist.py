"""What a page says beyond what its URL says. The pages of a trap all have the same gist."""

import re
from urllib.parse import unquote, unquote_plus

from xxhash import xxh3_64_digest

from crawler.pages.page import Page
from crawler.web.urls import Url

# A longer page is compared as it is.
_LONGEST_EXAMINED = 10_000
# Its minutes and seconds: a search that starts at a colon is many times faster.
_CLOCK = re.compile(r":(?<=\d:)\d\d:\d\d(?:\.\d+)?")
_DATED_URL = re.compile(
    r"[ck]alend|agenda|(?<![a-z])(?:cal|events?|date|day|week|month|year)(?![a-z])"
    r"|(?<!\d)[12]\d{3}[-/]\d\d?(?!\d)",
    re.IGNORECASE,
).search
_WEEK = re.compile(r"\bmo\w* tu\w* we\w* th\w* fr").search
_EMPTY = re.compile(
    r"\bno (?:more )?(?:events|results|entries|items|posts|products|records|matches)\b"
    r"|nothing (?:found|here|scheduled)|not found|暂无|没有找到"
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
        text = _CLOCK.sub("", _without_echoes(text, url)).lower()
        # Only here do numbers say nothing. Elsewhere they may be all that tells products apart.
        if _DATED_URL(url.path) or (len(text) < 3000 and (_EMPTY(text) or _WEEK(text))):
            text = _without_dates(text, url)
    return xxh3_64_digest("\n".join([url.host, text, *page.images]).encode(errors="replace"))


def _without_echoes(text: str, url: Url) -> str:
    path = url.path.partition("?")[0]
    parts = [part for part in re.split("[/?&=;]", url.path)[:50] if len(part) > 3]
    echoes = {url.href, url.path, path, *(part for part in parts if not part.isdigit())} - {"/"}
    echoes |= {read(echo) for echo in echoes for read in (unquote, unquote_plus)}
    for echo in sorted(echoes, key=lambda echo: (-len(echo), echo)):
        text = text.replace(echo, "")
    return text


def _without_dates(text: str, url: Url) -> str:
    own = [int(number) for number in re.findall(r"\d{1,12}", url.path)[:8]]

    def is_date(word: str) -> bool:
        if not word.isdecimal() or len(word) > 12:
            return word in _DATE_WORDS
        number = int(word)
        return number <= 53 or 1000 <= number < 3000 or any(abs(number - n) <= 12 for n in own)

    words = set(re.findall(r"(?<![\d.])\d+\.\d+(?![\d.]\d)|\d+|[^\W\d]+", text))
    return " ".join(sorted(word for word in words if not is_date(word)))
