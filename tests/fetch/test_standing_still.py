"""A host's delay holds although the worker stands still at the worst moment."""

import time
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from aiohttp.http_writer import StreamWriter
from scrapy import Request, Spider
from scrapy.crawler import Crawler

from crawler.fetch.dns import CachingResolver
from crawler.fetch.exchange import Aborted, Exchange
from crawler.fetch.handler import HttpHandler
from crawler.fetch.slot import TRAVEL_SECONDS, HostSlot, OutputHistory
from crawler.pipelines import Batches
from crawler.redis_io.connection import RedisAway
from crawler.worker.worker import Worker
from tests.support.resolver import PrefixResolver
from tests.support.servers import Site, html
from tests.support.steps import context_of


@pytest.fixture
async def under_lease(monkeypatch):
    monkeypatch.setattr(CachingResolver, "of", lambda _: PrefixResolver())
    handler, site = HttpHandler(Crawler(Spider)), Site({"/": html()})
    slot = HostSlot(SimpleNamespace(delay=1), float("inf"), Mock(), OutputHistory())

    async def download(**options):
        Exchange(request := Request(site.url, **options), slot)
        await handler.download_request(request)
        slot.note_answer()

    yield SimpleNamespace(download=download, site=site, slot=slot)
    await handler.close()
    site.stop()


@pytest.mark.parametrize("options", [{}, {"method": "POST", "body": "a"}])
async def test_the_delay_counts_from_the_write(under_lease, monkeypatch, options):
    def late(write):
        return lambda *arguments: (time.sleep(1.5 * TRAVEL_SECONDS), write(*arguments))

    for name in ("_write", "_writelines"):
        monkeypatch.setattr(StreamWriter, name, late(getattr(StreamWriter, name)))
    await under_lease.download(**options)
    assert under_lease.slot.next_request_at >= under_lease.site.log[0].arrived + 1


async def test_nothing_is_sent_if_the_lease_ran_out_while_connecting(under_lease, monkeypatch):
    look_up = PrefixResolver.addresses

    async def paused(*arguments):
        under_lease.slot.start_by = 0
        return await look_up(*arguments)

    monkeypatch.setattr(PrefixResolver, "addresses", paused)
    with pytest.raises(Aborted):
        await under_lease.download()
    assert under_lease.site.log == []


async def test_a_renewal_that_fails_gives_no_more_time_to_send(connection):
    context, shutdown = await context_of(connection), Mock(has_begun=True)
    context.output = SimpleNamespace(batches=Batches())
    context.dropped = Mock()
    await context.driver.seed(0)
    worker = Worker(SimpleNamespace(context=context, capacity=1), Mock(), shutdown)
    await worker.claim()
    [slot] = worker._held
    before = slot.start_by
    with pytest.raises(RedisAway), worker.renewing():
        raise RedisAway
    assert slot.start_by == before
    with worker.renewing() as leases:
        assert leases == [slot.lease]
    assert slot.start_by > before
