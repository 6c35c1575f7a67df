"""Which of a job's files this worker's folder must hold, and how it differs from that."""

import asyncio
import contextlib
import socket
from dataclasses import dataclass
from pathlib import Path

from crawler.config.settings import Config
from crawler.frontier.frontier import Frontier
from crawler.state.ledger import NOWHERE, FileEntry, Ledger
from crawler.store.appender import is_being_written
from crawler.store.files import JobFiles
from crawler.store.integrity import all_sizes, own_files

# A worker signs in at least every two seconds.
HEARTBEAT_SECONDS = 3


def location_name(config: Config) -> str:
    if not (config.store or config.bucket):
        return NOWHERE
    if config.private_redis:
        return "private"  # It lies in CRAWL_DIR, and goes wherever that goes.
    machine = ""
    with contextlib.suppress(OSError):
        machine = Path("/etc/machine-id").read_text()[:8]
    return ascii(f"{socket.gethostname()} {machine} {config.crawl_dir.resolve()}")


@dataclass(frozen=True)
class Inventory:
    ledger: dict[str, FileEntry]
    ours: set[str]
    """The files of the ledger that this folder must hold."""
    short: set[str]
    """Those of them that have gone, or are shorter than they were."""
    unchecked: list[str]
    """The folder's finished files that are not as the ledger has them, the logs first."""

    @property
    def synced(self) -> dict[str, int]:
        return {name: entry.size for name, entry in self.ledger.items()}


async def take_inventory(frontier: Frontier, folder: Path | None, location: int) -> Inventory:
    """Reads no file. The ledger comes first, since files only grow."""
    ledger = await Ledger(frontier).files()
    here = await asyncio.to_thread(own_files, folder) if folder else {}
    # Another location's file shows that this folder was moved or copied from there.
    entries = (ledger[name] for name in here.keys() & ledger.keys())
    keepers = {location, *(each.keeper for each in entries if each.keeper == each.writer)}
    ours = {name for name, entry in ledger.items() if entry.keeper in keepers}
    short = {name for name in ours if here.get(name, 0) < ledger[name].size}
    if short and folder:
        sizes = await asyncio.to_thread(all_sizes, JobFiles(folder))
        short = {name for name in short if sizes.get(name, 0) < ledger[name].size}
    for keeper in {ledger[name].keeper for name in short} - {location}:
        theirs = {name for name in ours if ledger[name].keeper == keeper}
        if await _has_living_writer(frontier, theirs):  # So the original is still there.
            ours, short = ours - theirs, short - theirs
    unchecked = [
        name
        for name, size in here.items()
        if (name not in ledger or (name in ours and size != ledger[name].size))
        and not (folder and is_being_written(folder / name))
    ]
    return Inventory(ledger, ours, short, unchecked)


async def _has_living_writer(frontier: Frontier, names: set[str]) -> bool:
    """A killed worker stays on the roster for a while, but signs in no more."""

    async def has_signed_in_within(seconds: float) -> bool:
        members = await frontier.roster.members()
        workers = [each["worker"] for each in members if each["seconds_ago"] < seconds]
        return any(f"-{worker}" in name for worker in workers for name in names)

    if not await has_signed_in_within(frontier.lease_seconds):
        return False
    await asyncio.sleep(HEARTBEAT_SECONDS)
    return await has_signed_in_within(HEARTBEAT_SECONDS)
