"""Puts a message's advice into the form in which the user has typed their command.

Messages are written in one form: `crawlrank frontier resume`, `-a max_pages=none`.
"""

import os
import re
import shlex
import shutil
import sys
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Self

from crawler.config.arguments import ARGUMENTS

if TYPE_CHECKING:
    from scrapy.settings import BaseSettings

# Settings by which a command tells the crawl that it starts how it was typed.
PROGRAM, FORM = "CRAWL_TYPED_PROGRAM", "CRAWL_TYPED_FORM"

_FOR_SETTINGS = {each.setting: each for each in ARGUMENTS.values() if each.setting}
_COMMAND = re.compile(r"(?<![^\s`])crawlrank(?= (?:--help|crawl|export|frontier|sync|upload)\b)")
_ARGUMENT = re.compile(r"(?<![^\s(])(-[as] )?(\w+)=(?:(true|false)\b)?")


class Form(StrEnum):
    SCRAPY = "scrapy"
    OPTIONS = "options"


@dataclass(frozen=True)
class Hints:
    program: str = "crawlrank"
    form: Form = Form.SCRAPY

    @classmethod
    def of(cls, settings: "BaseSettings") -> Self:
        # Another project's `scrapy` has our commands only if it has asked for them.
        has_commands = settings.get("COMMANDS_MODULE") == "crawler.commands"
        program = settings.get(PROGRAM) or (typed_program() if has_commands else "crawlrank")
        return cls(program, Form.OPTIONS if settings.get(FORM) == Form.OPTIONS else Form.SCRAPY)

    def respell(self, text: str) -> str:
        if self.form is Form.OPTIONS:
            text = _ARGUMENT.sub(_as_option, text)
            text = re.sub(r"\bcrawlrank crawl generic(?= --)", lambda _: self.program, text)
        return _COMMAND.sub(lambda _: self.program, text)


def typed_program() -> str:
    """With its folder, if its name alone would not start it."""
    path = Path(sys.argv[0])
    if path.parts[-2:] == ("crawler", "__main__.py"):
        return f"{_shortest(Path(sys.executable))} -m crawler"
    return _shortest(path) if path.name in ("scrapy", "crawlrank") else "crawlrank"


def _shortest(program: Path) -> str:
    on_path = shutil.which(program.name)
    is_on_path = on_path and os.path.abspath(on_path) == os.path.abspath(program)  # noqa: PTH100
    return program.name if is_on_path or not program.is_file() else shlex.quote(str(program))


def _as_option(match: re.Match[str]) -> str:
    flag, name, truth = match[1], match[2], match[3]
    argument = (_FOR_SETTINGS if flag == "-s " else ARGUMENTS).get(name)
    if argument and argument.kind.is_flag and truth:
        return argument.option if truth == "true" else f"--no-{argument.option[2:]}"
    if not (argument and flag):
        return match[0]
    has_value = re.match(r"[^\s,;.:)]", match.string[match.end(2) + 1 :])
    return argument.option + (f" {truth or ''}" if has_value else "")
