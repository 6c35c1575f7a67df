"""Shows a crawl to a person: a live line on a terminal, a periodic one in a log."""

import logging
import sys
import time
from collections import deque
from typing import TYPE_CHECKING, Literal

import msgspec
from scrapy.settings import BaseSettings
from scrapy.utils.log import get_scrapy_root_handler

from crawler.console.terminal import unless_closed
from crawler.frontier.messages import Counts
from crawler.text import printable

if TYPE_CHECKING:
    from rich.live import Live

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
    """What waits, or what is left of the budget if that is less."""
    workers: int


class Event(msgspec.Struct, frozen=True):
    kind: Literal["start", "note", "progress", "summary", "error"]
    text: str = ""
    progress: Progress | None = None


def time_span(seconds: float) -> str:
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 1.5 * size:
            return f"{seconds / size:.0f} {unit}"
    return f"{seconds:.0f} s" if seconds >= 1 else f"{seconds:.2g} s"


class Display:
    def __init__(self, settings: BaseSettings) -> None:
        self._for_parent = bool(settings.get(WORKER_NUMBER))
        self._interval = settings.getfloat("LOGSTATS_INTERVAL")
        handler = get_scrapy_root_handler()
        self._logs_to_stderr = getattr(handler, "stream", None) is sys.stderr
        wanted = settings.getbool("LOG_ENABLED") and handler and handler.level <= NOTICE
        self._on_terminal = bool(wanted and sys.stderr.isatty())
        self._samples: deque[tuple[float, int]] = deque()
        self._logged_at = time.monotonic()
        self._live: Live | None = None

    def show(self, event: Event) -> None:
        if self._for_parent:
            sys.stderr.buffer.write(EVENT_MARK + msgspec.json.encode(event) + b"\n")
            sys.stderr.buffer.flush()
        elif event.progress:
            self._show_progress(event.progress)
        else:
            if event.kind in ("summary", "error"):
                self.close()
            self._say(printable(event.text), is_error=event.kind == "error")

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
        line = self._describe(progress)
        if self._on_terminal:
            with unless_closed():
                self._draw(progress, line)
        is_due = 0 < self._interval <= time.monotonic() - self._logged_at
        if is_due and not (self._on_terminal and self._logs_to_stderr):
            self._logged_at = time.monotonic()
            logger.log(NOTICE, "%s", line)

    def _describe(self, progress: Progress) -> str:
        counts, now, samples = progress.counts, time.monotonic(), self._samples
        samples.append((now, counts.done + counts.failed))
        while len(samples) > 2 and now - samples[1][0] > RATE_WINDOW_SECONDS:
            samples.popleft()
        rate = max(samples[-1][1] - samples[0][1], 0) / max(now - samples[0][0], 0.1)
        parts = [
            f"{counts.done:,} done",
            f"{counts.waiting + counts.processing:,} waiting",
            f"{counts.failed:,} failed",
            f"{rate:,.{1 if rate < 10 else 0}f} pages/s",
        ]
        if counts.judged:
            parts.append(f"harvest {counts.on_topic / counts.judged:.0%}")
        if counts.appraised:
            share = f"new content {counts.new_content / counts.appraised:.0%}"
            parts.append(share + " (run dry)" * counts.has_run_dry)
        if rate:
            parts.append(f"{time_span(progress.to_fetch / rate)} left")
        if progress.workers > 1:
            parts.append(f"{progress.workers} workers")
        return ", ".join(parts)

    def _draw(self, progress: Progress, line: str) -> None:
        from rich.console import Console
        from rich.live import Live
        from rich.progress_bar import ProgressBar
        from rich.table import Table

        if not self._live:
            console = Console(stderr=True, highlight=False, markup=False)
            self._live = Live(
                console=console, auto_refresh=False, transient=True, redirect_stdout=False
            )
            self._live.start()
            self._live.console.show_cursor()  # A kill would leave it hidden.
            self._point_log_at_stderr()
        ended = progress.counts.done + progress.counts.failed
        row = Table.grid(padding=(0, 1))
        row.add_row(ProgressBar(max(ended + progress.to_fetch, 1), ended, width=12), line)
        self._live.update(row, refresh=True)

    def _point_log_at_stderr(self) -> None:
        # While the line is live, sys.stderr is a stand-in that prints above it.
        handler = get_scrapy_root_handler()
        if self._logs_to_stderr and isinstance(handler, logging.StreamHandler):
            handler.setStream(sys.stderr)
