import dataclasses
import datetime
import decimal
import enum
import random
import threading

import msgpack
import pytest
import scrapy
from scrapy.http import JsonRequest

from crawler.fetch.codec import DamagedEntry, NotSerialisable, decode_request, encode_request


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


SPIDER = Shop()
LEAVES = [
    *(None, True, -1, 2**70, 0.1, "中\udc80", b"\xff", Colour.RED, Product(name=("a", 1))),
    *(Price(decimal.Decimal("1.10")), datetime.datetime(2020, 1, 2, tzinfo=datetime.UTC), {1, 2}),
]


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
        ({"callback": lambda response: None}, "callback <lambda> is not a method"),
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
        {"meta": msgpack.ExtType(1, msgpack.packb(["subprocess:Popen", {"args": "true"}]))},
        {"meta": msgpack.ExtType(1, msgpack.packb(["not_imported:Thing", {}]))},
    ],
)
def test_an_entry_cannot_name_code_to_run(fields):
    with pytest.raises(DamagedEntry):
        decode_request(msgpack.packb({"url": "http://example.org/", **fields}), SPIDER)
