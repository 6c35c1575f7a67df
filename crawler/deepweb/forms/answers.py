"""What a result page holds, less its markup, its order and the values that were submitted."""

import re
from collections.abc import Sequence
from urllib.parse import parse_qsl, urlsplit

from msgspec import Struct
from selectolax.lexbor import LexborHTMLParser

from crawler.deepweb.forms.form import Form, Kind, digest
from crawler.deepweb.forms.words import words_of
from crawler.pages.elements import BLOCKS
from crawler.pages.lines import tidy
from crawler.web.urls import Url

MAX_ITEMS, MAX_WORDS = 500, 1000
_NO_RESULTS = "script, style, noscript, template, svg, nav, select, button, label, textarea"
_BREAKS = ", ".join(sorted(BLOCKS - {"td", "th"}))
_CHANGES_ANYWAY = re.compile(r"\d\d?:\d\d:\d\d|\d[\d.]{0,12} ?(?:ms|s|secs?|seconds?|秒)\b")
_SAYS_EMPTY = re.compile(
    r"\b(?:no|zero|(?<![\d,.])0) (?:\w+ )?(?:results?|match(?:es)?|hits|records)\b"
    r"|\bno \w+ (?:were |was )?(?:found|match)|nothing (?:was )?(?:found|match)"
    r"|(?:did not|didn't|could not|couldn't) (?:match|find|return) any"
    r"|^(?:an )?error(?::| occurred|$)"
    r"|\b(?:is|are) required\W*$|^invalid \w+\W*$|keine (?:treffer|ergebnisse)|aucun résultat"
    r"|sin resultados|no se encontr|nessun risultato|nenhum resultado|ничего не найдено"
    r"|[没沒]有找到|未找到|找不到"
    r"|没有相关|暂无(?:结果|数据|记录)|无结果|(?<!\d)0 ?条|見つかりません"
).search


class Answer(Struct):
    """An empty result or an error has nothing."""

    links: list[int] = []
    lines: list[int] = []
    words: dict[str, int] = {}
    next_page: str | None = None


def link_digest(url: Url) -> int:
    return int.from_bytes(url.key[-4:])


def lines_of(tree: LexborHTMLParser) -> list[str]:
    """A table's row is one line. Spoils the tree."""
    for node in reversed(tree.css(_NO_RESULTS)):
        if not node.css_first("main, article"):
            node.decompose(recursive=False)
    for selector, mark in ((f"{_BREAKS}, tr", "\x1e"), ("td, th, a", " ")):
        for node in tree.css(selector):
            node.insert_before(mark)
            node.insert_after(mark)
    text = tree.body.text() if tree.body else ""
    return [line for line in map(tidy, text.lower().split("\x1e")) if line]


def surroundings_of(lines: Sequence[str], links: Sequence[Url]) -> frozenset[int]:
    return frozenset([*map(digest, lines[:MAX_ITEMS]), *map(link_digest, links[: 2 * MAX_ITEMS])])


def read_answer(form: Form, href: str, lines: Sequence[str], links: Sequence[Url]) -> Answer:
    lines = [line for line in lines if digest(line) not in form.surroundings][:MAX_ITEMS]
    if any(_SAYS_EMPTY(line) for line in lines[:4] if len(line) < 200):
        return Answer()
    echo = _echo_pattern(form, href)
    return Answer(
        [each for each in map(link_digest, links) if each not in form.surroundings][:MAX_ITEMS],
        list({digest(tidy(echo.sub("", _CHANGES_ANYWAY.sub("", line)))) for line in lines}),
        dict(words_of(" ".join(lines)).most_common(MAX_WORDS)),
    )


def _echo_pattern(form: Form, href: str) -> re.Pattern[str]:
    names = {each.name for each in form.inputs if each.kind is not Kind.FIXED}
    names |= {form.inputs[each.upper].name for each in form.inputs if each.kind is Kind.RANGE}
    pairs = parse_qsl(urlsplit(href).query, encoding=form.codec)
    values = sorted({v.lower() for name, v in pairs if name in names}, key=len, reverse=True)
    return re.compile(rf"(?<![a-z\d])(?:{'|'.join(map(re.escape, values)) or '(?!)'})(?![a-z\d])")
