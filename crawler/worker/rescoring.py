"""Re-scores the frontier from the link graph, beside a worker's rounds."""

import asyncio

from crawler.frontier.frontier import Frontier
from crawler.state.refresh import Refresher
from crawler.strategies import GraphStrategy, Strategy
from crawler.worker.shutdown import Shutdown


class Rescoring:
    """Does nothing for a strategy that does not go by the graph."""

    def __init__(
        self,
        frontier: Frontier,
        strategy: Strategy,
        concurrency: int,
        shutdown: Shutdown,
    ) -> None:
        self._strategy = strategy if isinstance(strategy, GraphStrategy) else None
        self._refresher = Refresher(frontier, self._strategy) if self._strategy else None
        self.holds_up_claims = bool(self._refresher) and concurrency == 1
        """So that the order can be reproduced."""
        self._shutdown = shutdown
        self._task: asyncio.Task[None] | None = None

    async def catch_up(self) -> None:
        if self._refresher:
            await self._refresher.catch_up()

    async def start_if_due(self) -> None:
        if not self._refresher or not self._refresher.seems_due:
            return
        if not self._task or self._task.done():
            self._task = asyncio.create_task(self._refresh(self._refresher))
        if self.holds_up_claims:
            await asyncio.shield(self._task)

    def cancel(self) -> None:
        if self._task:
            self._task.cancel()

    def findings(self) -> dict[str, str]:
        return self._strategy.findings() if self._strategy else {}

    async def _refresh(self, refresher: Refresher) -> None:
        try:
            if not await refresher.refresh() and refresher.seems_due:
                await asyncio.sleep(0.05)  # Another worker is at it.
        except Exception as error:
            self._shutdown.fail(error)
