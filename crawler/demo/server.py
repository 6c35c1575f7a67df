"""Serves the demo's pages on loopback."""

from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import import_module
from urllib.parse import parse_qsl

from crawler.demo.site import Asked, Reply, build_site

# Folders that the field guide does not link to. Each is a module with a function `answer`.
SECTIONS = ("library", "members", "app", "forum")
MAX_BODY = 10_000


class DemoServer(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, port: int) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.site = build_site()
        self.url = f"http://127.0.0.1:{self.server_port}/"

    def handle_error(self, request: object, client_address: object) -> None:
        """A crawl that is stopped resets its connections, which is no news."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: DemoServer

    def do_GET(self) -> None:
        reply = self._reply() or Reply(404, "No such page.", "text/plain")
        body = reply.body.encode()
        self.send_response(reply.status)
        self.send_header("Content-Type", reply.content_type)
        self.send_header("Content-Length", str(len(body)))
        for name, value in (("Location", reply.location), ("Set-Cookie", reply.cookie)):
            if value:
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, format: str, *args: object) -> None:
        pass

    def _reply(self) -> Reply | None:
        path, _, query = self.path.partition("?")
        if self.command == "POST":
            query = self.rfile.read(min(int(self.headers["Content-Length"]), MAX_BODY)).decode()
        if (section := path[1:].partition("/")[0]) not in SECTIONS:
            return self.server.site.get(self.path)
        asked = Asked(self.command, path, dict(parse_qsl(query)), self.headers.get("Cookie", ""))
        reply: Reply | None = import_module(f"crawler.demo.{section}").answer(asked)
        return reply
