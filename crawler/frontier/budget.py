"""Shares `max_pages` among the partitions, in portions, so that it is exact for the whole job."""

from collections.abc import Callable, Sequence

from crawler.frontier.partition import Partition


async def share_budget(
    ledger: str, partitions: Sequence[Partition], has_work: Callable[[Partition], bool]
) -> bool:
    """Feed the partitions that have work for us and have run out. Returns whether any got more."""
    max_pages = partitions[0].status.max_pages
    if max_pages is None or sum(each.status.paid for each in partitions) >= max_pages:
        return False
    hungry = [p for p in partitions if has_work(p) and p.status.allowance <= 0]
    if not hungry:
        return False
    if not await _grant(ledger, partitions, hungry, max_pages):
        for each in partitions:
            if not has_work(each):
                await each.run("allow", granted=0, give_back=True, durably=True)
        await _grant(ledger, partitions, hungry, max_pages)
    return any(each.status.allowance > 0 for each in hungry)


async def _grant(
    ledger: str, partitions: Sequence[Partition], hungry: Sequence[Partition], max_pages: int
) -> bool:
    accounts = [
        {"returned": each.status.returned, "paid": each.status.paid, "wants": each in hungry}
        for each in partitions
    ]
    run = partitions[0].connection.run
    totals = await run("grant", [ledger], durably=True, max_pages=max_pages, accounts=accounts)
    for each, total in zip(partitions, totals, strict=True):
        if total > each.status.granted:
            await each.run("allow", granted=total)
    return all(each.status.allowance > 0 for each in hungry)
