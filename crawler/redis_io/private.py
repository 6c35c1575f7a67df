"""The Redis that a crawl starts for itself when it is given none."""

import asyncio
import contextlib
import fcntl
import hashlib
import os
import shutil
import socket
import stat
import subprocess
import sys
import time
from importlib.resources import files
from pathlib import Path
from typing import IO

from crawler.errors import CrawlError

START_SECONDS = 20


def find_server() -> str:
    if program := shutil.which("redis-server") or shutil.which("valkey-server"):
        return program
    raise CrawlError(
        "Neither redis-server nor valkey-server is on PATH. Install one (apt install "
        "redis-server, dnf install valkey, brew install redis), or set REDIS_URL."
    )


class PrivateRedis:
    """Shared by all processes that use the same CRAWL_DIR. See `supervisor` for how it ends."""

    def __init__(self, crawl_dir: Path) -> None:
        self.folder = crawl_dir.resolve() / ".redis"
        # A socket's path has room for about 100 bytes, and all users must agree on it.
        name = hashlib.sha256(os.fsencode(self.folder)).hexdigest()[:24]
        self.socket = Path(f"/tmp/crawlrank-{os.getuid()}/{name}.sock")
        self._membership: IO[str] | None = None
        self._supervisor: subprocess.Popen[bytes] | None = None

    @property
    def url(self) -> str:
        return f"unix://{self.socket}"

    @property
    def has_data(self) -> bool:
        return self.folder.is_dir()

    async def join(self) -> None:
        try:
            self._make_folders()
            self._membership = (self.folder / "users.lock").open("a+")
            while not _try_lock(self._membership, fcntl.LOCK_SH):
                await asyncio.sleep(0.02)  # The previous server is shutting down.
            await self._wait_until_listening()
        except OSError as error:
            raise CrawlError(f"Cannot start a private Redis in {self.folder}: {error}") from None

    def leave(self) -> None:
        if self._membership:
            self._membership.close()

    def _make_folders(self) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.socket.parent.mkdir(mode=0o700, exist_ok=True)
        found = self.socket.parent.lstat()
        if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o77:
            raise CrawlError(f"{self.socket.parent} must be a folder that only you can open.")

    async def _wait_until_listening(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while True:
            if self._supervisor is None:
                self._supervisor = self._start_supervisor()
            with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX) as probe:
                probe.connect(str(self.socket))
                return
            if self._supervisor and self._supervisor.poll() is not None:
                log = (self.folder / "redis.log").read_text(errors="replace").strip()
                raise CrawlError(
                    f"The private Redis did not start. The end of {self.folder / 'redis.log'}: "
                    + " ".join(log.splitlines()[-2:])
                )
            if time.monotonic() > deadline:
                raise CrawlError(
                    f"The private Redis of {self.folder} does not answer at {self.socket}. If "
                    "another user, container or machine runs it, share one through REDIS_URL."
                )
            await asyncio.sleep(0.01)

    def _start_supervisor(self) -> "subprocess.Popen[bytes] | None":
        with (self.folder / "keeper.lock").open("a") as lock:
            if not _try_lock(lock, fcntl.LOCK_EX):
                return None
            options = {"port": "0", "unixsocket": str(self.socket), "unixsocketperm": "600"}
            options |= {"appendonly": "yes", "save": ""}
            server = [find_server(), *(w for k, v in options.items() for w in (f"--{k}", v))]
            # As text, because an egg has no file to run.
            source = (files(__package__) / "supervisor.py").read_text("utf-8")
            supervisor = [sys.executable, "-ISc", "import sys; exec(sys.stdin.read())"]
            with (self.folder / "redis.log").open("wb") as log:
                process = subprocess.Popen(
                    [*supervisor, str(lock.fileno()), str(self.socket), *server],
                    cwd=self.folder,
                    stdin=subprocess.PIPE,
                    stdout=log,
                    stderr=log,
                    pass_fds=[lock.fileno()],
                    start_new_session=True,  # Out of reach of the terminal's Ctrl-C.
                )
        assert process.stdin
        with process.stdin:
            process.stdin.write(source.encode())
        return process


def _try_lock(file: IO[str], mode: int) -> bool:
    try:
        fcntl.flock(file, mode | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
