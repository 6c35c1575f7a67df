"""`scrapy export KIND --to PATH`: a job's stored pages in a form that other tools read."""

import argparse
import contextlib
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from crawler.cli import JobCommand, print_json
from crawler.errors import CrawlError, unknown
from crawler.store.files import LOG_SUFFIX, WARC_SUFFIX
from crawler.store.folder import MARKER
from crawler.text import printable


class Kind(NamedTuple):
    summary: str
    formats: dict[str, str]
    """Each with the file endings that choose it. The first is the default. With none, it cannot
    be printed."""
    options: tuple[str, ...] = ()
    is_folder: bool = False
    takes_several_jobs: bool = False


_JSON_LINES = ".jsonl .jl .ndjson"
_REPORT = {"text": ".txt", "csv": ".csv", "jsonl": _JSON_LINES}
_TABLE = {"jsonl": _JSON_LINES, "csv": ".csv", "parquet": ".parquet"}
_OF_TEXT = ("all", "main", "language", "min_words", "skip_opt_outs", "fetch_tdmrep")
KINDS = {
    "mirror": Kind("a folder that browses offline", {}, ("fetch_missing",), is_folder=True),
    "pages": Kind("a row a page", _TABLE, (*_OF_TEXT, "since"), takes_several_jobs=True),
    "markdown": Kind(
        "a folder with a file a page, and an llms.txt",
        {},
        _OF_TEXT,
        is_folder=True,
        takes_several_jobs=True,
    ),
    "chunks": Kind("a row a section", _TABLE, (*_OF_TEXT, "size"), takes_several_jobs=True),
    "graph": Kind(
        "the links", {"tsv": ".tsv .txt", "csv": ".csv", "graphml": ".graphml"}, ("nodes",)
    ),
    "sitemap": Kind("the site's pages", {"xml": ".xml", "tree": ".txt"}, ("base_url",)),
    "broken-links": Kind(
        "failed URLs and who links to them", _REPORT, ("external", "fail", "skip_fragments")
    ),
    "changes": Kind("what is new, has changed or has gone", _REPORT, ("since",)),
    "threads": Kind("a forum's threads, with their pages", {"jsonl": _JSON_LINES, "csv": ".csv"}),
    "wacz": Kind("an archive for replay", {}),
}
_OPTIONS = {name for kind in KINDS.values() for name in kind.options}


class Command(JobCommand):
    takes_several_jobs = True
    examples = (
        "export pages --to pages.parquet",
        "export pages --since 1d --to changes.jsonl",
        "export markdown --to docs/",
        "export broken-links --external --fail",
    )

    def syntax(self) -> str:
        return "KIND [--to PATH] [options]"

    def long_desc(self) -> str:
        kinds = "\n".join(
            f"{name:<14}{kind.summary}" + (f" ({', '.join(kind.formats)})" if kind.formats else "")
            for name, kind in KINDS.items()
        )
        return (
            f"Write out what a job has stored. KIND is one of:\n\n{kinds}\n\n"
            "Options for text are for pages, markdown and chunks, as is a second --job."
        )

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        add = parser.add_argument
        add("--to", default="-", metavar="PATH", help="the file or folder (default: print it)")
        add(
            "--format", type=str.lower, help="one of the kind's formats (default: by PATH's ending)"
        )
        add("--fetch-missing", action="store_true", help="mirror: fetch the assets that it lacks")
        add("--all", action="store_true", help="text: also junk, off-topic and noindex ones")
        add("--main", metavar="SELECTOR", help="text: where the content is, in CSS")
        add("--language", action="append", metavar="CODES", help="text: only these, such as en,zh")
        add("--min-words", metavar="N", help="text: only pages with at least so many words")
        add("--skip-opt-outs", action="store_true", help="text: no pages that opt out of AI use")
        add("--fetch-tdmrep", action="store_true", help="text: ask each site for its tdmrep.json")
        add("--size", metavar="N", help="chunks: the most characters in one (default: 2000)")
        add("--nodes", action="store_true", help="graph: a row a page, not a row a link")
        add("--base-url", metavar="URL", help="sitemap: the folder that its files will be in")
        add(
            "--since",
            metavar="WHEN",
            help="pages, changes: what differs since a date, a time in UTC or an age such as 7d",
        )
        add("--external", action="store_true", help="broken-links: try those that leave the scope")
        add("--skip-fragments", action="store_true", help="broken-links: check no #fragment")
        add("--fail", action="store_true", help="broken-links: exit with 1 if there is one")

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        from crawler.results.catalog import open_catalog
        from crawler.results.exports.order import Order

        name = _kind_named(args)
        kind, folders = KINDS[name], self.folders(opts)
        if folders[1:] and not kind.takes_several_jobs:
            several = ", ".join(name for name, kind in KINDS.items() if kind.takes_several_jobs)
            raise CrawlError(f"export {name} takes one --job. These take several: {several}.")
        to = _destination(name, opts.to, folders)
        for option in _OPTIONS.difference(kind.options):
            if getattr(opts, option):
                raise CrawlError(f"--{option.replace('_', '-')} is not an option of {name}.")
        form = _format(name, to, opts)
        exporter = import_module(f"crawler.results.exports.{name.replace('-', '_')}")
        options = {option: getattr(opts, option) for option in kind.options}
        settings = self.given_settings(opts)
        with contextlib.ExitStack() as stack:
            catalogs = [stack.enter_context(open_catalog(folder)) for folder in folders]
            receipt = exporter.export(Order(catalogs[0], to, form, options, settings, catalogs[1:]))
            if to and opts.json:
                print_json(receipt.figures)
            else:
                print(printable(receipt.text), file=sys.stdout if to else sys.stderr)
            for catalog in catalogs:
                catalog.require_all_read()
        self.exitcode = int(receipt.is_failure)


def _kind_named(args: list[str]) -> str:
    if not args:
        raise CrawlError(f"Say what to export: {', '.join(KINDS)}.")
    if (name := args[0].lower().replace("_", "-")) not in KINDS:
        raise unknown("kind of export", args[0], KINDS)
    if args[1:]:
        raise CrawlError(f"Unexpected {args[1]!r}. A path goes after --to, and a job after --job.")
    return name


def _destination(name: str, typed: str, folders: list[Path]) -> Path | None:
    if typed in ("-", "/dev/stdout") and KINDS[name].formats:
        return None
    if typed.strip() in ("", "-"):
        raise CrawlError(f"Say where the {name} export goes, with --to PATH.")
    to = Path(os.path.expanduser(typed))  # noqa: PTH111
    if not KINDS[name].is_folder and (to.is_dir() or typed.endswith("/")):
        raise CrawlError(f"--to {typed} is a folder, and the {name} export is a file.")
    is_like_ours = KINDS[name].is_folder or to.name.endswith((MARKER, LOG_SUFFIX, WARC_SUFFIX))
    if is_like_ours and any(to.resolve().is_relative_to(each.resolve()) for each in folders):
        raise CrawlError(f"{to} would be among the job's own files. Choose another place.")
    return to


def _format(name: str, to: Path | None, opts: argparse.Namespace) -> str:
    formats = KINDS[name].formats
    if opts.format and not formats:
        raise CrawlError(f"--format is not an option of {name}.")
    if opts.format and opts.format not in formats:
        raise unknown("format", opts.format, formats)
    if opts.format or not formats:
        return str(opts.format or "")
    if not to and opts.json:
        if "jsonl" not in formats:
            raise CrawlError(f"{name} has no JSON form. With --to, --json prints its figures.")
        return "jsonl"
    if not to or not to.suffix:
        return next(iter(formats))
    for form, endings in formats.items():
        if to.suffix.lower() in endings.split():
            return form
    endings = ", ".join(each.split()[0] for each in formats.values())
    raise CrawlError(f"--to {to} does not say which format. End it in {endings}, or give --format.")
