"""The Redis that a crawl starts for itself when it is given none."""

import asyncio
import contextlib
import fcntl
import hashlib
import os
import re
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
from crawler.redis_io.address import OLDEST_VERSION

START_SECONDS = 20
ANSWER_SECONDS = 2


def find_server() -> str:
    """The first on PATH that is new enough."""
    names, unfit = ("redis-server", "valkey-server"), []
    found = (shutil.which(name, path=folder) for name in names for folder in os.get_exec_path())
    for program in filter(None, found):
        major = _major_version_of(program)
        if major >= OLDEST_VERSION:
            return str(Path(program).absolute())
        unfit.append(f"{program} is version {major}" if major else f"{program} does not run")
    problem = "Neither redis-server nor valkey-server is on PATH"
    if unfit:
        problem = f"{unfit[0]}, and Redis {OLDEST_VERSION} or later, or Valkey, is needed"
    raise CrawlError(
        f"{problem}. Install one (apt install redis-server, dnf install valkey, brew install "
        "redis), or set REDIS_URL."
    )


def _major_version_of(program: str) -> int:
    """0 if it does not say."""
    try:
        said = subprocess.run([program, "--version"], capture_output=True, timeout=START_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return 0
    return int(version[1]) if (version := re.search(rb"\bv=(\d+)\.", said.stdout)) else 0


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
            await self._wait_for_membership(self._membership)
            await self._wait_until_ready()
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

    async def _wait_for_membership(self, lock: IO[str]) -> None:
        """While the previous server shuts down."""
        deadline = time.monotonic() + START_SECONDS
        while not _try_lock(lock, fcntl.LOCK_SH):
            if time.monotonic() > deadline:
                raise CrawlError(
                    f"The private Redis of {self.folder} has been shutting down for "
                    f"{START_SECONDS} s. End the process that holds {lock.name}."
                )
            # Crawlrank once started servers that were too old to understand its order to stop.
            version = re.search(rb"redis_version:(\d+)", await self._ask("INFO server"))
            if version and int(version[1]) < OLDEST_VERSION:
                await self._ask("SHUTDOWN NOSAVE")
            await asyncio.sleep(0.02)

    async def _ask(self, command: str) -> bytes:
        """The beginning of the reply; empty if there is none."""
        loop = asyncio.get_running_loop()
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX) as line:
            line.setblocking(False)
            line.connect(str(self.socket))
            line.sendall(f"{command}\r\n".encode())
            return await asyncio.wait_for(loop.sock_recv(line, 4096), ANSWER_SECONDS)
        return b""

    async def _wait_until_ready(self) -> None:
        """It listens before it has read its files, and so before it finds any fault in them."""
        deadline = time.monotonic() + START_SECONDS
        while True:
            if self._supervisor is None:
                self._supervisor = self._start_supervisor()
            reply = await self._ask("PING")
            if reply.startswith(b"-LOADING"):
                deadline = time.monotonic() + START_SECONDS
            elif reply:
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
