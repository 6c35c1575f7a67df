"""Renews a worker's leases from a thread, so that a slow callback or pipeline costs it none."""

import asyncio
import contextlib
import threading
import time
from collections.abc import Callable, Sequence

from crawler.errors import CrawlError
from crawler.frontier.frontier import Frontier
from crawler.frontier.messages import Lease
from crawler.redis_io.connection import Connection

# A worker whose event loop has stood still for this long is as good as dead.
STUCK_SECONDS = 300


class Heartbeat:
    def __init__(
        self,
        frontier: Frontier,
        renewing: Callable[[], contextlib.AbstractContextManager[Sequence[Lease]]],
        loading: str | None,
    ) -> None:
        self.loading = loading
        self.workers = 1
        self._frontier = frontier
        self._renewing = renewing
        self._main_loop = asyncio.get_running_loop()
        self._main_loop_ran_at = time.monotonic()
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, name="heartbeat", daemon=True)
        self._thread.start()

    async def stop(self) -> None:
        self._stopped.set()
        await asyncio.to_thread(self._thread.join, 1)

    def _run(self) -> None:
        # Outages are the main loop's to report and to wait out; this just tries again.
        connection = Connection(self._frontier.connection.address, outage_seconds=0, quiet=True)
        own = Frontier(connection, self._frontier.job, self._frontier.lease_seconds)
        own.roster.label = self._frontier.roster.label
        with asyncio.Runner() as runner:
            while not self._stopped.wait(min(own.lease_seconds / 4, 2)):
                with contextlib.suppress(CrawlError, RuntimeError):
                    self._main_loop.call_soon_threadsafe(self._note_main_loop)
                    if time.monotonic() - self._main_loop_ran_at < STUCK_SECONDS:
                        runner.run(self._beat(own))
            runner.run(connection.close())

    def _note_main_loop(self) -> None:
        self._main_loop_ran_at = time.monotonic()

    async def _beat(self, own: Frontier) -> None:
        # One partition's server may be away.
        with contextlib.suppress(CrawlError), self._renewing() as leases:
            await own.renew(leases)
        presence = await own.roster.sign_in(self._frontier.worker, own.lease_seconds, self.loading)
        self.workers = presence.workers
        if self._frontier.job.affinity:
            labels = await own.roster.labels()
            self._main_loop.call_soon_threadsafe(self._frontier.claimer.divide_among, labels)
