"""Content that a page sends where a parser's text does not reach: noscript and shadow roots."""

import re
from collections.abc import Callable

from turbohtml import Element

from crawler.pages.document import parse_tree

SHADOW_ROOT = "shadowrootmode"
"""The attribute of a `template` that is one."""
_SHORTEST, _SURELY_CONTENT, _LONGEST_NOTICE = 20, 200, 400
_IS_ABOUT_SCRIPTS = re.compile(
    r"java ?script|\bscript|\bjs\b|browser|浏览器|脚本", re.IGNORECASE
).search
_DECLARES_ROOT = re.compile(rf"<template\s[^<>]{{0,200}}?(?i:{SHADOW_ROOT})").search


def is_noscript_content(text: str, page_length: Callable[[], int]) -> bool:
    """Not a plea to turn scripts on, nor a stand-in for a widget. The page's length includes it."""
    if len(text) < _SHORTEST or (len(text) < _LONGEST_NOTICE and _IS_ABOUT_SCRIPTS(text)):
        return False
    return len(text) >= _SURELY_CONTENT or len(text) > page_length() / 2


def has_shadow_roots(source: str) -> bool:
    return bool(_DECLARES_ROOT(source))


def with_shadow_roots_shown(source: str) -> str:
    """The page as a browser composes it. What no slot takes is kept too. Raises TooDeep."""
    tree = parse_tree(source)
    for template in reversed(list(tree.iter_elements("template"))):
        if template.attr(SHADOW_ROOT) and isinstance(host := template.parent, Element):
            _show(template, host)
    return tree.html


def _show(template: Element, host: Element) -> None:
    slots: dict[str, Element] = {}
    for slot in template.iter_elements("slot"):
        slots.setdefault(slot.attr("name") or "", slot)
    filled = set()
    for child in list(host):
        name = (child.attr("slot") or "") if isinstance(child, Element) else ""
        if child == template or name not in slots:
            continue
        if name not in filled and (isinstance(child, Element) or child.text.strip()):
            filled.add(name)
            slots[name].clear()  # Its fallback.
        slots[name].append(child)
    for slot in list(template.iter_elements("slot")):
        slot.unwrap()
    for fragment in list(template):
        template.insert_before(*fragment)
    template.decompose()
