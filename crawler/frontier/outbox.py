"""Carries links from the partition that found them to the partition of their host.

Any worker may do this at any time, and die at any step: see deliver.lua. A letter is sent only once
the sender's replicas have it, and forgotten only once the receiver's have. So a failover on either
side neither loses its links nor pays them twice.
"""

from collections import defaultdict
from collections.abc import Sequence

from crawler.frontier.partition import Partition, together

LETTERS_AT_A_TIME = 256
BYTES_PER_SCRIPT = 200_000

Letter = tuple[int, bytes]
"""Its sender, and its envelope: six bytes of serial number, the receiver, then the links."""


async def deliver(senders: Sequence[Partition], partitions: Sequence[Partition]) -> None:
    connection = partitions[0].connection
    epoch = connection.epoch
    outboxes: list[list[bytes]] = await together(
        each.command("LRANGE", "outbox", 0, LETTERS_AT_A_TIME - 1, durably=True) for each in senders
    )
    by_receiver: dict[int, list[Letter]] = defaultdict(list)
    for sender, envelopes in zip(senders, outboxes, strict=True):
        for envelope in envelopes:
            by_receiver[envelope[6]].append((sender.number, envelope))
    await together(_hand_over(partitions[to], own, epoch) for to, own in by_receiver.items())
    if connection.epoch == epoch:
        await together(
            sender.run("clear_outbox", through=int.from_bytes(own[-1][:6]) if own else 0)
            for sender, own in zip(senders, outboxes, strict=True)
        )


async def _hand_over(receiver: Partition, letters: list[Letter], epoch: int) -> None:
    size = max(len(letters) * BYTES_PER_SCRIPT // sum(len(each[1]) for each in letters), 1)
    for start in range(0, len(letters), size):
        if receiver.connection.epoch == epoch:
            await receiver.run("deliver", durably=True, letters=letters[start : start + size])
