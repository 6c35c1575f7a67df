"""The kinds of value that an argument can have: how each is shown, given from Python, and read.

Help must be quick, so a parser that needs much is imported when it is first used.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

from crawler.config import values


@dataclass(frozen=True)
class Kind:
    placeholder: str
    """What stands for the value in help, such as `N`."""
    python: str
    """The type of the value in Python, as an annotation."""
    parse: Callable[[str], Any]
    choices: tuple[str, ...] = ()
    separator: str = ","
    """What stands between the parts of a list."""

    @property
    def is_flag(self) -> bool:
        return self.python == "bool"

    def as_text(self, value: object) -> str:
        """A Python value, as it would be typed."""
        match value:
            case bool():
                return str(value).lower()
            case timedelta():
                return str(value.total_seconds())
            case re.Pattern():
                letters = {re.I: "i", re.M: "m", re.S: "s", re.X: "x", re.A: "a"}
                flags = "".join(letter for flag, letter in letters.items() if value.flags & flag)
                return (f"(?{flags})" if flags else "") + str(value.pattern)
            case Mapping():
                return ",".join(f"{name}:{each}" for name, each in value.items())
            case set() | frozenset():
                return self.as_text(sorted(value, key=str))
            case list() | tuple():
                return self.separator.join(map(str, value))
        return str(value)


def choice(*choices: str) -> Kind:
    parser = values.one_of(*choices)
    return Kind("|".join(choices), "str", parser, choices)


def choice_or_off(*choices: str) -> Kind:
    return Kind("|".join([*choices, "off"]), "str", values.or_off(*choices), (*choices, "off"))


def whole(least: int) -> Kind:
    return Kind("N", "int", values.whole(least))


def time(least: float = 0) -> Kind:
    return Kind("TIME", "float | str | timedelta", values.duration(least))


def or_none(kind: Kind) -> Kind:
    """`none` lifts what the job has."""
    python = kind.python if "str" in kind.python else f"{kind.python} | str"
    return Kind(kind.placeholder, python, values.or_none(kind.parse))


def _strategy(text: str) -> str:
    from crawler.strategies import strategy_name

    return strategy_name(text)


def _selector(text: str) -> str:
    from crawler.pages.content import check_selector

    return check_selector(text)


def _query_log(text: str) -> object:
    from crawler.recrawl.query_log import read_query_log

    return read_query_log(Path(text))


_ONE_OR_SEVERAL = "str | Path | Sequence[str]"

FLAG = Kind("true|false", "bool", values.flag)
FLAG_OR_NONE = Kind("true|false", "bool", lambda text: values.flag(text) or None)
FILE = Kind("FILE", "str | Path", str)
NAME = Kind("NAME", "str", str)
NUMBER = Kind("NUMBER", "float", values.number)
SHARE = Kind("NUMBER", "float", values.share)
PATTERN = Kind("REGEX", "str | Pattern[str]", values.pattern)
RATE = Kind("RATE", "str", values.rate)
SEEDS = Kind("URLS", _ONE_OR_SEVERAL, str, separator="\n")
PAGES = Kind("PAGES", _ONE_OR_SEVERAL, str)
WORDS = Kind("WORDS", _ONE_OR_SEVERAL, str)
JOB = Kind("NAME", "str", values.job_name)
STRATEGY = Kind("NAME", "str", _strategy)
WEIGHTS = Kind("WEIGHTS", "str | Mapping[str, float]", values.weights)
TYPES = Kind("TYPES", "str | Sequence[str]", values.media_rules)
SELECTOR = Kind("SELECTOR", "str", _selector)
QUERY_LOG = Kind("FILE", "str | Path", _query_log)
