import pytest
from scrapy.settings import Settings

from crawler.errors import CrawlError
from crawler.fetch.download_settings import read_download_settings


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("CONCURRENT_REQUESTS_PER_IP", 2),
        ("DOWNLOADER_CLIENTCONTEXTFACTORY", "my.Factory"),
        ("DOWNLOADER_CLIENT_TLS_METHOD", "TLSv1.2"),
        ("DOWNLOADER_CLIENT_TLS_CIPHERS", "no such"),
        ("DOWNLOAD_TLS_MIN_VERSION", "SSLv2"),
        ("DOWNLOAD_TLS_MAX_VERSION", "TLSv1.0"),
        ("DOWNLOAD_BIND_ADDRESS", "192.0.2.1"),
        ("DOWNLOAD_FAIL_ON_DATALOSS", "perhaps"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(name, value):
    with pytest.raises(CrawlError, match=name):
        read_download_settings(Settings({name: value}))


def test_a_setting_that_repeats_its_default_is_no_mistake():
    given = {"DOWNLOADER_CLIENT_TLS_METHOD": "TLS", "CONCURRENT_REQUESTS_PER_IP": 0}
    settings = read_download_settings(Settings(given | {"CONNECTION_KEEPALIVE_TIMEOUT": "1m"}))
    assert (settings.keep_alive_seconds, settings.fails_on_data_loss) == (60, True)
