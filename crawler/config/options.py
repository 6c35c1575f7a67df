"""The short command, as the `crawl generic` or the `workers N generic` that it stands for."""

import contextlib
import os
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import TypeVar

from crawler.config import values
from crawler.config.arguments import (
    ARGUMENTS,
    MEANT_AS_SETTINGS,
    Argument,
    argument_name,
    argument_named,
)
from crawler.config.hints import FORM, Form
from crawler.errors import CrawlError
from crawler.text import without_account

T = TypeVar("T")

MOST_WORKERS = 256
_FEEDS = ("-o", "--output", "-O", "--overwrite-output")
# Scrapy's own, which are handed on.
_WITH_VALUES = (*_FEEDS, "-s", "--set", "-L", "--loglevel", "--logfile", "--pidfile", "--profile")
_SWITCHES = ("--nolog", "--pdb")
_WORKERS = "--workers"


def long_form(words: Sequence[str]) -> list[str]:
    """The words for `scrapy`. Raises CrawlError."""
    reader = _Reader(deque(words))
    while reader.words:
        reader.read_next()
    return reader.long_form()


def is_own_option(word: str) -> bool:
    """And not one that Scrapy's commands have."""
    name = word.partition("=")[0]
    return name == _WORKERS or (name.startswith("--") and bool(_argument_for(name)[0]))


@dataclass
class _Reader:
    words: deque[str]
    seeds: list[str] = field(default_factory=list)
    given: dict[Argument, str] = field(default_factory=dict)
    handed_on: list[str] = field(default_factory=list)
    workers: int = 1

    def read_next(self) -> None:
        word = self.words.popleft()
        if word == "--":
            self.seeds += self.words
            self.words.clear()
        elif word.startswith("--"):
            name, equals, value = word.partition("=")
            self._read_option(name, value if equals else None)
        elif word.startswith("-") and word != "-":
            self._read_option(word[:2], word[2:].removeprefix("=") or None)
        else:
            self.seeds.append(word)

    def long_form(self) -> list[str]:
        words = ["crawl"] if self.workers == 1 else ["workers", str(self.workers)]
        words += ["generic", *self.handed_on, "-s", f"{FORM}={Form.OPTIONS}"]
        if self.seeds:
            words += ["-a", f"seeds={_joined(self.seeds)}"]
        for each, text in self.given.items():
            flag, name = ("-s", each.setting) if each.setting else ("-a", each.name)
            words += [flag, f"{name}={text}"]
        return words

    def _read_option(self, name: str, value: str | None) -> None:
        argument, is_negated = _argument_for(name)
        if name in _SWITCHES and value is None:
            self.handed_on.append(name)
        elif name in _WITH_VALUES:
            value = self._value_of(name, value)
            self.handed_on += [name, "-:jsonl" if name in _FEEDS and value == "-" else value]
        elif name == _WORKERS:
            parser = values.whole(1, MOST_WORKERS)
            self.workers = _checked(name, self._value_of(name, value), parser)
        elif name == "-a":
            typed, equals, value = self._value_of(name, value).partition("=")
            if not equals:
                raise CrawlError("-a takes NAME=VALUE.")
            self._take(argument_named(typed), value)
        elif not argument:
            raise _unknown(name)
        elif argument.kind.is_flag:
            is_on = _checked(name, self._truth_of(value), values.flag)
            self._take(argument, str(is_on != is_negated).lower())
        else:
            self._take(argument, self._value_of(name, value))

    def _value_of(self, name: str, attached: str | None) -> str:
        if attached is not None:
            return attached
        if not self.words or _is_option(self.words[0]):
            raise CrawlError(f"{name} needs a value.")
        return self.words.popleft()

    def _truth_of(self, attached: str | None) -> str:
        """A flag needs no value, but people give one."""
        if attached is None and self.words:
            with contextlib.suppress(ValueError):
                values.flag(self.words[0])
                return self.words.popleft()
        return "true" if attached is None else attached

    def _take(self, argument: Argument, text: str) -> None:
        if argument.name == "seeds":
            self.seeds.append(text)
            return
        if self.given.setdefault(argument, text) != text:
            remedy = " Join the two with |." if argument.kind.placeholder == "REGEX" else ""
            raise CrawlError(f"{argument.option} is given twice, and takes one value.{remedy}")
        if text.strip() or argument.setting:
            _checked(argument.option, text, argument.kind.parse)


def _argument_for(option: str) -> tuple[Argument | None, bool]:
    """And whether it is a flag with `--no-` in front."""
    name = argument_name(option.removeprefix("--"))
    if name.startswith("no_") and (flag := ARGUMENTS.get(name[3:])) and flag.kind.is_flag:
        return flag, True
    return ARGUMENTS.get(name), False


def _is_option(word: str) -> bool:
    """A value may begin with a dash too, as a number or a pattern can."""
    return word in (*_WITH_VALUES, *_SWITCHES, "-a") or is_own_option(word)


def _checked(option: str, text: str, parser: Callable[[str], T]) -> T:
    try:
        return parser(text.strip())
    except ValueError as expected:
        # An option whose value was forgotten has taken the seed for it.
        shown = without_account(text) if "://" in text else text
        raise CrawlError(f"{option} takes {expected}, not {shown!r}.") from None


def _unknown(option: str) -> CrawlError:
    if setting := MEANT_AS_SETTINGS.get(argument_name(option.lstrip("-"))):
        return CrawlError(f"{option} is no option: write -s {setting}=VALUE.")
    options = [each.option for each in ARGUMENTS.values()] + [_WORKERS, *_WITH_VALUES, *_SWITCHES]
    guess = get_close_matches(option.lower(), options, n=1, cutoff=0.7)
    hint = f" Did you mean {guess[0]}?" if guess else ""
    return CrawlError(f"Unknown option {option}.{hint} See: crawlrank --help")


def _joined(seeds: list[str]) -> str:
    for seed in seeds if len(seeds) > 1 else ():
        if "://" not in seed and os.path.isfile(seed):  # noqa: PTH113
            raise CrawlError(f"{seed} is a file. Give URLs, or one file of them.")
    return " ".join(seeds)
