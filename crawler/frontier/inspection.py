"""Reads a job's records one by one, to check its books. A crawl never does this."""

from collections.abc import AsyncIterator
from typing import NamedTuple

import msgpack

from crawler.frontier.frontier import Frontier
from crawler.frontier.messages import UrlState

# A record's group is stored in one number with its state: see records.lua.
_STATES = 16
_NUMBER_BYTES = 5


class UrlRecord(NamedTuple):
    """The first fields of what records.lua packs."""

    key: bytes
    state: UrlState
    number: int
    depth: int
    score: float
    history: float = 0.0


async def read_records(frontier: Frontier) -> AsyncIterator[UrlRecord]:
    """Whole only while no worker is running."""
    for partition in frontier.partitions:
        bits, split = await partition.command("HMGET", "state", "records_bits", "records_split")
        for bucket in range(2 ** int(bits or 0) + int(split or 0)):
            for key, packed in (await partition.command("HGETALL", f"records:{bucket}")).items():
                unpacker = msgpack.Unpacker(raw=True)
                unpacker.feed(packed)
                state, number, *rest = list(unpacker)[:5]
                if isinstance(number, bytes):  # With the id of its block.
                    number = int.from_bytes(number[:_NUMBER_BYTES], "big")
                yield UrlRecord(key, UrlState(state % _STATES), number, *rest)
