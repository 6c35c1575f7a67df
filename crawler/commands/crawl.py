"""Scrapy's `crawl`, with plain messages for the mistakes that come before any spider runs."""

import argparse
import gc
import logging
import sys
from pathlib import Path

from scrapy.commands import crawl
from scrapy.exceptions import UsageError
from scrapy.settings import Settings

from crawler import collector
from crawler.cli import CrawlingCommand
from crawler.errors import CrawlError, unknown

# `-a` hands these to Scrapy's own functions, which have parameters of the same names.
_TAKEN_NAMES = {"self", "cls", "crawler", "crawler_or_spidercls"}


class Command(CrawlingCommand, crawl.Command):
    examples = (
        "crawl generic -a seeds=https://example.org/ -a max_pages=100 -o pages.jsonl",
        "crawl generic -a job=NAME -s REDIS_URL=redis://HOST",
    )

    def long_desc(self) -> str:
        return "Run one worker of a spider. The same command resumes its job."

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        collector.note_starting()
        try:
            super().process_options(args, opts)
        except UsageError as error:  # Scrapy's usage line may not be the form that was typed.
            self.fail(error)
        check_logging(self.settings)
        for name in opts.spargs.keys() & _TAKEN_NAMES:
            sys.exit(f"Error: Unknown argument {name!r}.")

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        assert self.crawler_process
        for word in args:
            if "://" in word and "=" not in word.partition("://")[0]:
                self.fail("Give a URL as a seed: crawlrank crawl generic -a seeds=URL")
        if len(args) > 1:
            sys.exit(
                f"Error: Unexpected {args[1]!r}. Write an argument as -a NAME=VALUE, "
                "in quotes if it has spaces."
            )
        if args and args[0] not in (spiders := self.crawler_process.spider_loader.list()):
            sys.exit(f"Error: {unknown('spider', args[0], spiders)}")
        if args == ["generic"]:
            from crawler.spiders.tuning import import_aiohttp_alone

            import_aiohttp_alone(self.settings)
        gc.freeze()  # Before there is a spider, whose open files must be flushed at the exit.
        super().run(args, opts)


def check_logging(settings: Settings) -> None:
    level, levels = str(settings["LOG_LEVEL"]).upper(), logging.getLevelNamesMapping()
    try:
        if level not in levels and not level.isdecimal():
            raise unknown("log level", level, ["DEBUG", "INFO", "NOTICE", "WARNING", "ERROR"])
        if settings["LOG_FILE"]:
            Path(settings["LOG_FILE"]).open("a").close()
    except (CrawlError, OSError) as error:
        sys.exit(f"Error: {error}")
    settings.set(
        "LOG_LEVEL",
        int(level) if level.isdecimal() else level,
        settings.getpriority("LOG_LEVEL") or 0,
    )
