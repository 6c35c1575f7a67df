"""`scrapy frontier ACTION`: look into a job and steer it, while it runs or after."""

import argparse
import asyncio
from contextlib import aclosing
from typing import NamedTuple

from crawler.cli import JobCommand, print_json
from crawler.errors import CrawlError, unknown


class Action(NamedTuple):
    summary: str
    words: str = ""
    """What follows its name: `...` for several, in brackets if optional."""
    options: tuple[str, ...] = ()


ACTIONS = {
    "status": Action("the queues, rate, workers, top hosts and drops", options=("limit",)),
    "jobs": Action("all jobs on this Redis, with their dates and sizes"),
    "top": Action("the next URLs, with their scores", options=("limit",)),
    "errors": Action("the failed URLs", options=("limit", "reason")),
    "why": Action("its state and score, who linked to it, what dropped it", "URL", ("limit",)),
    "retry": Action("put failed URLs back", "[URL...]", ("reason",)),
    "add": Action("add seeds: URLs or files", "SEEDS..."),
    "pause": Action("begin no more requests; the workers wait"),
    "resume": Action("end a pause"),
    "stop": Action("have all workers leave"),
    "delay": Action("set a host's own delay, or `none`", "HOST TIME"),
    "budget": Action("set max_pages, or `none`", "PAGES"),
    "block": Action("fetch no more of a host, a folder or a pattern", "WHAT...", ("pattern",)),
    "unblock": Action("undo a block, and put its URLs back", "WHAT...", ("pattern",)),
    "delete": Action(
        "remove jobs from Redis, after asking", "[JOB...]", ("older_than", "pages", "yes")
    ),
}
_OPTIONS = {name for action in ACTIONS.values() for name in action.options}


class Command(JobCommand):
    examples = ("frontier status", "frontier why https://example.org/about")

    def syntax(self) -> str:
        return "ACTION [options]"

    def long_desc(self) -> str:
        return "\n".join(
            f"{f'{name} {action.words}':<17}{action.summary}" for name, action in ACTIONS.items()
        )

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        add = parser.add_argument
        add("-n", "--limit", metavar="N", help="status, top, errors, why: show this many")
        add("--reason", metavar="TEXT", help="errors, retry: only those whose reason holds this")
        add("--pattern", action="store_true", help="block: WHAT is a regular expression")
        add("--older-than", metavar="AGE", help="delete: the jobs idle for this long, such as 30d")
        add("--pages", action="store_true", help="delete: the stored pages too")
        add("-y", "--yes", action="store_true", help="delete: do not ask")

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        self.takes_several_jobs = bool(args) and args[0].lower() == "delete"
        super().run(args, opts)

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        name, *words = args or ["status"]
        if (name := name.lower()) not in ACTIONS:
            raise unknown("action", name, ACTIONS)
        _check(name, words, opts)
        asyncio.run(self._print(name, words, opts))

    async def _print(self, name: str, words: list[str], opts: argparse.Namespace) -> None:
        from crawler.control.actions import Actions

        async with aclosing(Actions(self.settings, words, opts).perform(name)) as output:
            async for data, text in output:
                if opts.json and data is not None:
                    print_json(data)
                elif text and not opts.json:
                    print(self.respelled(text))


def _check(name: str, words: list[str], opts: argparse.Namespace) -> None:
    action = ACTIONS[name]
    for option in _OPTIONS.difference(action.options):
        if getattr(opts, option):
            raise CrawlError(f"--{option.replace('_', '-')} is not an option of {name}.")
    least = sum(not word.startswith("[") for word in action.words.split())
    most = len(words) if "..." in action.words else least
    if stray := [word for word in words if word.startswith("--")]:
        raise CrawlError(f"Unknown option {stray[0]}.")
    if not least <= len(words) <= most:
        raise CrawlError(f"Write it as: crawlrank frontier {name} {action.words or '[--job NAME]'}")
