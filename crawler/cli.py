"""What the commands that work on a job have in common.

Scrapy takes every such class in `commands` for a command, so this one lies outside.
"""

import argparse
import json
import os
import sys
from abc import abstractmethod
from pathlib import Path

from scrapy.commands import ScrapyCommand, ScrapyHelpFormatter
from scrapy.settings import Settings

from crawler.addon import DEFAULTS
from crawler.errors import CrawlError
from crawler.text import printable
from crawler.worker.uploads import storage_for


class _LinesKept(ScrapyHelpFormatter, argparse.RawDescriptionHelpFormatter):
    pass


class SettingsCommand(ScrapyCommand):
    """Every command is imported at every start, so import what is heavy inside `perform`."""

    requires_crawler_process = False
    settings: Settings

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.formatter_class = _LinesKept

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        self.settings.setdict(DEFAULTS, "addon")
        try:
            self.perform(args, opts)
            sys.stdout.flush()
        except CrawlError as error:
            sys.exit(f"Error: {printable(str(error))}")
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
            help="default: the only job",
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
