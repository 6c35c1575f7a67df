"""HTTP as its specifications have it: whole bodies, caches, cookies, and the download settings."""

import base64
import gzip
import socket
import ssl
import struct
import threading

import pytest

from tests.support.bench import ONE_AT_A_TIME
from tests.support.servers import Answer, branching, html, moved, prose, text, web_of
from tests.support.tls import self_signed

WHOLE = html(text=prose(1, 400) + " lastword").body.encode()
RESOLVER = {"HOST_RESOLVER": "tests.support.resolver.PrefixResolver"}


class RawSite:
    """For what a well-behaved server cannot do. `serve` gets each connection's socket."""

    def __init__(self, serve):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self.listener.getsockname()[1]}/"
        self._serve = serve
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        while True:
            try:
                connection, _ = self.listener.accept()
            except OSError:
                return
            threading.Thread(target=self._answer, args=[connection], daemon=True).start()

    def _answer(self, connection):
        with connection:
            self._serve(connection)

    def kill(self):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()


def response(body, *headers):
    head = ["HTTP/1.1 200 OK", "Content-Type: text/html", f"Content-Length: {len(body)}", *headers]
    return "\r\n".join([*head, "", ""]).encode() + body


def test_a_body_that_is_not_whole_is_tried_again_and_never_done(bench):
    packed = {"Content-Encoding": "gzip"}
    unfinished = gzip.compress(WHOLE + b"</html>" + b" " * 99)[:-10]
    pages = {
        "/": html("/half", "/part", "/all", "/unfinished", "/mended"),
        "/half": Answer(gzip.compress(WHOLE)[:400], headers=packed),
        "/part": Answer(WHOLE[:9], 206, {"Content-Range": f"bytes 0-8/{len(WHOLE)}"}),
        "/all": Answer(WHOLE, 206, {"Content-Range": f"bytes 0-{len(WHOLE) - 1}/{len(WHOLE)}"}),
        "/unfinished": Answer(unfinished, headers=packed),
    }

    def serve(asked):
        if asked.path == "/mended":
            return pages["/half"] if site.paths.count("/mended") == 1 else Answer(WHOLE)
        return pages.get(asked.path)

    site = bench.site(serve)
    items = bench.crawl(site.url, RETRY_TIMES=1).items
    whole = sorted(
        item["url"].removeprefix(site.url) for item in items if "lastword" in item["text"]
    )
    assert whole == ["all", "mended", "unfinished"] and len(items) == 4
    assert bench.reasons() == {
        "/half": "compressed body cut short",
        "/part": "partial content (HTTP 206)",
    }


@pytest.mark.parametrize("fails_on_loss", [True, False])
def test_a_reset_does_not_pass_for_the_end_of_a_body(bench, fails_on_loss):
    def serve(connection):
        connection.recv(9999)
        connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n" + WHOLE[:600])
        threading.Event().wait(0.3)  # Or the reset might overtake the bytes.
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))

    site = bench.own(RawSite(serve))
    options = {"ROBOTSTXT_OBEY": False, "RETRY_TIMES": 0}
    worker = bench.start(site.url, DOWNLOAD_FAIL_ON_DATALOSS=fails_on_loss, **options)
    if fails_on_loss:
        worker.fails_with("connection lost")
    else:
        assert len(worker.succeeds().items) == 1
        warc = b"".join(gzip.decompress(f.read_bytes()) for f in bench.crawls.glob("*/*.warc.gz"))
        assert b"WARC-Truncated: disconnect" in warc


@pytest.mark.parametrize(("hint", "wasted"), [((), 2), (("Keep-Alive: timeout=0",), 0)])
def test_a_kept_alive_connection_that_the_server_closes_costs_no_try(bench, hint, wasted):
    def serve(connection):
        connection.recv(9999)
        connection.sendall(response(html("/1", "/2").body.encode(), *hint))
        if connection.recv(9999):
            dropped.append(1)

    site, dropped = bench.own(RawSite(serve)), []
    worker = bench.crawl(site.url, ROBOTSTXT_OBEY=False, RETRY_TIMES=0, **ONE_AT_A_TIME)
    assert len(worker.items) == 3 and len(dropped) == wasted


def test_the_archive_has_the_page_when_scrapys_cache_answers_for_it(bench):
    def serve(asked):
        if asked.headers["If-None-Match"]:
            return Answer(status=304, headers={"ETag": '"1"'})
        if asked.path == "/":
            return html("/a.zip", text="lastword", headers={"ETag": '"1"'})
        fresh = {"Content-Type": "application/zip", "Cache-Control": "max-age=999"}
        return Answer(b"zipped", headers=fresh) if asked.path == "/a.zip" else None

    site = bench.site(serve)
    cache = {"HTTPCACHE_POLICY": "scrapy.extensions.httpcache.RFC2616Policy"}
    cache |= {"HTTPCACHE_ENABLED": True, "HTTPCACHE_DIR": bench.folder / "cache"}
    bench.crawl(site.url, job="first", CRAWL_STORE=False, **cache)
    bench.crawl(site.url, job="second", types="application/zip", **cache)
    assert site.log[-2].headers["If-None-Match"]
    archived = dict(bench.archived())
    assert b"lastword" in archived[site.url] and archived[site.url + "a.zip"] == b"zipped"
    assert {line.status for line in bench.page_log()} == {200}


def test_robots_txt_is_read_again_once_the_password_is_right(bench):
    pages = web_of({"/": ["/private", "/open"]})
    pages["/robots.txt"] = text("User-agent: *\nDisallow: /private")
    right = "Basic " + base64.b64encode(b"me:right").decode()
    site = bench.site(
        lambda asked: (
            pages[asked.path] if asked.headers["Authorization"] == right else text("", status=401)
        )
    )
    bench.start(site.url.replace("//", "//me:wrong@")).fails_with("HTTP 401")
    assert len(site.times_of("/robots.txt")) == 1
    bench.crawl(site.url.replace("//", "//me:right@"))
    assert site.paths == ["/", "/", "/open"] and len(site.times_of("/robots.txt")) == 2


def test_a_domains_cookie_reaches_all_of_its_hosts_and_no_other(bench):
    def serve(asked):
        if asked.path == "/":
            return moved("/home", **{"Set-Cookie": "wide=1; Domain=shop.test; Path=/"})
        return html(*(f"http://127.0.0.1.{host}:{site.port}/far" for host in hosts))

    bench.make_tests_importable()
    site, hosts = bench.site(serve), ("b.shop.test", "c.b.shop.test", "other.test")
    bench.crawl(f"http://127.0.0.1.a.shop.test:{site.port}/", scope="any", **RESOLVER)
    far = [asked.headers for asked in site.log if asked.path == "/far"]
    sent = {
        each["Host"].partition(":")[0].removeprefix("127.0.0.1."): each["Cookie"] for each in far
    }
    assert sent == {"b.shop.test": "wide=1", "c.b.shop.test": "wide=1", "other.test": None}


def test_another_port_of_an_inner_address_is_out_of_scope_unless_the_seed_moves_there(bench):
    admin = bench.site(branching(1), "127.0.0.1")
    docs = bench.site({"/": html("/1", admin.url), "/1": html()}, "127.0.0.1")
    old = bench.site({"/": moved(docs.url, 301)}, "127.0.0.1")
    assert "scope (1)" in bench.crawl(old.url).log
    assert docs.paths == ["/", "/1"] and not admin.log


def test_the_bind_address_is_honoured(bench):
    site = bench.site(lambda asked: html() if note_peers() else None)

    def note_peers():
        return peers.update(each.getpeername()[0] for each in site.connections) or True

    peers = set()
    bench.crawl(site.url, DOWNLOAD_BIND_ADDRESS="127.0.0.77", ROBOTSTXT_OBEY=False)
    assert peers == {"127.0.0.77"}


@pytest.mark.parametrize(
    ("setting", "connects"),
    [
        ({"DOWNLOAD_TLS_MAX_VERSION": "TLSv1.2"}, True),
        ({"DOWNLOAD_TLS_MIN_VERSION": "TLSv1.3"}, False),
        ({"DOWNLOADER_CLIENT_TLS_CIPHERS": "AES256-SHA"}, False),
    ],
    ids=str,
)
def test_the_tls_settings_are_honoured(bench, setting, connects):
    tls = self_signed(bench.folder / "key.pem", "127.0.0.1")
    tls.maximum_version = ssl.TLSVersion.TLSv1_2
    site = bench.site(branching(1), tls=tls)
    bench.environment["SSL_CERT_FILE"] = str(bench.folder / "key.pem")
    worker = bench.start(site.url, ROBOTSTXT_OBEY=False, RETRY_TIMES=0, **setting)
    assert (worker.popen.wait() == 0) is connects and bool(site.paths) is connects
