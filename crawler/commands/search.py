"""`scrapy search QUERY`: a job's stored pages that answer a query, the best first."""

import argparse
import re
import sys
from typing import TYPE_CHECKING

from crawler.cli import JobCommand, print_json
from crawler.errors import CrawlError
from crawler.text import printable

if TYPE_CHECKING:
    from crawler.results.search import Hits

# Any other word with one dash is the query's, where argparse would read `-shared` as `-s hared`.
_SHORT_OPTION = re.compile(r"-\w$|-\w=|-s[A-Z_]+=")


class Command(JobCommand):
    examples = ("search volcano eruption", "search '\"sea ice\" site:example.org' --json")

    def syntax(self) -> str:
        return "QUERY [options]"

    def long_desc(self) -> str:
        return f'{self.short_desc()}. A query is words, "phrases in quotes" and site:HOST.'

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        add = parser.add_argument
        add("--host", help="only this host and those below it")
        add("--limit", type=int, default=10, metavar="N", help="the most hits (default: 10)")
        add("--offset", type=int, default=0, metavar="N", help="skip the first N hits")
        # Scrapy parses before a command sees its words. While nothing that can be typed begins
        # an option, it hands them all on, in their order.
        parser.prefix_chars = "\0"
        parser.allow_abbrev = False
        self._parser = parser

    def process_options(self, args: list[str], opts: argparse.Namespace) -> None:
        self._parser.prefix_chars = "-"
        end = args.index("--") if "--" in args else len(args)
        _, words = self._parser.parse_known_args([_shielded(word) for word in args[:end]], opts)
        args[:] = words + args[end + 1 :]
        super().process_options(args, opts)

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler.results.search import open_index

        if not args:
            raise CrawlError("Say what to search for.")
        index = open_index(self.folder(opts))
        found = index.search(" ".join(args), host=opts.host, limit=opts.limit, offset=opts.offset)
        if opts.json:
            for hit in found.as_data():
                print_json(hit)
        else:
            _print_list(found)
            print(_summary(found, index.pages))
        if index.unreadable:
            problem = f"{index.unreadable:,} records cannot be read. {index.first_read_error}"
            print(f"Warning: {printable(problem)}", file=sys.stderr)


def _shielded(word: str) -> str:
    """A space in front hides a word's dash from argparse, and means nothing in a query."""
    has_one_dash = word.startswith("-") and not word.startswith("--")
    return f" {word}" if has_one_dash and not _SHORT_OPTION.match(word) else word


def _print_list(found: "Hits") -> None:
    from rich.console import Console
    from rich.text import Text

    console = Console(soft_wrap=True)
    for rank, hit in enumerate(found.hits, found.offset + 1):
        text, highlights = hit.snippet or ("", [])
        shown, done = Text(), 0
        mark = "" if console.is_terminal else "**"
        for start, end in highlights:
            shown.append(printable(text[done:start]))
            shown.append(f"{mark}{printable(text[start:end])}{mark}", "bold yellow")
            done = end
        shown.append(printable(text[done:]))
        title = Text(f"{rank}. {printable(hit.title or hit.url)}", "bold")
        with console.capture() as capture:  # Rich would take a closed pipe for a failure.
            for line in filter(None, (Text(printable(hit.url), "cyan"), shown)):
                title = Text.assemble(title, "\n   ", line)
            console.print(title)
        print(capture.get())


def _summary(found: "Hits", pages: int) -> str:
    if not pages:
        return "There is no page to search: junk, off-topic and noindex pages are left out."
    if not found.total:
        return f"No page matches, of {pages:,}."
    if not found.hits:
        return f"The hits end at {found.total:,}."
    return f"Hits {found.offset + 1:,} to {found.offset + len(found.hits):,} of {found.total:,}."
