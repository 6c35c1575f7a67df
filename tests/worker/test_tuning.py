from unittest.mock import Mock

import pytest
from scrapy import Request
from scrapy.downloadermiddlewares.stats import DownloaderStats
from scrapy.http import Response
from scrapy.settings import Settings
from scrapy.statscollectors import StatsCollector

from crawler.fetch.stats import QuickDownloaderStats
from crawler.spiders import tuning
from crawler.spiders.tuning import without_unused

PROXY, PASSWORD = "HttpProxyMiddleware", "HttpAuthMiddleware"


@pytest.mark.parametrize(
    ("settings", "proxy", "is_subclass", "kept"),
    [
        ({"ADDONS": {"crawler.addon.Crawlrank": 0}}, None, False, set()),
        ({"HTTPAUTH_USER": "ann"}, None, False, {PASSWORD}),
        ({}, "http://127.0.0.1:9", False, {PROXY}),
        ({}, None, True, {PROXY, PASSWORD}),
        ({"DOWNLOADER_MIDDLEWARES": '{"shop.Rotate": 1}'}, None, False, {PROXY, PASSWORD}),
        ({"ADDONS": {"shop.Proxies": 1}}, None, False, {PROXY, PASSWORD}),
    ],
)
def test_a_middleware_is_left_out_only_if_nothing_can_give_it_work(
    monkeypatch, settings, proxy, is_subclass, kept
):
    monkeypatch.setattr("os.environ", {"all_proxy": proxy} if proxy else {})
    paths = without_unused(Settings(settings), is_subclass)["DOWNLOADER_MIDDLEWARES_BASE"]
    assert {path.rpartition(".")[2] for path in paths} & {PROXY, PASSWORD} == kept


def test_the_quick_stats_are_scrapys():
    request = Request("http://a.test/b?c=d", method="POST", headers={"A": ["b", "cd"]}, body=b"ef")
    response = Response(request.url, status=404, headers={"Server": "x", "B": "cd"}, body=b"no")
    counted = []
    for kind in (DownloaderStats, QuickDownloaderStats):
        middleware = kind(stats := StatsCollector(Mock(settings=Settings())))
        middleware.process_request(request)
        assert middleware.process_response(request, response) is response
        counted.append(stats.get_stats())
    assert counted[0] == counted[1]


@pytest.mark.parametrize(("proxy", "is_bare"), [("", True), ("https://127.0.0.1:9", False)])
def test_aiohttp_keeps_the_certificates_that_a_proxy_needs(monkeypatch, proxy, is_bare):
    environment = {"SSL_CERT_FILE": "ours.pem", "http_proxy": proxy}
    monkeypatch.setattr("os.environ", environment)
    monkeypatch.setattr(tuning, "import_module", importing := Mock())
    tuning.import_aiohttp_alone(Settings())
    assert importing.called is is_bare and environment["SSL_CERT_FILE"] == "ours.pem"
