"""Carries links from the partition that found them to the partition of their host."""

from collections import defaultdict
from collections.abc import Sequence

from crawler.frontier.partition import Partition

LETTERS_AT_A_TIME = 128
BYTES_PER_SCRIPT = 200_000


async def deliver(partitions: Sequence[Partition]) -> None:
    """Any worker may do this at any time, and die at any step: see deliver.lua."""
    for sender in partitions:
        if not sender.status.outbox:
            continue
        letters: list[bytes] = await sender.command("LRANGE", "outbox", 0, LETTERS_AT_A_TIME - 1)
        # An envelope is six bytes of serial number, then the receiving partition.
        by_receiver = defaultdict(list)
        for letter in letters:
            by_receiver[letter[6]].append(letter)
        for receiver, batch in by_receiver.items():
            size = max(len(batch) * BYTES_PER_SCRIPT // sum(map(len, batch)), 1)
            for start in range(0, len(batch), size):
                some = batch[start : start + size]
                await partitions[receiver].run("deliver", sender=sender.number, letters=some)
        await sender.run("clear_outbox", through=int.from_bytes(letters[-1][:6]) if letters else 0)
