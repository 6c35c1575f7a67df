"""`scrapy workers N SPIDER`: several workers on this machine, with one display."""

import argparse
import asyncio
import contextlib
import itertools
import signal
import sys

from scrapy.exceptions import UsageError
from scrapy.utils.log import configure_logging

from crawler.addon import DEFAULTS
from crawler.cli import CrawlingCommand
from crawler.commands._children import crawl_command
from crawler.commands.crawl import check_logging
from crawler.config.options import MOST_WORKERS
from crawler.config.settings import tidy_settings
from crawler.console.display import WORKER_NUMBER, Display, Event
from crawler.console.listening import event_in
from crawler.console.terminal import flush_unless_closed, unless_closed
from crawler.processes import most_readers, python_environment
from crawler.text import printable
from crawler.worker.shutdown import hangup_would_kill

# Enough to outlast a few URLs that kill their workers.
REPLACEMENTS_EACH = 10


class Command(CrawlingCommand):
    requires_project = True
    requires_crawler_process = False
    examples = ("workers 4 generic -a seeds=seeds.txt -o pages.jsonl",)

    def syntax(self) -> str:
        return "[options] <N> <spider>"

    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        if len(args) != 2 or not args[0].isdecimal() or not 1 <= int(args[0]) <= MOST_WORKERS:
            raise UsageError(
                f"give a number of workers from 1 to {MOST_WORKERS} and a spider, as in: "
                "workers 4 generic -a seeds=https://example.org/"
            )
        check_logging(self.settings)
        configure_logging(self.settings)
        self.settings.setdict(DEFAULTS, "addon")
        tidy_settings(self.settings)
        if self.settings["READER_PROCESSES"] is None and self.settings["CONCURRENT_REQUESTS"] > 1:
            opts.set.append(f"READER_PROCESSES={most_readers(workers=int(args[0]))}")
        team = Team(args[1], opts, Display(self.settings))
        self.exitcode = asyncio.run(team.run(int(args[0])))
        flush_unless_closed()


class Team:
    def __init__(self, spider: str, opts: argparse.Namespace, display: Display) -> None:
        self._spider, self._opts, self._display = spider, opts, display
        self._numbers = itertools.count(1)
        self._processes: set[asyncio.subprocess.Process] = set()
        self._started = asyncio.Event()
        self._stopping = False
        self._summary: Event | None = None
        self._errors: dict[str, Event] = {}

    async def run(self, size: int) -> int:
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, self._pass_on, number)
        if hangup_would_kill():
            asyncio.get_running_loop().add_signal_handler(signal.SIGHUP, self._on_hangup)
        # The first worker checks the arguments and makes the job; the others then join it.
        places = [asyncio.create_task(self._keep_filled())]
        started = asyncio.create_task(self._started.wait())
        await asyncio.wait([*places, started], return_when=asyncio.FIRST_COMPLETED)
        if started.done():
            places += [asyncio.create_task(self._keep_filled()) for _ in range(size - 1)]
        codes = await asyncio.gather(*places)
        self._display.close()
        for event in filter(None, [self._summary, *self._errors.values()]):
            self._display.show(event)
        return int(any(codes))

    async def _keep_filled(self) -> int:
        code = 0
        for _ in range(1 + REPLACEMENTS_EACH):
            if self._stopping:
                break
            number = next(self._numbers)
            if (code := await self._run_worker(number)) >= 0 or self._stopping:
                break
            self._display.show(Event("note", f"Worker {number} was killed by signal {-code}."))
        return 0 if self._stopping and code < 0 else code

    async def _run_worker(self, number: int) -> int:
        opts = argparse.Namespace(**vars(self._opts))
        opts.set = [*opts.set, f"{WORKER_NUMBER}={number}"]
        if self._started.is_set():
            opts.spargs = {k: v for k, v in opts.spargs.items() if k.lower() != "fresh"}
            opts.set.append("CRAWL_FRESH=false")
            # It is of the first one's run, however soon that has ended.
            opts.set.append(f"RUN_GAP_SECONDS={365 * 86400}")
        process = await asyncio.create_subprocess_exec(
            *crawl_command(self._spider, opts),
            env=python_environment(),
            stdin=asyncio.subprocess.DEVNULL,
            stderr=asyncio.subprocess.PIPE,
            limit=1 << 26,
            # Ctrl-C must reach it once, through us. If we die, its broken pipe stops it.
            start_new_session=True,
        )
        self._processes.add(process)
        if self._stopping:
            process.terminate()
        assert process.stderr
        leads, has_started = not self._started.is_set(), False
        async for line in process.stderr:
            if not (event := event_in(line)):
                with unless_closed():
                    print(printable(line.decode(errors="replace").rstrip()), file=sys.stderr)
                continue
            has_started |= event.kind == "start"
            self._take(event, leads, has_started)
        code = await process.wait()
        self._processes.discard(process)
        return code

    def _take(self, event: Event, leads: bool, has_started: bool) -> None:
        if event.kind == "error":
            self._errors.setdefault(event.text, event)
        elif event.kind == "summary":
            # One that came too late would only say that the job had already finished.
            self._summary = event if has_started or not self._summary else self._summary
        elif leads or event.kind == "progress":
            self._display.show(event)
        if has_started:
            self._started.set()

    def _on_hangup(self) -> None:
        """It may come twice, and a second signal would hurry the workers."""
        if not self._stopping:
            self._pass_on(signal.SIGTERM)

    def _pass_on(self, number: int) -> None:
        self._stopping = True
        for process in self._processes:
            with contextlib.suppress(ProcessLookupError):
                process.send_signal(number)
