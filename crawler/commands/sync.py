"""`scrapy sync`: `crawl generic -a sync=true`, with the short command's options."""

import argparse
import sys

from scrapy.cmdline import execute

from crawler.cli import OwnCommand
from crawler.config.hints import Hints
from crawler.config.options import long_form
from crawler.config.usage import sync_help
from crawler.errors import CrawlError


class Command(OwnCommand):
    requires_project = True
    requires_crawler_process = False

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        # While nothing that can be typed begins an option, Scrapy hands on all words as they are.
        parser.prefix_chars = "\0"

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        if {"-h", "--help"}.intersection(args):
            print(Hints(self.program).respell(sync_help()))
            return
        try:
            words = long_form(["--sync=true", *args])
        except CrawlError as error:
            self.fail(error)
        execute([sys.argv[0], *words], self.settings)
