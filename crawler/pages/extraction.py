"""The user's own fields: rules that map URL patterns to CSS, XPath and regular expressions."""

import itertools
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cssselect import SelectorError
from lxml import etree
from msgspec import Struct
from parsel import Selector, css2xpath

from crawler.errors import CrawlError, unknown
from crawler.pages.document import Document
from crawler.pages.elements import BLOCKS
from crawler.pages.lines import MARKS, NO_MARKS, code_of, lines_of, tidy
from crawler.web.text_files import read_toml

# A rule may say where `title` and `text` are. The other fields of an item are the crawl's.
_TAKEN = (
    "status content_type depth score fetched_at canonical junk duplicate_of relevance category "
    "change"
).split()
_CODE, _READINGS = ("script", "style"), ("rt", "rp")
_FLAT_MARKS = dict.fromkeys(BLOCKS, (" ", " "))
_NAMES_A_BREAK = re.compile(r"\\[nt]|[\n\t]").search
_OPERATORS = ("and", "or", "div", "mod")
# lxml lets the errors of the functions that are written in Python through as they are.
_XPATH_ERRORS = (ValueError, TypeError, OverflowError, RecursionError, re.error)


class Field(Struct, frozen=True):
    rule: str
    url: str
    name: str
    xpath: str | None
    regex: str | None
    all: bool


def read_rules(path: Path) -> tuple[Field, ...]:
    if not (tables := read_toml(path)):
        raise CrawlError(f"There is no rule in {path}.")
    fields: list[Field] = []
    for rule, table in tables.items():
        try:
            fields += _fields_of(rule, table)
        except CrawlError as error:
            raise CrawlError(f"{path}, rule {rule!r}: {error}") from None
    return tuple(fields)


def extract(fields: Sequence[Field], document: Document, flat: bool = False) -> dict[str, Any]:
    """A value for every field, so that all items have the same columns. The first find counts.

    With `flat`, an element's text is on one line, as it is in the first edition of digests.
    """
    values: dict[str, Any] = dict.fromkeys(field.name for field in fields)
    fitting = [field for field in fields if re.search(field.url, document.url.href)]
    if fitting and (document.is_html or re.search("^text/|xml$|json$", document.kind)):
        source = document.verbatim
        kind = "xml" if document.kind.endswith("xml") and not document.is_html else "html"
        tree = Selector(source, type=kind)
        if kind == "xml":
            tree.remove_namespaces()
        as_in_browser = tree
        if kind == "html" and any(map(_names_tbody, fitting)):
            as_in_browser = _with_tbodies(Selector(source, type=kind))
        for field in fitting:
            if not values[field.name]:
                found = _find(field, as_in_browser if _names_tbody(field) else tree, source, flat)
                values[field.name] = found if field.all else next(iter(found), None)
    return {k: v for k, v in values.items() if v or k not in ("title", "text")}


def _names_tbody(field: Field) -> bool:
    return "tbody" in (field.xpath or "")


def _with_tbodies(tree: Selector) -> Selector:
    """A browser puts rows in a tbody if the page does not, and so its selectors have one."""
    for table in (each.root for each in tree.xpath("//table[tr]")):
        parts = [child for child in table if child.tag in ("tr", "thead", "tbody", "tfoot")]
        for are_rows, (first, *rest) in itertools.groupby(parts, lambda part: part.tag == "tr"):
            if are_rows:
                first.addprevious(body := table.makeelement("tbody"))
                body.extend([first, *rest])
    return tree


def _find(field: Field, tree: Selector, source: str, flat: bool) -> list[str]:
    try:
        found = tree.xpath(field.xpath) if field.xpath else None
    except _XPATH_ERRORS as error:
        raise CrawlError(f"Rule {field.rule!r}, field {field.name!r}: {error}") from None
    texts = [source] if found is None else [_text_of(each, flat) for each in found]
    if field.regex:
        pattern = re.compile(field.regex)
        texts = [each for text in texts for each in _matches(pattern, text, found is not None)]
    return list(filter(None, texts))


def _matches(pattern: re.Pattern[str], text: str, has_lines: bool) -> list[str]:
    """A space or a dot matches the end of a block too, unless the pattern asks for lines."""
    searched, starts = text, None
    if has_lines and not (pattern.flags & re.MULTILINE or _NAMES_A_BREAK(pattern.pattern)):
        searched = tidy(text)
        # Where each of its characters is in the text.
        starts = [found.start() for found in re.finditer(r"\S|(?<=\S)\s+", text)] + [len(text)]
    spans = (match.span(min(pattern.groups, 1)) for match in pattern.finditer(searched))
    return [
        text[starts[start] : starts[end]] if starts else text[start:end] for start, end in spans
    ]


def _text_of(found: Selector, flat: bool) -> str:
    if not hasattr(found.root, "itertext"):
        return tidy(found.get())
    marks, unread = (_FLAT_MARKS, _CODE) if flat else (MARKS, _CODE + _READINGS)
    parts = []
    steps: Any = etree.iterwalk(found.root, events=("start", "end", "comment"))
    for event, element in steps:
        is_own, (before, after) = element is found.root, marks.get(element.tag, NO_MARKS)
        if event != "start":
            parts += [after, "" if is_own else element.tail or ""]
        elif is_own or element.tag not in unread:
            parts += [before, element.text or ""]
        elif not flat:
            steps.skip_subtree()
    if flat:
        return tidy("".join(parts))
    is_in_code = found.root.tag != "pre" and any(True for _ in found.root.iterancestors("pre"))
    return code_of("".join(parts)) if is_in_code else lines_of("".join(parts))


def _fields_of(rule: str, table: object) -> list[Field]:
    if not isinstance(table, dict):
        raise CrawlError("a rule is a table, headed [NAME], with a `url` pattern and fields.")
    url = _pattern(next((table[key] for key in table if key.lower() == "url"), ""))
    fields = []
    for name in (key for key in table if key.lower() != "url"):
        try:
            fields.append(Field(rule, url, name, *_way_to_find(name, table[name])))
        except CrawlError as error:
            raise CrawlError(f"field {name!r}: {error}") from None
    if not fields:
        raise CrawlError('it has no field. Add one, such as: price = { css = ".price" }')
    return fields


def _way_to_find(name: str, given: object) -> tuple[str | None, str | None, bool]:
    if name in _TAKEN:
        raise CrawlError("items have a field of that name already.")
    if not isinstance(given, dict):
        raise CrawlError('write it as { css = "..." }, { xpath = "..." } or { regex = \'...\' }.')
    parts = {key.lower(): value for key, value in given.items()}
    for key, value in parts.items():
        if key not in (keys := ("css", "xpath", "regex", "all")):
            raise unknown("key", key, keys)
        if not isinstance(value, bool if key == "all" else str) or value == "":
            raise CrawlError(f"{key} must be {'true or false' if key == 'all' else 'some text'}.")
    if parts.keys() <= {"all"} or parts.keys() >= {"css", "xpath"}:
        raise CrawlError("give css or xpath, or regex, or regex with one of those.")
    try:
        xpath = css2xpath(parts["css"]) if "css" in parts else parts.get("xpath")
        if xpath:
            _check_xpath(xpath)
    except (SelectorError, *_XPATH_ERRORS) as error:
        raise CrawlError(f"{parts.get('css') or parts['xpath']!r} is not valid: {error}.") from None
    return xpath, _pattern(parts["regex"]) if "regex" in parts else None, parts.get("all", False)


def _check_xpath(xpath: str) -> None:
    (page := Selector("<p>")).xpath(xpath)
    # lxml looks at a prefix, a variable or a call only once a page gets that far.
    code = re.sub(r"\"[^\"]*\"|'[^']*'|[\w-]+::", lambda found: " " * len(found[0]), xpath)
    for name in re.findall(r"\$\w+|(?<![\w.-])[\w.-]+:", code):
        if name not in ("re:", "set:", "xml:"):
            raise ValueError(f"{name} is not defined")
    opened = []
    for found in re.finditer(r"(?:(?<![\w:-])([a-zA-Z][\w:-]*)\s*)?\(|\)", code):
        if found[0] != ")":
            opened.append(found)
        elif (call := opened.pop())[1] and call[1] not in _OPERATORS:
            try:
                page.xpath(f"//p[{xpath[call.start() : found.end()]}]")
            except ValueError as error:
                if "Unregistered function" in str(error):
                    raise ValueError(f"XPath 1.0 has no {call[1]}") from None
                raise ValueError(f"{call[1]} cannot take these arguments") from None


def _pattern(given: object) -> str:
    try:
        if not isinstance(given, str):
            raise re.error("it is no text")
        return re.compile(given).pattern
    except (re.error, OverflowError, RecursionError) as error:
        raise CrawlError(f"{given!r} is not a regular expression ({error}).") from None
