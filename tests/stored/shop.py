"""Somebody's own project, its settings and its spider in one file."""

import datetime
import decimal
from dataclasses import dataclass

import scrapy

SPIDER_MODULES = ["shop"]
ADDONS = {"crawler.addon.Crawlrank": 0}
TELNETCONSOLE_ENABLED = REMOTE_CONTROL_ENABLED = False


@dataclass
class Basket:
    goods: tuple
    price: decimal.Decimal
    day: datetime.date


class Shop(scrapy.Spider):
    name = "shop"

    async def start(self):
        yield scrapy.Request(self.site, dont_filter=True)

    def parse(self, response):
        basket = Basket(("tea", 2), decimal.Decimal("4.50"), datetime.date(2001, 2, 3))
        yield response.follow("/flaky", self.note, priority=9, cb_kwargs={"customer": "bob"})
        yield response.follow("/first", self.note, priority=8)
        yield response.follow("/last", self.note, priority=-5)
        yield response.follow("/forbidden", self.note, errback=self.note_failure)
        yield response.follow(
            "/order",
            self.confirm,
            method="POST",
            body="tea=2",
            headers={"X-Shop": "1"},
            cookies={"coupon": "c"},
            meta={"basket": basket},
            cb_kwargs={"customer": "ann"},
            priority=5,
        )

    def confirm(self, response, customer):
        yield {"url": response.url, "customer": customer, "basket": repr(response.meta["basket"])}
        for path in ("/first", "/last", "/receipt"):
            yield response.follow(path, self.note)

    def note(self, response, customer=None):
        yield {"url": response.url, "customer": customer}

    def note_failure(self, failure):
        yield {"url": failure.request.url, "failure": failure.type.__name__}
