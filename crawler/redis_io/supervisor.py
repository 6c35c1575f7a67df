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

SHORTEST_HEALTHY_RUN = 1.0


def serve(command: list[str], leaving: threading.Event) -> None:
    quick_deaths = 0
    while quick_deaths < 3:
        # The server inherits this lock, so even one whose supervisor was killed is never doubled.
        with open("server.lock", "a") as lock:  # noqa: PTH123
            fcntl.flock(lock, fcntl.LOCK_EX)
            if leaving.is_set():
                return
            started = time.monotonic()
            subprocess.run(command, pass_fds=[lock.fileno()], check=False)
        quick_deaths = quick_deaths + 1 if time.monotonic() - started < SHORTEST_HEALTHY_RUN else 0
        if leaving.is_set():
            return
    os._exit(1)


def main(supervisor_lock: str, socket_path: str, *command: str) -> None:
    leaving = threading.Event()
    users = os.open("users.lock", os.O_RDWR)
    server = threading.Thread(target=serve, args=(list(command), leaving))
    server.start()
    fcntl.flock(users, fcntl.LOCK_EX)
    leaving.set()
    while server.is_alive():
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX) as line:
            line.connect(socket_path)
            # NOSAVE skips only the snapshot; FORCE, so that a deleted folder cannot hold it up.
            line.sendall(b"SHUTDOWN NOSAVE FORCE\r\n")
            line.recv(1)
        server.join(0.5)
    # In this order, so that whoever waits for `users.lock` finds no supervisor and starts one.
    os.close(int(supervisor_lock))


if __name__ == "__main__":
    main(*sys.argv[1:])
