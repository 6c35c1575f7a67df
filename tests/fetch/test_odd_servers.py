"""Servers and proxies that browsers and curl get on with."""

import os
import ssl
from types import SimpleNamespace

import pytest
from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.httpproxy import HttpProxyMiddleware
from scrapy.settings import Settings

from crawler.fetch.dns import CachingResolver
from crawler.fetch.download_settings import read_download_settings
from crawler.fetch.failures import TlsError
from crawler.fetch.handler import HttpHandler
from crawler.fetch.proxies import use_proxies_in_environment
from tests.support.resolver import PrefixResolver
from tests.support.servers import Answer, Site, html
from tests.support.tls import self_signed


@pytest.fixture
async def fetch(monkeypatch):
    """Serves one answer, and downloads it."""
    monkeypatch.setattr(CachingResolver, "of", lambda _: PrefixResolver())

    async def fetch(answer, tls=None):
        handler = HttpHandler(Crawler(Spider, {"DOWNLOAD_VERIFY_CERTIFICATES": True}))
        site = Site({"/": answer}, tls=tls)
        try:
            return await handler.download_request(Request(site.url))
        finally:
            await handler.close()
            site.stop()

    return fetch


@pytest.mark.parametrize(
    ("headers", "body"),
    [
        ("Transfer-Encoding: identity\r\nContent-Length: 3", "tea"),
        ("Transfer-Encoding: Identity", "tea"),
        ("Content-Length: 3\r\nTransfer-Encoding: 8bit", "tea"),
        ("Transfer-Encoding: chunked, identity", "3\r\ntea\r\n0\r\n\r\n"),
        ("Transfer-Encoding: chunked\r\nTransfer-Encoding: chunked", "3\r\ntea\r\n0\r\n\r\n"),
    ],
)
async def test_of_transfer_codings_only_chunked_counts(fetch, headers, body):
    sent = f"HTTP/1.1 200 OK\r\n{headers}\r\n\r\n{body}".encode()
    assert (await fetch(Answer(sent, hang_up=True))).body == b"tea"


async def test_old_cipher_suites_are_spoken_and_certificates_verified(fetch, tmp_path, monkeypatch):
    tls = self_signed(tmp_path / "key.pem", "127.0.0.1", with_rsa=True)
    tls.maximum_version = ssl.TLSVersion.TLSv1_2
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "key.pem"))
    for suite in ("AES128-GCM-SHA256", "AES256-SHA", "ECDHE-RSA-AES128-SHA"):
        tls.set_ciphers(suite)
        assert (await fetch(Answer("tea"), tls)).body == b"tea"
    monkeypatch.delenv("SSL_CERT_FILE")
    with pytest.raises(TlsError, match=r"self.signed"):
        await fetch(Answer("tea"), tls)


def test_a_server_that_knows_no_secure_renegotiation_is_not_turned_down():
    incoming = ssl.MemoryBIO()
    context = read_download_settings(Settings()).tls
    client = context.wrap_bio(incoming, ssl.MemoryBIO(), server_hostname="old.test")
    # A ServerHello of TLS 1.2 that picks AES128-SHA and has no extensions.
    incoming.write(bytes.fromhex("160303002a 02000026 0303" + "ab" * 32 + "00 002f 00"))
    with pytest.raises(ssl.SSLWantReadError):
        client.do_handshake()


@pytest.mark.parametrize(
    ("environment", "for_http", "for_https"),
    [
        ({"https_proxy": "gate.test:3128"}, None, "http://gate.test:3128"),
        ({"ALL_PROXY": "HTTP://gate.test:1/"}, "http://gate.test:1", "http://gate.test:1"),
        ({"all_proxy": "a.test:1", "http_proxy": "b.test:2"}, "http://b.test:2", "http://a.test:1"),
        ({"all_proxy": "gate.test:1", "no_proxy": "site.test"}, None, None),
    ],
)
def test_the_environments_proxies(monkeypatch, environment, for_http, for_https):
    monkeypatch.setattr(os, "environ", environment)
    middleware = HttpProxyMiddleware()
    use_proxies_in_environment(SimpleNamespace(get_downloader_middleware=lambda _: middleware))
    requests = [Request(f"{scheme}://site.test/") for scheme in ("http", "https")]
    for request in requests:
        middleware.process_request(request)
    assert [request.meta.get("proxy") for request in requests] == [for_http, for_https]


def test_a_crawl_goes_through_all_proxy_and_asks_for_no_language(bench):
    site = bench.site({"/": html()})
    proxy = bench.site({site.url: html(title="Through")})
    bench.environment["all_proxy"] = proxy.origin.replace("http://", "ann:hunter%32@")
    assert bench.crawl(site.url).items[0]["title"] == "Through"
    assert proxy.log[-1].headers["Proxy-Authorization"] == "Basic YW5uOmh1bnRlcjI="
    assert not any("Accept-Language" in asked.headers for asked in proxy.log)
    bench.environment["all_proxy"] = proxy.origin.replace("http://", "socks5://ann:hunter2@")
    refused = bench.start(site.url, job="socks").fails_with("socks5://", "no HTTP proxy")
    assert "hunter2" not in refused.log and not site.log
