"""A worker writes its hints for the command line. This puts them as Python has them."""

import contextlib
import re
from collections.abc import Iterator

from crawler.config.arguments import ARGUMENTS
from crawler.errors import CrawlError

_VALUE = r"(\S*?)(?=[.,;:)]?(?:\s|$))"
_ARGUMENT = re.compile(rf"(?<![\w-])(?:-a (\w+)|(fresh))={_VALUE}")
_SETTING = re.compile(rf"(?<![\w-])-s ([A-Z_]+)={_VALUE}")
_SYNC = re.compile(r"crawlrank sync --job ([\w.-]*[\w-])")
_KEYWORDS = {each.setting: name for name, each in ARGUMENTS.items() if each.setting}
_PHRASES = {
    "un the same command": "un the same call",
    "Give one of these with --job": "Give one of these as the name",
}


def in_python(text: str) -> str:
    text = _ARGUMENT.sub(lambda found: f"{found[1] or found[2]}={_literal(found[3])}", text)
    text = _SETTING.sub(_as_setting, text)
    text = _SYNC.sub(r'crawler.crawl(job="\1", sync=True)', text)
    for typed, called in _PHRASES.items():
        text = text.replace(typed, called)
    return text


@contextlib.contextmanager
def in_python_terms() -> Iterator[None]:
    try:
        yield
    except CrawlError as error:
        raise CrawlError(in_python(str(error))) from None


def _as_setting(found: re.Match[str]) -> str:
    name, value = found[1], _literal(found[2])
    if name in _KEYWORDS:
        return f"{_KEYWORDS[name]}={value}"
    return f'settings={{"{name}": {value}}}'


def _literal(value: str) -> str:
    if value in ("true", "false"):
        return value.title()
    return value if not value or value.isdecimal() or value.isupper() else f'"{value}"'
