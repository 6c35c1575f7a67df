"""Real Redis servers, and real web sites that keep a record of what they are asked."""

import contextlib
import itertools
import random
import socket
import subprocess
import threading
import time
from dataclasses import dataclass, field
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import redis

from crawler.redis_io.private import find_server
from tests.support.sockets import next_arrival, stamp_arrivals, unused_port


def wait_until(condition, seconds=40, pause=0.01):
    waited, last = 0, time.monotonic()
    while not (result := condition()):
        # After a long gap, the whole run has been suspended, with what it waits for.
        waited += min(time.monotonic() - last, pause + 5)
        last = time.monotonic()
        assert waited < seconds, f"still false after {seconds} s"
        time.sleep(pause)
    return result


class RedisServer:
    def __init__(self, folder, *options, password=None):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.port = folder, unused_port()
        self.options = [*options, *(["--requirepass", password] if password else [])]
        self.url = f"redis://127.0.0.1:{self.port}"
        self.client = redis.Redis(port=self.port, host="127.0.0.1", password=password, retry=None)
        self.start()

    def start(self):
        listen = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        command = [find_server(), *listen, "--logfile", "log", *self.options]
        self.process = subprocess.Popen(command, cwd=self.folder)
        wait_until(self._answers)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def _answers(self):
        try:
            return self.client.ping()
        except redis.RedisError:
            return False


@dataclass
class Answer:
    body: bytes | str = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    wait: float = 0
    hang_up: bool = False
    """After sending `body` as it is, with no head."""


@dataclass
class Asked:
    method: str
    path: str
    headers: object
    body: bytes
    arrived: float
    answered: float = float("inf")


def prose(key, words=200):
    """Words that depend on `key` alone."""
    rng = random.Random(key)
    return " ".join("".join(rng.choices("abcdefghiklmnoprstu", k=6)) for _ in range(words))


def html(*links, title="A page", text="", head="", **options):
    anchors = " ".join(f'<a href="{escape(link)}">link</a>' for link in links)
    body = f"<!doctype html><meta charset=utf-8><title>{title}</title>{head}<p>{text}</p>{anchors}"
    return Answer(body, **options)


def text(body, **options):
    return Answer(body, headers={"Content-Type": "text/plain"}, **options)


def moved(location, status=302, **headers):
    return Answer(status=status, headers={"Location": location, **headers})


def web_of(links, **options):
    """Pages for a dict of path to links. A path that is only linked to is a page without any."""
    paths = dict.fromkeys(itertools.chain(links, *links.values()))
    return {
        path: html(*links.get(path, ()), title=path, text=prose(path, 5), **options)
        for path in paths
    }


def branching(size, children=4, **options):
    paths = ["/", *(f"/{number}" for number in range(1, size))]
    links = {p: paths[children * n + 1 : children * (n + 1) + 1] for n, p in enumerate(paths)}
    return web_of(links, **options)


def flat(size, **options):
    """The home page links to all the others, which are therefore fetched in order."""
    return branching(size, size, **options)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle_one_request(self):
        self.arrived = next_arrival(self.connection)
        super().handle_one_request()

    def do_GET(self):
        site, arrived = self.server.site, self.arrived or time.monotonic()
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        asked = Asked(self.command, self.path, self.headers, body, arrived)
        site.log.append(asked)
        answer = site.pages(asked) if callable(site.pages) else site.pages.get(self.path)
        answer = answer or text("Not here.", status=404)
        if release := site.held.get(self.path):
            release.wait()
        site.closing.wait(answer.wait)
        asked.answered = time.monotonic()
        if answer.hang_up:
            self.wfile.write(answer.body)
            self.close_connection = True
            return
        content = answer.body.encode() if isinstance(answer.body, str) else answer.body
        self.send_response(answer.status)
        usual = {"Content-Type": "text/html", "Content-Length": len(content)}
        for name, value in (usual | answer.headers).items():
            if value is not None:
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)
        self.close_connection = self.close_connection or "Content-Length" in answer.headers

    do_POST = do_CONNECT = do_GET

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 512
    block_on_close = False

    def server_bind(self):
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        stamp_arrivals(self.socket)
        self.socket.bind(self.server_address)

    def process_request(self, connection, address):
        # Not in the connection's own thread, which may begin only after `stop` has looked.
        self.site.connections.add(connection)
        super().process_request(connection, address)

    def handle_error(self, *_):
        pass


class Site:
    """`pages` is a dict by path, or a function of what was asked."""

    def __init__(self, pages, address="127.0.0.1", tls=None):
        self.pages, self.address, self.port, self._tls = pages, address, unused_port(), tls
        self.log, self.connections, self._server = [], set(), None
        self.held = {}
        self.start()
        self.origin = f"{'https' if tls else 'http'}://{address}:{self.port}"
        self.url = self.origin + "/"

    def start(self):
        self.closing = threading.Event()
        self._server = _Server((self.address, self.port), _Handler)
        self._server.site = self
        if self._tls:
            self._server.socket = self._tls.wrap_socket(self._server.socket, server_side=True)
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def stop(self):
        if server := self._server:
            self._server = None
            server.shutdown()
            server.server_close()
            for connection in list(self.connections):
                if connection.fileno() >= 0:
                    try:
                        connection.shutdown(socket.SHUT_RDWR)
                    except OSError:
                        continue
            self.closing.set()

    @contextlib.contextmanager
    def holding(self, *paths):
        """These get no answer until the block ends, so that no crawl can outrun a test."""
        self.held |= dict.fromkeys(paths, release := threading.Event())
        try:
            yield
        finally:
            release.set()

    def wait_for(self, *paths):
        wait_until(lambda: set(paths) <= set(self.paths))

    @property
    def paths(self):
        return [asked.path for asked in self.log if asked.path != "/robots.txt"]

    def times_of(self, path):
        return [asked.arrived for asked in self.log if asked.path == path]

    @property
    def gaps(self):
        arrivals = sorted(asked.arrived for asked in self.log)
        return [later - earlier for earlier, later in itertools.pairwise(arrivals)]


def most_at_once(log):
    steps = sorted([(asked.arrived, 1) for asked in log] + [(asked.answered, -1) for asked in log])
    return max(itertools.accumulate(change for _, change in steps))
