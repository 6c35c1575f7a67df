"""Shows a crawl to a person: a live line on a terminal, a periodic one in a log."""

import contextlib
import logging
import sys
import time
from collections import deque
from typing import TYPE_CHECKING, Literal

import msgspec

from crawler.config.hints import Hints
from crawler.console.terminal import unless_closed
from crawler.frontier.counts import Counts
from crawler.text import printable

if TYPE_CHECKING:
    from rich.live import Live
    from rich.table import Table
    from scrapy.settings import BaseSettings

logger = logging.getLogger("crawlrank")

# Between INFO and WARNING, so that the default log can hold this and not Scrapy's chatter.
NOTICE = 25
logging.addLevelName(NOTICE, "NOTICE")

# `scrapy workers` gives each of its workers this setting, and reads their events from a pipe.
WORKER_NUMBER = "CRAWL_WORKER_NUMBER"
EVENT_MARK = b"\x1e"
RATE_WINDOW_SECONDS = 10


class Progress(msgspec.Struct, frozen=True):
    counts: Counts
    to_fetch: int
    """What waits, or what is left of the budget if that is less. Also what a sync has to check."""
    workers: int
    fetches: int
    """In the job's life, revisits too. Unlike `done`, it does not fall when a page is due again."""
    is_sync: bool = False
    """Then the share of new content is that of the crawl before it, and says nothing."""
    revisits: int = 0
    """Of this run."""

    @property
    def ended(self) -> int:
        if self.is_sync and self.revisits:  # It goes through all pages again.
            return self.revisits
        return self.counts.done + self.counts.failed

    @property
    def total(self) -> int:
        return max(self.ended + self.to_fetch, 1)


class Event(msgspec.Struct, frozen=True):
    kind: Literal["start", "note", "progress", "summary", "error"]
    text: str = ""
    progress: Progress | None = None


def time_span(seconds: float) -> str:
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 1.5 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.0f} s" if seconds >= 1 else f"{seconds:.2g} s"


class ProgressLine:
    def __init__(self) -> None:
        self._samples: deque[tuple[float, int]] = deque()

    def describe(self, progress: Progress) -> str:
        counts, now, samples = progress.counts, time.monotonic(), self._samples
        samples.append((now, progress.fetches))
        while len(samples) > 2 and now - samples[1][0] > RATE_WINDOW_SECONDS:
            samples.popleft()
        rate = max(samples[-1][1] - samples[0][1], 0) / max(now - samples[0][0], 0.1)
        parts = [
            f"{counts.done:,} done",
            f"{counts.waiting + counts.processing:,} waiting",
            f"{counts.failed:,} failed",
            *([f"{progress.revisits:,} revisited"] if progress.revisits else []),
            f"{rate:,.{1 if rate < 10 else 0}f} pages/s",
        ]
        if counts.judged:
            parts.append(f"harvest {counts.on_topic / counts.judged:.0%}")
        if counts.appraised and not progress.is_sync:
            share = f"new content {counts.new_content / counts.appraised:.0%}"
            parts.append(share + " (run dry)" * counts.has_run_dry)
        # Other revisits are queued only as they fall due, so what waits is not what is left.
        if rate and (progress.is_sync or not progress.revisits):
            parts.append(f"{time_span(progress.to_fetch / rate)} left")
        if progress.workers > 1:
            parts.append(f"{progress.workers} workers")
        return ", ".join(parts)


def live_line(takes_stdout: bool = False) -> "Live":
    """Until it is stopped, what is printed goes above it."""
    from rich.console import Console
    from rich.live import Live

    console = Console(
        stderr=True, highlight=False, markup=False, emoji=False, soft_wrap=takes_stdout
    )
    live = Live(console=console, auto_refresh=False, transient=True, redirect_stdout=takes_stdout)
    live.start()
    console.show_cursor()  # A kill would leave it hidden.
    return live


def progress_row(progress: Progress, line: str) -> "Table":
    from rich.progress_bar import ProgressBar
    from rich.table import Table

    row = Table.grid(padding=(0, 1))
    row.add_row(ProgressBar(progress.total, progress.ended, width=12), line)
    return row


def _log_handler() -> logging.Handler | None:
    from scrapy.utils.log import get_scrapy_root_handler  # A caller in Python needs no Scrapy.

    return get_scrapy_root_handler()


class Display:
    def __init__(self, settings: "BaseSettings") -> None:
        self._for_parent = bool(settings.get(WORKER_NUMBER))
        self._is_numbered = settings.getint(WORKER_NUMBER) > 0
        self._hints = Hints.of(settings)
        self._interval = settings.getfloat("LOGSTATS_INTERVAL")
        handler = _log_handler()
        self._logs_to_stderr = getattr(handler, "stream", None) is sys.stderr
        wanted = settings.getbool("LOG_ENABLED") and handler and handler.level <= NOTICE
        self._on_terminal = bool(wanted and sys.stderr.isatty())
        self._line = ProgressLine()
        self._logged_at = time.monotonic()
        self._live: Live | None = None

    def show(self, event: Event) -> None:
        if self._for_parent:
            # The broken pipe is what stops a numbered worker whose parent has been killed.
            with contextlib.nullcontext() if self._is_numbered else unless_closed():
                sys.stderr.buffer.write(EVENT_MARK + msgspec.json.encode(event) + b"\n")
                sys.stderr.buffer.flush()
        elif event.progress:
            self._show_progress(event.progress)
        else:
            if event.kind in ("summary", "error"):
                self.close()
            text = printable(self._hints.respell(event.text))
            self._say(text, is_error=event.kind == "error")

    def note(self, text: str) -> None:
        self.show(Event("note", text))

    def close(self) -> None:
        if self._live:
            with unless_closed():
                self._live.stop()
            self._live = None
            self._point_log_at_stderr()

    def _say(self, text: str, is_error: bool) -> None:
        if self._on_terminal or (is_error and not self._logs_to_stderr):
            with unless_closed():
                print(f"Error: {text}" if is_error else text, file=sys.stderr)
        if not (self._on_terminal and self._logs_to_stderr):
            for line in text.splitlines():
                logger.log(logging.ERROR if is_error else NOTICE, "%s", line)

    def _show_progress(self, progress: Progress) -> None:
        line = self._line.describe(progress)
        if self._on_terminal:
            with unless_closed():
                self._draw(progress, line)
        is_due = 0 < self._interval <= time.monotonic() - self._logged_at
        if is_due and not (self._on_terminal and self._logs_to_stderr):
            self._logged_at = time.monotonic()
            logger.log(NOTICE, "%s", line)

    def _draw(self, progress: Progress, line: str) -> None:
        if not self._live:
            self._live = live_line()
            self._point_log_at_stderr()
        self._live.update(progress_row(progress, line), refresh=True)

    def _point_log_at_stderr(self) -> None:
        # While the line is live, sys.stderr is a stand-in that prints above it.
        handler = _log_handler()
        if self._logs_to_stderr and isinstance(handler, logging.StreamHandler):
            handler.setStream(sys.stderr)
