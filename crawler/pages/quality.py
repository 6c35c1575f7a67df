"""Pages that are not worth a place in an index, as far as their own text shows that."""

import re
from enum import StrEnum
from typing import TYPE_CHECKING

from crawler.pages.page import Page

if TYPE_CHECKING:
    from crawler.pages.fingerprint import Shingles


class Junk(StrEnum):
    DUPLICATE = "duplicate"
    NEAR_DUPLICATE = "near-duplicate"
    MOJIBAKE = "mojibake"
    REPETITIVE = "repetitive"
    SOFT_404 = "soft-404"


_SAMPLE = 4000
_TRAIL = "[\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]"
# Bytes that did not decode; UTF-8 read as Windows-1252; the same bytes read as GBK; controls.
_GARBLED = re.compile(
    f"\ufffd|[ÂÃÄÅÎÏÐÑØÙ×]{_TRAIL}|[à-ï]{_TRAIL}{{2}}|锟斤拷|[\0-\x08\x0e-\x1a\x80-\x9f]"
)
_NEVER_GARBLED = bytes([*range(0x20, 0x80), *range(0xA0, 0xC2)])
_NOT_FOUND = (
    r"(?:(?:the |this |that )?(?:requested )?(?:page|file|article|product|document|content|url) "
    r"(?:you (?:requested|(?:are|were) looking for) )?"
    r"(?:(?:was |is |could |can)?not (?:be )?found|(?:can't|couldn't) be found"
    r"|does(?: not|n't) exist|no longer exists|is no longer available)"
    r"|(?:we )?(?:can't|cannot|couldn't|could not) find (?:that|this|the) page"
    r"|seite (?:wurde )?nicht gefunden|page (?:introuvable|non trouvée)"
    r"|página (?:no|não) encontrada|pagina (?:non trovata|niet gevonden)|страница не найдена"
    r"|(?:您访问的|该)?(?:页面|网页|頁面)(?:不存在|未找到|没有找到)"
    r"|找不到(?:该)?(?:页面|网页|網頁)"
    r"|ページが見つかりません(?:でした)?)"
)
_IS_NOT_FOUND = re.compile(
    rf"\W*(?:(?:oops|sorry|error|http|404|抱歉)\W*)*"
    rf"(?:{_NOT_FOUND}|not found|error\W*404|404\W*error)"
    r"(?:\W*404)?\W*|\W*404\W*",
    re.IGNORECASE,
).fullmatch
_IS_ABOUT_A_PAGE = re.compile(r"p[aá]g|seite|стран|[页頁ペ]|404\W+\w|error", re.IGNORECASE).search
_SAYS_NOT_FOUND = re.compile(_NOT_FOUND, re.IGNORECASE).search


def flaw_of(page: Page, shingles: "Shingles") -> Junk | None:
    if is_soft_404(page):
        return Junk.SOFT_404
    sample = page.text[:_SAMPLE]
    garbled = _GARBLED.findall(sample) if _may_be_garbled(sample) else []
    if len(garbled) >= 3 and sum(map(len, garbled)) > 0.03 * len(sample):
        return Junk.MOJIBAKE
    distinct = len(shingles.distinct)
    if shingles.total >= 60 and distinct < min(0.1 * shingles.total, 200):
        return Junk.REPETITIVE
    if distinct < 3 and len(page.text) > 1000 and len(set(sample)) < 10:
        return Junk.REPETITIVE
    return None


def _may_be_garbled(text: str) -> bool:
    """Much quicker than the pattern, each of whose matches starts with one of these."""
    latin = text.encode("latin-1", "ignore")
    return bool(latin.translate(None, _NEVER_GARBLED)) or "\ufffd" in text or "锟" in text


def is_soft_404(page: Page) -> bool:
    """An article about such errors has the same words, but is longer."""
    if len(page.text) > 1500:
        return False
    names = [page.title, *re.split(r"\s+[-|·»–—]\s+|[|_]", page.title)[:8], *page.headings]
    if len(page.text) > 300:  # Room for a car called 404, or a question headed "File not found".
        names = list(filter(_IS_ABOUT_A_PAGE, names))
    if any(_IS_NOT_FOUND(name.replace("’", "'")) for name in names if len(name) < 100):
        return True
    return len(page.text) < 300 and bool(_SAYS_NOT_FOUND(page.text.replace("’", "'")))
