"""A page's tree, less all that is never content, and the text of its parts."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

import turbohtml
from turbohtml import Element, Node, Text

from crawler.pages.content.addresses import absolute_href
from crawler.pages.document import parse_tree
from crawler.pages.elements import holders_of
from crawler.pages.lines import MARKS, NO_MARKS, lines_of, tidy
from crawler.pages.names import named
from crawler.pages.unshown import has_shadow_roots, is_noscript_content, with_shadow_roots_shown

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_MARKED = tuple(MARKS)
_NEVER_READ = (
    "script style template svg iframe noembed noframes title select datalist textarea input "
    "rt rp rtc annotation-xml audio video canvas"
).split()
_HIDDEN_WORDS = 'span[hidden], span[style*="display:none"], span[style*="display: none"]'
_LINE_NUMBERS = ":is(span, td)[class]:is([class*=lineno], [class*=line-number], [class*=gutter])"
_IN_PROSE = "h1, h2, h3, h4, h5, h6, p, dt, summary"
_DESCRIPTIONS = 'meta[name="description" i], meta[property="og:description"]'
_LONGEST_BUTTON = 24
_IS_A_SIGN_OR_SKIP = re.compile(
    r"\s*(?:[¶#§🔗⚓\u200b]\ufe0f?|(?:Skip|Jump) to [\w ]{1,20})\s*"
).fullmatch
_IS_A_SKIP_CLASS = lru_cache(1000)(named("skip"))
_IS_NUMBERS = re.compile(r"\s*\d[\d\s]*").fullmatch
_IS_BRACKETED = re.compile(r"\s*\[\D{1,40}\]\s*").fullmatch


class Head(NamedTuple):
    title: str
    description: str
    base: str


def parse(source: str) -> turbohtml.Document:
    """Raises TooDeep."""
    if has_shadow_roots(source):
        source = with_shadow_roots_shown(source)
    return parse_tree(source)


def head_of(page: Node, href: str) -> Head:
    title, base = page.select_one("title:not(svg *)"), page.select_one("base[href]")
    descriptions = (tidy(meta.attr("content") or "") for meta in page.select(_DESCRIPTIONS))
    return Head(
        tidy(title.text) if title else "",
        next(filter(None, descriptions), ""),
        (base and absolute_href(base.attr("href") or "", href)) or href,
    )


def body_of(page: Node) -> Element:
    """An empty one for a page of frames."""
    return page.find("body") or Element("body")


def clean(root: Element) -> None:
    """Takes out code, controls and ornaments."""
    remove(root.iter_elements(_NEVER_READ))
    for formula in list(root.iter_elements("math")):
        _spell_out(formula)
    root.remove(_HIDDEN_WORDS)
    remove(each for each in root.select(_LINE_NUMBERS) if _IS_NUMBERS(each.text))
    remove(button for button in root.iter_elements("button") if _is_control(button))
    remove(link for link in root.select('a[href*="#"]') if _is_ornament(link))
    # Such as "[edit]".
    spans = (span for heading in root.iter_elements(HEADINGS) for span in heading.find_all("span"))
    remove(span for span in spans if _IS_BRACKETED(span.text) and span.find("a"))


def remove_margins(root: Element) -> None:
    """Takes out what says that it is not content."""
    # A menu that was never closed holds the rest of the page.
    menus = root.select("nav, [role=navigation], [role=dialog], [role=alertdialog]")
    remove(menu for menu in menus if not menu.select_one("main, article, [role=main]"))
    length = cache(lambda: len(tidy(root.text)))
    stand_ins = root.iter_elements("noscript")
    remove(each for each in stand_ins if not is_noscript_content(tidy(each.text), length))


def remove(nodes: Iterable[Node]) -> None:
    for node in list(nodes):
        node.extract()


def text_of(root: Element) -> str:
    return lines_of(marked_text_of(root))


def marked_text_of(root: Element) -> str:
    """Of what is in it. The library reads an element that holds no mark quicker than a walk."""
    if not (holders := holders_of(root.iter_elements(_MARKED))):
        return root.text
    parts: list[str] = []
    stack = [(iter(root), "")]
    while stack:
        for node in stack[-1][0]:
            if type(node) is Text:
                parts.append(node.data)
            elif type(node) is Element:
                before, after = MARKS.get(node.tag, NO_MARKS)
                if node in holders:
                    parts.append(before)
                    stack.append((iter(node), after))
                    break
                parts += (before, node.text, after)
        else:
            parts.append(stack.pop()[1])
    return "".join(parts)


def _is_ornament(link: Element) -> bool:
    """A heading's permalink, or a way past the menus for those who use a keyboard."""
    if _IS_A_SIGN_OR_SKIP(link.text):
        return True
    return bool((classes := link.attr("class")) and _IS_A_SKIP_CLASS(classes))


def _is_control(button: Element) -> bool:
    """A longer one is the question of a fold-out answer, or the like."""
    return len(tidy(button.text)) <= _LONGEST_BUTTON and not button.closest(_IN_PROSE)


def _spell_out(formula: Element) -> None:
    """As TeX if it has that, since its symbols alone lose what is above and below."""
    source = formula.select_one('annotation[encoding*="tex" i]')
    if not (tex := tidy(source.text if source else formula.attr("alttext") or "")):
        formula.remove("annotation")
    elif parent := formula.parent:
        # A typesetter sends it twice: for screen readers, and beside that for the eye.
        beside = formula.next_sibling or parent.next_sibling
        if isinstance(beside, Element) and beside.attr("aria-hidden") == "true":
            beside.extract()
        formula.replace_with(Element("code", children=[Text(tex)]))
