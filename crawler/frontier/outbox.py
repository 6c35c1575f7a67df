"""Carries links from the partition that found them to the partition of their host.

Any worker may do this at any time, and die at any step: see deliver.lua. A message is sent only
once the sender's replicas have it, and forgotten only once the receiver's have. So a failover on
either side neither loses its links nor counts them twice.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from crawler.frontier.partition import Partition, ScriptWithStatus, together

MESSAGES_AT_A_TIME = 256
BYTES_PER_SCRIPT = 200_000


class OutboxMessage(NamedTuple):
    sender: int
    envelope: bytes
    """Six bytes of serial number, the receiver, then the links."""

    @property
    def serial(self) -> int:
        return int.from_bytes(self.envelope[:6])

    @property
    def receiver(self) -> int:
        return self.envelope[6]


class DeliverScript(ScriptWithStatus[None], frozen=True):
    file = "frontier/lua/deliver.lua"

    messages: Sequence[OutboxMessage]


class ClearOutboxScript(ScriptWithStatus[None], frozen=True):
    file = "frontier/lua/clear_outbox.lua"

    through: int
    """The serial number of the last message that has been delivered."""


async def deliver(senders: Sequence[Partition], partitions: Sequence[Partition]) -> None:
    connection = partitions[0].connection
    epoch = connection.epoch
    outboxes = await together(map(_read_outbox, senders))
    by_receiver: dict[int, list[OutboxMessage]] = defaultdict(list)
    for messages in outboxes:
        for message in messages:
            by_receiver[message.receiver].append(message)
    await together(_hand_over(partitions[to], own, epoch) for to, own in by_receiver.items())
    if connection.epoch == epoch:
        await together(
            sender.run(ClearOutboxScript(through=own[-1].serial if own else 0))
            for sender, own in zip(senders, outboxes, strict=True)
        )


async def _read_outbox(sender: Partition) -> list[OutboxMessage]:
    envelopes = await sender.command("LRANGE", "outbox", 0, MESSAGES_AT_A_TIME - 1, durably=True)
    return [OutboxMessage(sender.number, envelope) for envelope in envelopes]


async def _hand_over(receiver: Partition, messages: list[OutboxMessage], epoch: int) -> None:
    all_bytes = sum(len(each.envelope) for each in messages)
    size = max(len(messages) * BYTES_PER_SCRIPT // all_bytes, 1)
    for start in range(0, len(messages), size):
        if receiver.connection.epoch == epoch:
            await receiver.run(DeliverScript(messages[start : start + size]), durably=True)
