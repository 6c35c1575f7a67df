"""The worker's side of a crawl from Python: it sends each page, and waits for the receipt."""

import asyncio
import contextlib
import os
import socket
from collections import deque
from typing import Self

import msgspec
from itemadapter import ItemAdapter
from scrapy import signals
from scrapy.crawler import Crawler

from crawler.api.messages import ENDPOINT, Joined, packed
from crawler.api.source import Held
from crawler.pages.document import Document
from crawler.scheduling.scheduler import Scheduler
from crawler.web.robots import product_token
from crawler.worker.recipient import Recipient

SOCKET = "CRAWL_CALLERS_SOCKET"


class Handover(Recipient):
    """A page waits here under its lease, so a slow caller leaves the worker no room to claim.

    When the caller hangs up or dies, the worker stops at once, and what waits is released.
    """

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._line = socket.socket(fileno=os.dup(crawler.settings.getint(SOCKET)))
        self._receipts: deque[asyncio.Future[None]] = deque()
        self._turn = asyncio.Lock()
        self._has_introduced = False
        self._scheduler: Scheduler | None = None
        self._stopping: asyncio.Task[None] | None = None
        crawler.signals.connect(self._open, signals.engine_started)
        crawler.signals.connect(self._close, signals.spider_closed)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    @property
    def has_finished(self) -> bool:
        return bool(self._scheduler and self._scheduler.run and self._scheduler.run.ending)

    async def hand_over(self, item: object, document: Document, opt_outs: set[str]) -> None:
        assert self._scheduler and self._scheduler.run
        context = self._scheduler.run.context
        job = context.frontier.job
        fields = item if type(item) is dict else ItemAdapter(item).asdict()
        agent = product_token(context.config.robots_agent)
        about = job.name, document.url.href, agent, job.identity.main
        page = Held(*about, document.content_type, document.body, fields, opt_outs)
        receipt = asyncio.get_running_loop().create_future()
        async with self._turn:
            data = self._introduction() + packed(page)
            self._receipts.append(receipt)
            with contextlib.suppress(ConnectionError):  # `_listen` stops the worker.
                await asyncio.get_running_loop().sock_sendall(self._line, data)
        await receipt

    def _open(self) -> None:
        scheduler = self._crawler.engine.scheduler
        assert isinstance(scheduler, Scheduler)
        self._scheduler = scheduler
        self._line.setblocking(False)
        asyncio.get_running_loop().add_reader(self._line.fileno(), self._listen, scheduler)

    def _listen(self, scheduler: Scheduler) -> None:
        try:
            receipts = self._line.recv(4096)
        except BlockingIOError:
            return
        except ConnectionError:
            receipts = b""
        for _ in receipts:
            if not (receipt := self._receipts.popleft()).cancelled():
                receipt.set_result(None)
        if not receipts:
            asyncio.get_running_loop().remove_reader(self._line.fileno())
            self._stopping = asyncio.create_task(scheduler.stop_at_once())

    def _close(self) -> None:
        """A receipt that cannot be sent tells the caller that the unread pages have gone back."""
        asyncio.get_running_loop().remove_reader(self._line.fileno())
        with contextlib.suppress(OSError):
            self._line.sendall(self._introduction())
            self._line.shutdown(socket.SHUT_RDWR)

    def _introduction(self) -> bytes:
        run = self._scheduler and self._scheduler.run
        if self._has_introduced or not run:
            return b""
        self._has_introduced = True
        job, done = run.context.frontier.job, run.context.frontier.counts.done
        folder = run.context.config.crawl_dir.absolute() / job.name
        rules, endpoint = msgspec.to_builtins(job.extraction), os.environ.get(ENDPOINT)
        return packed(Joined(job.name, job.id, folder, run.had_ended, done, rules, endpoint))
