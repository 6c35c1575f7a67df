"""Keeps a private Redis running for as long as anyone uses it.

This runs as a process of its own, from its source text and with the standard library alone, in
the Redis's folder. Users hold a shared lock on `users.lock`, which the kernel frees however they
end; so getting that lock exclusively means that the last one has left.

Arguments: the inherited descriptor of `keeper.lock`, the socket's path, the server's command.
"""

import contextlib
import fcntl
import os
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

SHORTEST_HEALTHY_RUN = 1.0
# A server that has not obeyed SHUTDOWN gets SIGTERM after the first, and SIGKILL after the second.
TERMINATE_SECONDS, KILL_SECONDS = 2, 15


def cut_zeros(path: Path) -> None:
    """A power cut leaves them where writes had not reached the disk.

    No command ends in one, and Redis itself drops the half of a command that may then be last.
    """
    with path.open("r+b") as file:
        size = end = file.seek(0, os.SEEK_END)
        while end:
            start = file.seek(max(end - (1 << 20), 0))
            end = start + len(file.read(end - start).rstrip(b"\0"))
            if end > start:
                break
        if end < size:
            file.truncate(end)


class Server(threading.Thread):
    def __init__(self, command: list[str]) -> None:
        super().__init__(daemon=True)
        self.command = command
        self.is_leaving = False
        self.process: subprocess.Popen[bytes] | None = None

    def run(self) -> None:
        failures = 0
        while failures < 3:
            # The server inherits this lock, so one whose supervisor was killed is never doubled.
            with Path("server.lock").open("a") as lock:
                fcntl.flock(lock, fcntl.LOCK_EX)
                if self.is_leaving:
                    return
                for path in Path().glob("appendonlydir/*.incr.aof"):
                    cut_zeros(path)
                started = time.monotonic()
                self.process = subprocess.Popen(self.command, pass_fds=[lock.fileno()])
                has_given_up = self.process.wait() > 0
            was_brief = time.monotonic() - started < SHORTEST_HEALTHY_RUN
            failures = failures + 1 if has_given_up or was_brief else 0
            if self.is_leaving:
                return
        os._exit(1)

    def stop(self, socket_path: str) -> None:
        self.is_leaving, began = True, time.monotonic()
        while self.is_alive() and time.monotonic() - began < KILL_SECONDS:
            with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX) as line:
                line.settimeout(1)
                line.connect(socket_path)
                # NOSAVE skips only the snapshot; FORCE, so that a deleted folder cannot hold it up.
                line.sendall(b"SHUTDOWN NOSAVE FORCE\r\n")
                line.recv(1)
            if self.process and time.monotonic() - began > TERMINATE_SECONDS:
                self.process.terminate()
            self.join(0.5)
        if self.process:
            self.process.kill()


def main(supervisor_lock: str, socket_path: str, *command: str) -> None:
    users = os.open("users.lock", os.O_RDWR)
    (server := Server(list(command))).start()
    fcntl.flock(users, fcntl.LOCK_EX)
    server.stop(socket_path)
    # In this order, so that whoever waits for `users.lock` finds no supervisor and starts one.
    os.close(int(supervisor_lock))


if __name__ == "__main__":
    main(*sys.argv[1:])
