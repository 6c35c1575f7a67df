"""Leaves a request to a worker that knows its callback, as in a rolling deploy.

The worker that cannot read it notes the name that it misses, and each worker that has such a name
says so every second. While one does, the request goes straight back to its queue. If none does, it
waits out of the queue for one to come, and then fails. Whoever comes with the name, however late,
queues it again. None of this uses the budget or a try.
"""

import logging
import time
from collections.abc import Callable, Sequence

from msgspec import Struct

from crawler.frontier.frontier import Frontier
from crawler.frontier.messages import Handover
from crawler.frontier.not_done import Failed, NotDone, Released
from crawler.redis_io.scripts import Script

logger = logging.getLogger(__name__)

# A worker that knows a name is there if it has said so within this time.
PRESENT_SECONDS = 3
# Long enough for any idle worker to claim what this one has put back.
STEP_ASIDE_SECONDS = 0.5


class UnknownNameView(Struct, frozen=True):
    name: str
    known_ago: float
    waited: float
    """Seconds since it was first missed or last known, whichever is later."""


class UnknownNamesScript(Script[list[UnknownNameView]], frozen=True):
    """Its key: the job's unknown names."""

    file = "frontier/lua/unknown_names.lua"

    missed: Sequence[str] = ()
    known: Sequence[str] = ()


class TakeOverScript(Script[int], frozen=True):
    file = "frontier/lua/take_over.lua"

    name: str
    reason: str


class Handovers:
    def __init__(self, frontier: Frontier, knows: Callable[[str], bool], patience: float) -> None:
        self._frontier, self._knows, self._patience = frontier, knows, patience
        self._missed: set[str] = set()
        self._aside_until = 0.0

    @property
    def steps_aside(self) -> bool:
        """Whether to claim nothing, since it would only get the same requests again."""
        return time.monotonic() < self._aside_until

    async def leave(self, name: str) -> NotDone:
        """How the lease ends of a request that needs `name`."""
        if self._knows(name):  # As something else, so the request would go round for ever.
            return Failed("damaged entry")
        if name not in self._missed:
            self._missed.add(name)
            logger.warning(
                "This worker has no %s. Requests that need it are left to one that has, and fail "
                "if none comes within %g s.",
                name,
                self._patience,
            )
        views = await self._ask(UnknownNamesScript(missed=[name]))
        view = next(each for each in views if each.name == name)
        ending: NotDone
        if view.known_ago < PRESENT_SECONDS:
            self._aside_until = time.monotonic() + STEP_ASIDE_SECONDS
            ending, seconds = Released(), 0.0
        elif view.waited < self._patience:
            ending, seconds = Released(), self._patience - view.waited
        else:
            ending, seconds = Failed(_reason_for(name)), 0.0
        ending.handover = Handover(name, seconds)
        return ending

    async def take_over(self) -> bool:
        """Queues what has been left for this worker. Returns whether there was any."""
        views, took = await self._ask(UnknownNamesScript()), False
        if not (known := [each.name for each in views if self._knows(each.name)]):
            return False
        for name in known:
            for partition in self._frontier.partitions:
                while await partition.run(TakeOverScript(name, _reason_for(name)), durably=True):
                    took = True
        await self._ask(UnknownNamesScript(known=known))
        return took

    async def _ask(self, script: UnknownNamesScript) -> list[UnknownNameView]:
        keys = [self._frontier.keys.shared("unknown_names")]
        return await self._frontier.connection.run(script, keys)


def _reason_for(name: str) -> str:
    return f"no worker has {name}"
