"""What the commands have in common.

Scrapy takes every such class in `commands` for a command, so these lie outside.
"""

import argparse
import json
import os
import sys
from abc import abstractmethod
from pathlib import Path
from typing import NoReturn

from scrapy.commands import BaseRunSpiderCommand, ScrapyCommand, ScrapyHelpFormatter
from scrapy.settings import Settings

from crawler.addon import DEFAULTS
from crawler.config.hints import Hints
from crawler.config.setting_names import check_setting_names
from crawler.config.usage import COMMANDS, spider_arguments_help
from crawler.errors import CrawlError
from crawler.text import printable
from crawler.worker.uploads import storage_for


class _LinesKept(ScrapyHelpFormatter, argparse.RawDescriptionHelpFormatter):
    pass


class OwnCommand(ScrapyCommand):
    """Its help and its errors name the program that the user has typed."""

    settings: Settings
    examples: tuple[str, ...] = ()
    """Each without the program's name."""

    @property
    def name(self) -> str:
        return type(self).__module__.rpartition(".")[2]

    @property
    def program(self) -> str:
        """Without its folder."""
        return Hints.of(self.settings).program.rpartition("/")[2].rstrip("'")

    def short_desc(self) -> str:
        return COMMANDS[self.name]

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        levels = "DEBUG, INFO, NOTICE, WARNING or ERROR (default: NOTICE)"
        parser.add_argument("-L", "--loglevel", metavar="LEVEL", help=f"how much to log: {levels}")
        program = self.program
        parser.formatter_class = _LinesKept
        parser.prog = f"{program} {self.name}"
        parser.usage = f"{parser.prog} {self.syntax() or '[options]'}"
        if self.examples:
            lines = "".join(f"\n  {program} {each}" for each in self.examples)
            parser.description = f"{parser.description}\n\nExamples:{lines}"

    def respelled(self, text: str) -> str:
        """For the terminal."""
        return printable(Hints.of(self.settings).respell(text))

    def fail(self, error: object) -> NoReturn:
        sys.exit(f"Error: {self.respelled(str(error))}")


class CrawlingCommand(OwnCommand, BaseRunSpiderCommand):
    """One that takes `-a` and `-o`."""

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.epilog = spider_arguments_help()


class SettingsCommand(OwnCommand):
    """Every command is imported at every start, so import what is heavy inside `perform`."""

    requires_crawler_process = False

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        self.settings.setdict(DEFAULTS, "addon")
        try:
            check_setting_names(self.settings)
            self.perform(args, opts)
            sys.stdout.flush()
        except CrawlError as error:
            self.fail(error)
        except KeyboardInterrupt:
            sys.exit(130)
        except BrokenPipeError:  # As under `| head`. Python would flush once more as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except OSError as error:
            parts = filter(None, [error.filename, error.strerror or error])
            sys.exit(printable(f"Error: {': '.join(map(str, parts))}."))

    @abstractmethod
    def perform(self, args: list[str], opts: argparse.Namespace) -> None: ...

    @staticmethod
    def given_settings(opts: argparse.Namespace) -> dict[str, str]:
        """Those of the command line, to hand on to a crawl."""
        return dict(each.split("=", 1) for each in opts.set)


class JobCommand(SettingsCommand):
    takes_several_jobs = False

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "--job",
            action="append",
            default=[],
            dest="jobs",
            metavar="NAME",
            help="the job; needed if there are several",
        )
        parser.add_argument("--json", action="store_true", help="print JSON")

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        opts.job = opts.jobs[0] if opts.jobs else None
        if len(set(opts.jobs)) > 1 and not self.takes_several_jobs:
            given = printable(", ".join(opts.jobs))
            sys.exit(f"Error: This command takes one --job, and was given several: {given}.")
        super().run(args, opts)

    def folders(self, opts: argparse.Namespace) -> list[Path]:
        storage = storage_for(self.settings)
        return list(dict.fromkeys(storage.find(name) for name in opts.jobs or [None]))

    def folder(self, opts: argparse.Namespace) -> Path:
        return storage_for(self.settings).find(opts.job)


def print_json(value: object) -> None:
    """One line, in ASCII, and so safe for a terminal."""
    print(json.dumps(value))
