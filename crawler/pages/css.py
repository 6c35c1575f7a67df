"""The URLs in CSS, and where each is written."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import tinycss2

# tinycss2 is pure Python, and makes an object of each token. So it is shown only the declarations
# that may have a URL, and of those no more than this many characters a style sheet.
MAX_TOKENIZED = 1_000_000

_STRING = r"""(?:"(?:[^"\\\r\n\f]++|\\\r\n|\\.)*+"?|'(?:[^'\\\r\n\f]++|\\\r\n|\\.)*+'?)"""
_UNQUOTED_URL = r"""(?<![\w-])url\((?!\s*+["'])(?:[^)\\]++|\\.)*+\)?"""
_FLAGS = re.IGNORECASE | re.DOTALL
_URL_TOKEN = re.compile(f"{_STRING}|{_UNQUOTED_URL}", _FLAGS)
# Or a selector, or an at-rule's prelude: all up to the next ";" or brace that is not in a token.
_DECLARATION = re.compile(
    rf"""(?:[^;{{}}"'/\\u]++|{_STRING}|{_UNQUOTED_URL}|/\*.*?(?:\*/|\Z)|\\.|[/u])++""", _FLAGS
)
_MAY_HAVE_URL = re.compile(r"""url\((?!["']?data:)|@import|image-set\(""", re.IGNORECASE)
_TAKE_URL_STRINGS = ("url", "image-set", "-webkit-image-set")
_NEWLINE = re.compile(r"\r\n|[\r\n\f]")
_SURROGATE = re.compile("[\ud800-\udfff]")
# "<", since the CSS may be inside a <style> element.
_NEEDS_ESCAPE = re.compile(r"""[\\"'()<\s]""")


class CssUrl(NamedTuple):
    href: str
    """With its escapes undone."""
    start: int
    end: int
    """Of its token: a string with its quotes, or an unquoted `url(…)`."""


def urls_in_css(css: str) -> Iterator[CssUrl]:
    """Of a style sheet or a style attribute, in order. `data:` URLs may be left out."""
    if not _MAY_HAVE_URL.search(css):
        return
    allowance = MAX_TOKENIZED
    for declaration in _DECLARATION.finditer(css):
        text = declaration[0]
        if len(text) <= allowance and _MAY_HAVE_URL.search(text):
            allowance -= len(text)
            yield from _urls_in_declaration(text, declaration.start())


def relink_css(css: str, relink: Callable[[str], str]) -> str:
    """Replaces each URL, and leaves all else as it was written."""
    pieces, at = [], 0
    for url in urls_in_css(css):
        if (target := relink(url.href)) != url.href:
            escaped = _NEEDS_ESCAPE.sub(lambda found: f"\\{ord(found[0]):06x}", target)
            quote = css[url.start]
            token = f"{quote}{escaped}{quote}" if quote in "\"'" else f"url({escaped})"
            pieces += [css[at : url.start], token]
            at = url.end
    return "".join([*pieces, css[at:]])


def _urls_in_declaration(text: str, offset: int) -> Iterator[CssUrl]:
    try:
        tokens = tinycss2.parse_component_value_list(text, skip_comments=True)
    except ValueError:  # A number has more digits than Python will convert.
        return
    line_starts = [0, *(newline.end() for newline in _NEWLINE.finditer(text))]
    for token in _url_tokens(tokens):
        # tinycss2 tells where a token starts, but not where it ends.
        start = line_starts[token.source_line - 1] + token.source_column - 1
        if written := _URL_TOKEN.match(text, start):
            href = _SURROGATE.sub("\ufffd", token.value)
            yield CssUrl(href, offset + start, offset + written.end())


def _url_tokens(tokens: list[Any]) -> Iterator[Any]:
    at_rule = next((token.lower_value for token in tokens if token.type == "at-keyword"), None)
    if at_rule == "namespace":  # Its URL is only a name.
        return
    # A stack and not recursion, as brackets may be nested to any depth.
    stack = [(token, at_rule == "import") for token in reversed(tokens)]
    while stack:
        token, string_is_url = stack.pop()
        if token.type == "url" or (token.type == "string" and string_is_url):
            yield token
        elif token.type == "function":
            takes_urls = token.lower_name in _TAKE_URL_STRINGS
            stack += [(argument, takes_urls) for argument in reversed(token.arguments)]
