import collections
import dataclasses
import datetime
import decimal
import enum
import functools
import os
import random
import re
import threading
from zoneinfo import ZoneInfo

import msgpack
import pytest
import scrapy
from scrapy.http import Headers, JsonRequest
from scrapy.link import Link
from scrapy_playwright.page import PageMethod

from crawler.fetch.carried import DamagedEntry, UnknownName
from crawler.fetch.codec import NotSerialisable, decode_request, encode_request, knows
from crawler.request_types import register_type


class Shop(scrapy.Spider):
    name = "shop"

    def parse_product(self, response):
        raise NotImplementedError

    on_error = staticmethod(print)


class Product(scrapy.Item):
    name = scrapy.Field()


@dataclasses.dataclass(frozen=True)
class Price:
    amount: decimal.Decimal


class Colour(enum.Enum):
    RED = 1


Point = collections.namedtuple("Point", "x y")


class Money:
    def __init__(self, amount):
        self.amount = amount

    def __eq__(self, other):
        return self.amount == other.amount


class Unregistered:
    pass


class Waiting(scrapy.Request):
    def __init__(self, url, until=None, **options):
        super().__init__(url, **options)
        self.until = until


def scroll(page):
    raise NotImplementedError


register_type(Money, lambda money: money.amount, Money)
SPIDER = Shop()
LEAVES = [
    *(None, True, -1, 2**70, 0.1, "中\udc80", b"\xff", Colour.RED, Product(name=("a", 1))),
    *(Price(decimal.Decimal("1.10")), datetime.datetime(2020, 1, 2, tzinfo=datetime.UTC), {1, 2}),
    *(Money(decimal.Decimal(2)), Point(1, (2,)), scroll, SPIDER.parse_product, range(1, 9, 2)),
    *(collections.Counter("aab"), collections.OrderedDict(b=1), collections.deque([1], 3)),
    *(collections.defaultdict(list, a=[1]), re.compile("a", re.I), datetime.time(1, 2)),
    *(Headers({"A": ["1", "2"]}), Link("http://example.org/", "text", nofollow=True)),
]


def after_the_trip(**options):
    request = scrapy.Request("http://example.org/", **options)
    return decode_request(encode_request(request, SPIDER), SPIDER)


def test_each_value_keeps_its_type():
    copies = after_the_trip(meta={"all": LEAVES}).meta["all"]
    assert copies == LEAVES and list(map(type, copies)) == list(map(type, LEAVES))
    counts = after_the_trip(meta={"n": collections.defaultdict(int)}).meta["n"]
    assert counts["new"] == 0


@pytest.mark.parametrize("fold", [0, 1])
def test_a_time_keeps_its_zone(fold):
    at = datetime.datetime(2020, 10, 25, 2, 30, tzinfo=ZoneInfo("Europe/Paris"), fold=fold)
    assert repr(after_the_trip(meta={"at": at}).meta["at"]) == repr(at)


def test_a_subclass_keeps_the_attributes_that_it_does_not_list():
    copy = decode_request(encode_request(Waiting("http://example.org/", "#a"), SPIDER), SPIDER)
    assert (type(copy), vars(copy)) == (Waiting, {"until": "#a"})
    with pytest.raises(NotSerialisable, match=r"\['until'\] holds a lambda"):
        encode_request(Waiting("http://example.org/", lambda: True), SPIDER)


def test_calls_travel_without_being_made():
    method = PageMethod(scroll, (1, 2), timeout=5)
    method.result = threading.Lock()
    callback = functools.partial(SPIDER.parse_product, page=2)
    copy = after_the_trip(callback=callback, errback=scroll, meta={"methods": [method]})
    assert (copy.callback.func, copy.callback.keywords) == (SPIDER.parse_product, {"page": 2})
    assert copy.errback is scroll
    assert vars(copy.meta["methods"][0]) == vars(method) | {"result": None}


def random_value(rng, depth=3):
    if not depth or rng.random() < 0.3:
        return rng.choice(LEAVES)
    parts = [random_value(rng, depth - 1) for _ in range(rng.randrange(4))]
    return rng.choice([parts, tuple(parts), {(n, "k"): part for n, part in enumerate(parts)}])


@pytest.mark.parametrize("seed", range(30))
def test_a_request_comes_back_the_same(seed):
    rng = random.Random(seed)
    request = rng.choice([scrapy.Request, JsonRequest])(
        "http://example.org/a?b#c",
        callback=SPIDER.parse_product,
        errback=rng.choice([None, SPIDER.on_error]),
        method="POST",
        body=rng.randbytes(9),
        headers={"X-Twice": ["1", "2"]},
        cookies={"a": "b"},
        meta={"value": random_value(rng)},
        cb_kwargs={"value": random_value(rng)},
        priority=rng.randrange(-2, 3),
        dont_filter=rng.random() < 0.5,
    )
    copy = decode_request(encode_request(request, SPIDER), SPIDER)
    assert type(copy) is type(request)
    for name in request.attributes:
        assert getattr(copy, name) == getattr(request, name), name


def circular():
    value = []
    value.append(value)
    return value


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"meta": {"ok": 1, "guard": [threading.Lock()]}}, r"meta\['guard'\] holds a lock"),
        ({"cb_kwargs": {"loop": circular()}}, r"cb_kwargs\['loop'\] .* holds itself"),
        ({"callback": lambda response: None}, "its callback is a lambda"),
        ({"meta": {"run": os.makedirs}}, "makedirs, a function from outside"),
        ({"meta": {"own": Unregistered()}}, "holds a Unregistered"),
        ({"meta": {"kind": Product}}, "holds the class Product"),
    ],
)
def test_what_cannot_travel_is_named(options, named):
    with pytest.raises(NotSerialisable, match=named):
        encode_request(scrapy.Request("http://example.org/", **options), SPIDER)


@pytest.mark.parametrize(
    "fields",
    [
        {"callback": "renamed"},
        {"_class": "subprocess:Popen"},
        {"callback": msgpack.ExtType(1, msgpack.packb(["os:makedirs", None]))},
        {"callback": msgpack.ExtType(1, msgpack.packb([f"{__name__}:os.makedirs", None]))},
        {"meta": msgpack.ExtType(1, msgpack.packb(["subprocess:Popen", {"args": "true"}]))},
        {"meta": msgpack.ExtType(1, msgpack.packb(["not_imported:Thing", {}]))},
    ],
)
def test_an_entry_cannot_name_code_to_run(fields):
    with pytest.raises(DamagedEntry):
        decode_request(msgpack.packb({"url": "http://example.org/", **fields}), SPIDER)


def test_what_another_version_may_have_is_named():
    class Older(scrapy.Spider):
        name = "shop"

    request = scrapy.Request("http://example.org/", SPIDER.parse_product)
    with pytest.raises(UnknownName) as raised:
        decode_request(encode_request(request, SPIDER), Older())
    assert knows(raised.value.name, SPIDER) and not knows(raised.value.name, Older())
    assert knows(f"{__name__}:Money", SPIDER) and not knows(f"{__name__}:Unregistered", SPIDER)
    assert knows("scrapy.http.request.json_request:JsonRequest", SPIDER)
