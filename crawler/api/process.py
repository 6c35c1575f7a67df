"""A worker process, as its caller sees it."""

import asyncio
import atexit
import contextlib
import logging
import os
import re
import signal
import socket
import subprocess
import sys
import threading
from collections import deque
from typing import TYPE_CHECKING

from crawler.api.messages import LEAVING_SECONDS, RECEIPT, STOPPED, Inbox, Joined, Order, packed
from crawler.api.source import Held
from crawler.api.spelling import in_python
from crawler.console.display import NOTICE, Event
from crawler.console.listening import Listener
from crawler.errors import CrawlError
from crawler.processes import python_command, python_environment
from crawler.text import printable

if TYPE_CHECKING:
    from crawler.api.progress import Bar

logger = logging.getLogger("crawlrank")
logger.addHandler(logging.NullHandler())

_LOG_LINE = re.compile(r"\S+ \S+ (DEBUG|INFO|NOTICE|WARNING|ERROR|CRITICAL) (.*)")
_LINES_KEPT = 40
_alive: set["WorkerProcess"] = set()


class WorkerProcess:
    """Gives the pages that it has sent. A page is done once the next is asked for.

    A thread of its own reads what it reports, whatever the caller is doing, and sees it end.
    """

    def __init__(self, order: Order, bar: "Bar") -> None:
        self.joined: Joined | None = None
        self.summary = ""
        self.is_leaving = False
        self._bar, self._listener = bar, Listener()
        self._errors: deque[str] = deque(maxlen=_LINES_KEPT)
        self._shows_log = any("LOG_LEVEL" in settings for settings in order.settings)
        self._owes_receipt = self._has_hung_up = False
        self._caller, self._has_ended = os.getpid(), threading.Event()
        self._line, theirs = socket.socketpair()
        self._line.setblocking(True)  # Whatever the program's default timeout is.
        self._inbox = Inbox(self._line)
        with theirs:
            theirs.setblocking(True)
            self._popen = subprocess.Popen(
                [*python_command("crawler.api.child"), str(theirs.fileno()), str(self._caller)],
                env=python_environment(),
                stdin=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # Ctrl-C is the caller's to handle.
            )
        _alive.add(self)
        self._thread = threading.Thread(target=self._watch, name="crawlrank", daemon=True)
        self._thread.start()
        try:
            self._send(packed(order))
        except BaseException:
            self.ask_to_leave()
            raise

    def __del__(self) -> None:
        self._line.close()

    @property
    def has_sent_all(self) -> bool:
        return self._inbox.has_ended

    @property
    def has_finished(self) -> bool:
        return self._popen.returncode == 0

    def take(self) -> Held | None:
        """None until more has been read."""
        self.acknowledge()
        while message := self._inbox.take():
            if isinstance(message, Joined):
                self.joined = message
            elif not (self._has_hung_up or self.is_leaving):  # Else the page has gone back.
                assert isinstance(message, Held)
                return message
        return None

    def note_handed_over(self) -> None:
        self._owes_receipt = True

    def acknowledge(self) -> None:
        if self._owes_receipt and os.getpid() == self._caller:
            self._owes_receipt = False
            self._send(RECEIPT)

    def read(self) -> None:
        self._inbox.read()

    async def read_async(self) -> None:
        loop, is_readable = asyncio.get_running_loop(), asyncio.Event()
        loop.add_reader(self._line.fileno(), is_readable.set)
        try:
            await is_readable.wait()
        finally:
            loop.remove_reader(self._line.fileno())
        self._inbox.read()

    def ask_to_leave(self, has_had_page: bool = True) -> None:
        """Returns at once. `has_had_page` is about the last page that was handed over."""
        if os.getpid() != self._caller:  # A fork of the caller has no say.
            return
        if has_had_page:
            self.acknowledge()
        self._owes_receipt, self.is_leaving = False, True
        with contextlib.suppress(OSError):
            self._line.shutdown(socket.SHUT_WR)

    def wait(self) -> None:
        """Until it has ended. Once it has been asked to leave, that takes a bounded time."""
        if os.getpid() != self._caller or threading.current_thread() is self._thread:
            return
        while not self._has_ended.wait(LEAVING_SECONDS):
            if self.is_leaving and self._popen.returncode is None:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(self._popen.pid, signal.SIGKILL)
                self._has_ended.wait(1)
                return

    def failure(self) -> CrawlError | None:
        if (status := self._popen.returncode) in (None, 0, STOPPED):
            return None
        if status < 0:
            name = signal.strsignal(-status)
            return CrawlError(f"The crawl's process was ended by signal {-status} ({name}).")
        error = CrawlError(printable(in_python(self._listener.cause_of(status))))
        if any(line.startswith("Traceback") for line in self._errors):
            error.add_note("\n".join(["The crawl's log ends in:", *self._errors]))
        return error

    def _send(self, data: bytes) -> None:
        try:
            self._line.sendall(data, socket.MSG_NOSIGNAL)
        except OSError:
            self._has_hung_up = True

    def _watch(self) -> None:
        assert self._popen.stderr
        level = logging.WARNING
        try:
            with self._popen.stderr as lines:
                for line in lines:
                    if event := self._listener.hear(line):
                        self._show(event)
                    else:
                        level = self._log(printable(line.decode(errors="replace").rstrip()), level)
        finally:
            self._popen.wait()
            _alive.discard(self)
            try:
                self._bar.close(self.summary)
            finally:
                self._has_ended.set()

    def _show(self, event: Event) -> None:
        if event.progress:
            self._bar.show(event.progress)
            return
        text = printable(in_python(event.text))
        logger.log(logging.ERROR if event.kind == "error" else NOTICE, "%s", text)
        if event.kind == "summary":
            self.summary = text
        elif event.kind == "note":
            self._bar.note(text)

    def _log(self, line: str, level: int) -> int:
        """A line with no level of its own, as in a traceback, has that of the line before."""
        if found := _LOG_LINE.fullmatch(line):
            level = logging.getLevelNamesMapping()[found[1]]
        if level >= logging.WARNING:
            self._errors.append(line)
        if self._shows_log:
            print(line, file=sys.stderr)
        else:
            logger.log(level, "%s", found[2] if found else line)
        return level


def wait_for_leavers() -> None:
    """An `async for` does not wait for the worker that it has left."""
    for process in tuple(_alive):
        if process.is_leaving:
            process.wait()


@atexit.register
def _end_all() -> None:
    for process in tuple(_alive):
        process.ask_to_leave()
    wait_for_leavers()
