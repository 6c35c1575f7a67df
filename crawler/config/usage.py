"""The help of `crawlrank`, and the arguments' part in that of other commands."""

import shutil
import textwrap
from collections.abc import Iterable

from crawler import __version__
from crawler.config.arguments import GROUPS, Argument, Group

Row = tuple[str, str]

COMMANDS = {
    "sync": "Check every page of a job now, and write what is new, has changed or has gone",
    "export": "Write out a job: its pages, Markdown, a mirror, broken links and more",
    "search": "Search a job's stored pages",
    "frontier": "Look into a job and steer it: status, top, why, add, pause, block ...",
    "dashboard": "Start, watch, steer and search crawls in a browser",
    "demo": "Serve a small generated web on this machine, and with --crawl, crawl it",
    "compare": "Compare strategies on a job or a graph, or revisit policies on a change history",
    "crawl": "Run a spider as Scrapy does: crawl generic -a seeds=URL",
    "workers": "Run N workers on one job, with one progress display and a feed each",
    "upload": "Upload the files that workers have left in CRAWL_DIR to their jobs' buckets",
}
_OPENING = f"""\
Crawlrank {__version__}: a web crawler that fetches the pages that matter first.

Usage:
  crawlrank URL... [options]      Crawl from these URLs, or from a file of them
  crawlrank COMMAND [options]     Each command has its own --help

Examples:
  crawlrank https://example.org/ --max-pages 100 -o pages.jsonl
  crawlrank https://example.org/docs/ --markdown -o docs.jsonl
  crawlrank seeds.txt --topic "sea ice" --scope any --max-time 10m
  crawlrank sync -O changes.jsonl
  crawlrank export markdown --to docs/
  crawlrank demo --crawl

A crawl is kept as a job, in crawls/. Stop it at any time: the same command resumes it."""
_SYNC = """\
Usage:
  crawlrank sync [URL...] [options]

Checks every page of a job now, politely and with conditional requests, and follows
new links. Each record has a `change`: new, changed or gone. The same command resumes
a pass that was interrupted, and workers that run at once make one pass.

With URLs and a crawl's options it means that crawl's job, and makes it if need be.

Examples:
  crawlrank sync -O changes.jsonl
  crawlrank sync --job docs -o history.jsonl --workers 2
  crawlrank sync https://example.org/docs/ --markdown -O changes.jsonl"""
_OF_SYNC: list[Row] = [
    ("--job NAME", "The job; needed if there are several."),
    ("-o FILE", "Add the records to a .jsonl, .json or .csv file; - prints them."),
    ("-O FILE", "The same, but the file holds just this pass."),
]
_OUTPUT: list[Row] = [
    ("-o FILE", "Add a record for each page to a .jsonl, .json or .csv file; - prints them."),
    ("-O FILE", "The same, but empty the file when the job first uses it."),
]
_RUNNING: list[Row] = [
    ("--workers N", "Run so many workers. Each writes its own FILE, with a number."),
    (
        "-s NAME=VALUE",
        "A setting, such as CONCURRENT_REQUESTS_PER_DOMAIN=8, CRAWL_CONTACT=URL, CRAWL_DIR=FOLDER, "
        "REDIS_URL=URL or any of Scrapy's.",
    ),
    ("-L LEVEL", "How much to log: DEBUG, INFO, NOTICE, WARNING or ERROR. Default: NOTICE."),
    ("--logfile FILE", "Log to a file."),
    ("--nolog", "Say nothing but errors."),
]
_NAME_WIDTH = 24


def main_help() -> str:
    groups = (_section(title, map(_as_option, group)) for title, group in GROUPS.items())
    last = [("-h, --help", "Show this."), ("--version", "Show the version.")]
    sections = [_OPENING, _section("Commands", COMMANDS.items()), _section("Output", _OUTPUT)]
    return "\n\n".join([*sections, *groups, _section("Running", _RUNNING + last)])


def sync_help() -> str:
    limits = _section(f"{Group.LIMITS}, which the job keeps", map(_as_option, GROUPS[Group.LIMITS]))
    return "\n\n".join([_SYNC, _section("Options", _OF_SYNC + _RUNNING), limits])


def spider_arguments_help() -> str:
    """For the commands that take `-a`."""
    groups = (_section(title, map(_as_pair, group)) for title, group in GROUPS.items())
    return "\n\n".join(["The arguments of the spider generic", *groups])


def _as_option(argument: Argument) -> Row:
    if argument.name == "seeds":
        return "URL..., FILE", _explained(argument)
    if not argument.kind.is_flag:
        return f"{argument.option} {argument.kind.placeholder}", _explained(argument)
    if argument.plain_default == "true":
        return f"--[no-]{argument.option[2:]}", f"{argument.help} Default: on."
    return argument.option, argument.help


def _as_pair(argument: Argument) -> Row:
    name = f"-s {argument.setting}" if argument.setting else f"-a {argument.name}"
    return f"{name}={argument.kind.placeholder}", _explained(argument)


def _explained(argument: Argument) -> str:
    default = argument.plain_default
    return f"{argument.help} Default: {default}." if default else argument.help


def _section(title: str, rows: Iterable[Row]) -> str:
    width = min(max(shutil.get_terminal_size().columns - 1, 50), 100)
    margin, lines = " " * _NAME_WIDTH, [f"{title}:"]
    for name, text in rows:
        wrapped = textwrap.wrap(text, width - _NAME_WIDTH, break_on_hyphens=False)
        is_beside = len(name) + 4 <= _NAME_WIDTH
        lines.append(f"  {name}".ljust(_NAME_WIDTH) + wrapped.pop(0) if is_beside else f"  {name}")
        lines += [margin + line for line in wrapped]
    return "\n".join(lines)
