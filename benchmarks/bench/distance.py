"""A proxy that puts Redis further away: each reply is passed on a fixed time after it came."""

import contextlib
import queue
import socket
import statistics
import threading
import time

import redis


def _in_thread(function, *arguments):
    threading.Thread(target=function, args=arguments, daemon=True).start()


class DistantRedis:
    """Uses threads, since an event loop rounds its timers to whole milliseconds."""

    def __init__(self, port, seconds):
        self._port, self._seconds = port, seconds
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = [self._listener]
        self.url = f"redis://127.0.0.1:{self._listener.getsockname()[1]}"
        _in_thread(self._accept)

    def kill(self):
        for each in self._sockets:
            with contextlib.suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()

    def round_trip(self):
        times = []
        with redis.Redis.from_url(self.url) as client:
            for _ in range(21):
                started = time.monotonic()
                client.ping()
                times.append(time.monotonic() - started)
        return statistics.median(times)

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                server = socket.create_connection(("127.0.0.1", self._port))
                for each in (client, server):
                    each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    self._sockets.append(each)
                replies = queue.SimpleQueue()
                _in_thread(self._forward, client, server)
                _in_thread(self._hold, server, replies)
                _in_thread(self._release, replies, client)

    @staticmethod
    def _forward(client, server):
        with contextlib.suppress(OSError):
            while chunk := client.recv(1 << 18):
                server.sendall(chunk)
            server.shutdown(socket.SHUT_WR)

    def _hold(self, server, replies):
        with contextlib.suppress(OSError):
            while chunk := server.recv(1 << 18):
                replies.put((time.monotonic() + self._seconds, chunk))
        replies.put(None)

    @staticmethod
    def _release(replies, client):
        with contextlib.suppress(OSError):
            for due, chunk in iter(replies.get, None):
                time.sleep(max(0, due - time.monotonic()))
                client.sendall(chunk)
            client.shutdown(socket.SHUT_WR)
