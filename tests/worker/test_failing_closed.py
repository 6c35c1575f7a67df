"""Only an explicit acknowledgement makes a URL done."""

import asyncio
import errno
from types import SimpleNamespace
from unittest.mock import AsyncMock, Mock

import pytest
from scrapy import Request, signals
from scrapy.exceptions import CloseSpider
from scrapy.http import Response
from scrapy.settings import Settings
from scrapy.signalmanager import SignalManager
from twisted.python.failure import Failure

from crawler.errors import CrawlError
from crawler.frontier.messages import Task
from crawler.frontier.not_done import Released
from crawler.pipelines import Batches
from crawler.web.urls import parse_url
from crawler.worker.output import Output
from crawler.worker.worker import Worker
from tests.support.steps import SITE, context_of


class ScriptedEngine:
    """Its spider yields or raises `output`; each item is the signal that its pipelines send."""

    def __init__(self, output, at_a_time):
        self.output, self.obey, self.report_spider_error = output, Mock(), Mock()
        settings = Settings({"CONCURRENT_ITEMS": at_a_time})
        self.crawler = SimpleNamespace(signals=SignalManager(self), settings=settings, stats=Mock())

    async def call_spider(self, result, request):
        async def output():
            for each in self.output:
                if isinstance(each, BaseException):
                    raise each
                yield each

        return output()

    async def process_item(self, item, result):
        await asyncio.sleep(0)
        if name := item.get("signal"):
            failure = Failure(item.get("error", ValueError()))
            self.crawler.signals.send_catch_log(
                getattr(signals, name), item=item, response=result, failure=failure
            )

    def schedule(self, request):
        assert self.under_test.take(request)

    async def emit(self):
        def to_url(request):
            return parse_url(request.url), {"GET": None}[request.method]

        self.under_test = Output(self.crawler, self, None)
        return await self.under_test.emit(Response(SITE), Request(SITE), to_url)


SCRAPED, DROPPED = {"signal": "item_scraped"}, {"signal": "item_dropped"}


@pytest.mark.parametrize("at_a_time", [1, 2])
@pytest.mark.parametrize(
    ("output", "reason"),
    [
        ([SCRAPED, DROPPED, None, SCRAPED], None),
        ([SCRAPED, {}], "an item was not acknowledged"),
        ([{"signal": "item_error"}, SCRAPED], "pipeline raised ValueError"),
        ([asyncio.CancelledError()], "callback or pipeline raised CancelledError"),
        ([SCRAPED, KeyError()], "callback raised KeyError"),
        ([Request(SITE, method="PUT")], "yielded a request that cannot be queued (KeyError)"),
    ],
)
async def test_an_output_fails_unless_all_of_it_is_acknowledged(output, reason, at_a_time):
    emitted = await ScriptedEngine([Request(SITE), *output], at_a_time).emit()
    assert (emitted.failure and emitted.failure.reason) == reason
    assert len(emitted.requests) == 1


async def test_closing_the_spider_releases_the_page_and_a_full_disk_stops_the_worker():
    engine = ScriptedEngine([{"signal": "item_error"}, CloseSpider("banned")], 1)
    assert isinstance((await engine.emit()).failure, Released) and engine.obey.called
    full = {"signal": "item_error", "error": OSError(errno.ENOSPC, "No space left on device")}
    with pytest.raises(CrawlError, match="No space"):
        await ScriptedEngine([full], 1).emit()


@pytest.mark.parametrize("ending", ["returns", "raises", "is abandoned", "is never started"])
async def test_a_worker_releases_a_url_whose_task_returns_no_outcome(connection, ending):
    context = await context_of(connection)
    context.engine, context.network, context.crawler = Mock(), Mock(), Mock()
    driver, shutdown = context.driver, Mock(has_begun=False)
    await driver.seed(0, 1)
    await driver.frontier.commit([driver.done(*await driver.claim())])

    async def process(slot):
        assert slot.lease.task is Task.FETCH
        await asyncio.sleep(600 if ending == "is abandoned" else 0)
        if ending == "raises":
            raise KeyError
        return driver.done(slot.lease)

    context.output = SimpleNamespace(batches=Batches(), tasks_with_items=())
    context.dropped = Mock()
    processor = SimpleNamespace(context=context, capacity=1, process=process, add_seeds=AsyncMock())
    worker = Worker(processor, Mock(is_asked_for=lambda lease: False), shutdown)
    shutdown.has_begun = ending == "is never started"
    await worker.claim()
    assert driver.frontier.counts.processing == 1
    if ending == "is abandoned":
        worker.abandon()
    while not worker.is_idle:
        await worker.wait(claiming=False)
        await worker.commit()
    counts = driver.frontier.counts
    assert (counts.done, counts.waiting) == ((2, 0) if ending == "returns" else (1, 1))
    assert shutdown.fail.called == (ending == "raises")
    assert context.engine.hold_open.call_count == context.engine.let_close.call_count
