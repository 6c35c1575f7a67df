import pytest
from scrapy.settings import Settings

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
