"""A library that lacks a private name that we use is refused before anything is fetched."""

import pytest
import scrapy

from tests.support.bench import BIN
from tests.support.servers import branching

# Each is a settings module that first makes the library what a later version might be.
CHANGES = {
    "Scrapy": "from scrapy.core.scraper import Scraper\ndel Scraper.start_itemproc_async",
    "aiohttp": "import aiohttp.connector\naiohttp.connector.ResponseHandler = object",
}


@pytest.mark.parametrize("library", CHANGES)
def test_a_library_that_has_changed_is_named(bench, library):
    (bench.folder / "later.py").write_text(f"{CHANGES[library]}\nfrom crawler.settings import *")
    (bench.folder / "scrapy.cfg").write_text("[settings]\ndefault = later\n")
    site = bench.site(branching(1))
    worker = bench.start(site.url, command=(BIN / "scrapy", "crawl", "generic"))
    worker.fails_with(f"does not work with {library}")
    assert not site.log and not bench.redis.client.keys()


def test_the_commands_under_test_run_on_the_tests_own_scrapy(bench):
    """Or the run on the oldest Scrapy would prove nothing."""
    bench.make_tests_importable()
    assert scrapy.__version__ in bench.run(BIN / "scrapy", "version").succeeds().log
