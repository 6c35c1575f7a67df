"""Rewrites the references in CSS, and leaves all else as it was written."""

import re
from collections.abc import Callable

Relink = Callable[[str, bool | None], str]
"""From a reference as written, and whether it is embedded (None: it stays on the web)."""

_STRING = r"""(?:"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?)"""
_TOKEN = re.compile(
    rf"""/\*.*?(?:\*/|\Z) | @namespace[^;]*+ | \\.
      | (?P<lead>url\(\s*+|@import\s*+)(?P<quoted>{_STRING})
      | url\(\s*+(?P<bare>(?:[^\s"'()\\]|\\[\da-f]{{1,6}}\s?|\\.)*+)\s*+\)
      | (?P<string>{_STRING}) | (?P<opens>(?:image-set)?\() | (?P<closes>[);}}])""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_HAS_REFERENCES = re.compile(r"url\(|@import|image-set\(", re.IGNORECASE).search
_ESCAPE = re.compile(r"\\(?:([\da-fA-F]{1,6})\s?|\n|(.))", re.DOTALL)
# "<", since the CSS may be inside a <style> element.
_NEEDS_ESCAPE = re.compile(r"""[\\"'()<\s]""")


def rewrite_css(css: str, relink: Relink) -> str:
    brackets: list[bool] = []  # For each that is open, whether its strings are URLs.

    def moved(written: str) -> str:
        href = _ESCAPE.sub(_unescape, written)
        if (target := relink(href, True)) == href:
            return written
        return _NEEDS_ESCAPE.sub(lambda found: f"\\{ord(found[0]):06x}", target)

    def moved_string(string: str) -> str:
        is_closed = len(string) > 1 and string[0] == string[-1]
        return string[0] + moved(string[1:-1]) + string[0] if is_closed else string

    def rewrite(token: re.Match[str]) -> str:
        if token["quoted"]:
            if "(" in token["lead"]:
                brackets.append(False)
            return token["lead"] + moved_string(token["quoted"])
        if token["bare"]:
            return f"url({moved(token['bare'])})"
        if token["string"] and brackets and brackets[-1]:
            return moved_string(token["string"])
        if token["opens"]:
            brackets.append(token["opens"] != "(")
        elif token["closes"]:
            del brackets[-1 if token["closes"] == ")" else 0 :]
        return token[0]

    return _TOKEN.sub(rewrite, css) if _HAS_REFERENCES(css) else css


def _unescape(escape: re.Match[str]) -> str:
    if not escape[1]:
        return escape[2] or ""
    code = int(escape[1], 16)
    return chr(code) if 0 < code <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF else "\ufffd"
