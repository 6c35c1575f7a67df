"""Crawled text, made harmless for the places where it could be taken for more than text."""

import re

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202d\u202e]")
_NOT_TEXT = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def without_controls(text: str) -> str:
    """For a CSV or XML feed, which keeps tabs and line ends."""
    return _NOT_TEXT.sub(lambda control: _escaped(ord(control[0])), text)


def printable(text: str) -> str:
    """For a terminal."""
    return _CONTROL.sub(lambda control: _escaped(ord(control[0])), text)


def without_account(typed: str) -> str:
    """For an error that quotes what may be a URL with a user's name and password."""
    return re.sub(r"[^/]*@", "", typed)


def _escaped(code: int) -> str:
    return f"\\x{code:02x}" if code < 256 else f"\\u{code:04x}"


def as_cell(value: object) -> object:
    """For a spreadsheet, which would run a formula."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value
