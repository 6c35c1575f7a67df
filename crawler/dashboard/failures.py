"""A job's failed URLs, a page at a time."""

from crawler.frontier import views
from crawler.frontier.frontier import Frontier, in_slices

ROWS = 100
# Only so many are looked up for a page, and sorted among themselves.
SORTED_TOGETHER = 10_000


async def some_failures(frontier: Frontier, reason: str, offset: int) -> tuple[int, dict[str, str]]:
    """How many have `reason` in theirs; and from `offset` on, some of those with their reasons."""
    first, total = offset - offset % SORTED_TOGETHER, 0
    wanted: list[bytes] = []
    async for keys in frontier.set_aside("failed", reason):
        wanted += keys[max(first - total, 0) : max(first + SORTED_TOGETHER - total, 0)]
        total += len(keys)
    failed = []
    for keys in in_slices(wanted):
        found = await views.look_up(frontier, keys)
        failed += [(view.href, view.reason or "") for view in found.values()]
    return total, dict(sorted(failed)[offset - first :][:ROWS])
