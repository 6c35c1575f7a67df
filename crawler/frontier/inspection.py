"""Reads a job's records one by one, to check its books. A crawl never does this."""

from collections.abc import AsyncIterator
from enum import IntEnum
from typing import NamedTuple

import msgpack

from crawler.frontier.frontier import Frontier


class Place(IntEnum):
    QUEUED = 1
    LATER = 2
    HELD = 3
    LEASED = 4
    DONE = 5
    FAILED = 6
    SKIPPED = 7


class Record(NamedTuple):
    """The first fields of what records.lua packs."""

    key: bytes
    place: Place
    number: int
    depth: int
    score: float
    history: float = 0.0


async def read_records(frontier: Frontier) -> AsyncIterator[Record]:
    """Whole only while no worker is running."""
    for partition in frontier.partitions:
        bits, split = await partition.command("HMGET", "state", "records_bits", "records_split")
        for bucket in range(2 ** int(bits or 0) + int(split or 0)):
            for key, packed in (await partition.command("HGETALL", f"records:{bucket}")).items():
                unpacker = msgpack.Unpacker()
                unpacker.feed(packed)
                place, *rest = list(unpacker)[:5]
                yield Record(key, Place(place), *rest)


async def total_cash(frontier: Frontier) -> float:
    """Under OPIC this is the number of seeds, once the outboxes are empty."""
    total = sum([max(record.score, 0) async for record in read_records(frontier)])
    for partition in frontier.partitions:
        total += float(await partition.command("HGET", "state", "virtual_cash") or 0)
    return total
