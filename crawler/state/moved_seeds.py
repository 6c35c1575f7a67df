"""The seeds whose redirects have left what they stood for, for the summary."""

from collections.abc import Mapping

from crawler.frontier.frontier import Frontier

MOST_MOVES = 1000


async def note_moves(frontier: Frontier, targets: Mapping[str, str | None]) -> None:
    """Where each seed has got to. None for one that has come back."""
    command, key = frontier.connection.command, frontier.keys.shared("moved")
    room = MOST_MOVES - await command("HLEN", key)
    if back := [seed for seed, target in targets.items() if not target]:
        await command("HDEL", key, *back)
    if moved := [pair for pair in targets.items() if pair[1]][: max(room, 0)]:
        await command("HSET", key, *(href for pair in moved for href in pair))


async def moved_seeds(frontier: Frontier) -> dict[str, str]:
    targets: dict[str, str] = {}
    async for found in frontier.partitions[0].scan("job:moved"):
        targets |= {seed.decode(): target.decode() for seed, target in found.items()}
    return targets
