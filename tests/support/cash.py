"""Checks the books of a job under OPIC."""

from crawler.frontier.inspection import read_records


async def total_cash(frontier):
    """The number of seeds, once the outboxes are empty."""
    total = sum([max(record.score, 0) async for record in read_records(frontier)])
    for partition in frontier.partitions:
        total += float(await partition.command("HGET", "state", "virtual_cash") or 0)
    return total
