"""Shares `max_pages` among the partitions, in portions, so that it is exact for the whole job."""

from collections.abc import Collection, Sequence

from msgspec import Struct

from crawler.frontier.partition import Partition, ScriptWithStatus
from crawler.redis_io.scripts import Script


class BudgetAccount(Struct, frozen=True):
    """One partition's, as its last status had it."""

    used: int
    released: int
    wants_more: bool


class GrantScript(Script[list[int]], frozen=True):
    """Its key: the job's ledger."""

    file = "frontier/lua/grant.lua"

    max_pages: int
    accounts: Sequence[BudgetAccount]


class AllowScript(ScriptWithStatus[None], frozen=True):
    file = "frontier/lua/allow.lua"

    granted: int = 0
    releases_unused: bool = False


async def share_budget(
    ledger: str, partitions: Sequence[Partition], lanes: Collection[str]
) -> bool:
    """Feed those that have work in `lanes` and have run out. Returns whether any got more."""
    max_pages = partitions[0].status.max_pages
    if max_pages is None or sum(each.status.budget_used for each in partitions) >= max_pages:
        return False
    hungry = [p for p in partitions if p.status.has_work_in(lanes) and p.status.budget_left <= 0]
    if not hungry:
        return False
    if not await _grant(ledger, partitions, hungry, max_pages):
        for each in partitions:
            if not each.status.has_work_in(lanes):
                await each.run(AllowScript(releases_unused=True), durably=True)
        await _grant(ledger, partitions, hungry, max_pages)
    return any(each.status.budget_left > 0 for each in hungry)


async def _grant(
    ledger: str, partitions: Sequence[Partition], hungry: Sequence[Partition], max_pages: int
) -> bool:
    accounts = [
        BudgetAccount(each.status.budget_used, each.status.budget_released, each in hungry)
        for each in partitions
    ]
    connection = partitions[0].connection
    totals = await connection.run(GrantScript(max_pages, accounts), [ledger], durably=True)
    for each, total in zip(partitions, totals, strict=True):
        if total > each.status.budget_granted:
            await each.run(AllowScript(granted=total))
    return all(each.status.budget_left > 0 for each in hungry)
