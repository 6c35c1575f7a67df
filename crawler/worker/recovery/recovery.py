"""What a worker does before its first claim, so that done means stored and stored means done."""

import asyncio
import contextlib
from collections.abc import Mapping
from pathlib import Path, PurePath

from msgspec.structs import replace

from crawler.config import values
from crawler.frontier.jobs import Jobs
from crawler.state.ledger import NOWHERE, FileEntry, Ledger
from crawler.state.losses import Losses
from crawler.store.appender import StorageError, is_being_written
from crawler.store.files import LOG_SUFFIX, JobFiles
from crawler.store.folder import job_id_of, read_marker
from crawler.store.integrity import Holdings, all_sizes, mended_name, own_files
from crawler.store.storage import whereabouts
from crawler.store.syncing import sync_path
from crawler.web.addresses import Network
from crawler.worker.processor import Processor
from crawler.worker.recovery.audit import Audit, Missing
from crawler.worker.recovery.location import Inventory, location_name, take_inventory
from crawler.worker.recovery.rebuild import Rebuild
from crawler.worker.recovery.search import search
from crawler.worker.uploads import storage_for

POLL_SECONDS = 0.2
QUIET_POLLS = 5


class Recovery:
    """Where the folder is as the ledger has it, this costs one listing of each.

    Each step can be repeated, and the ledger changes last. So the next worker finishes what one
    that was interrupted has left.
    """

    def __init__(self, processor: Processor) -> None:
        self._processor, self._context = processor, processor.context
        self._frontier = frontier = processor.context.frontier
        self._ledger, self._losses = Ledger(frontier), Losses(frontier)
        setting = self._context.crawler.settings["REFETCH_MISSING"]
        self._has_all_files = values.parse("REFETCH_MISSING", setting, values.flag)
        self._location = 0
        self._polls = 0

    async def run(self) -> int:
        """Returns the number of the worker's location."""
        name = location_name(self._context.config)
        self._location = await self._ledger.locate(name)
        while name != NOWHERE and not await self._try():
            await self._wait()
        while self._frontier.job.is_rebuilding:
            await self._wait()
        return self._location

    async def unfound(self) -> str:
        """For the summary."""
        if not (count := await self._losses.unfound()):
            return ""
        return (
            f"{count:,} pages are missing from the files, and nothing here leads to them. Resume "
            "the job with its seeds, and on each machine that has its files; or start it afresh."
        )

    async def _wait(self) -> None:
        self._polls += 1
        if self._polls == QUIET_POLLS:
            self._context.note("Waiting for a worker that has the job's files to recover it.")
        await asyncio.sleep(POLL_SECONDS)
        await self._frontier.refresh_status()
        await self._frontier.follow_job()

    async def _try(self) -> bool:
        """False if it is another worker's turn."""
        folder = await asyncio.to_thread(self._find_folder)
        if self._frontier.job.is_rebuilding and not (folder and read_marker(folder)):
            return False
        if not await self._has_work(folder):
            return True
        if not await self._ledger.lock():
            return False
        self._frontier.job = await Jobs(self._frontier.connection).current(self._frontier.job)
        try:
            await self._recover(folder)
        except OSError as error:
            raise StorageError(error.filename or folder, error) from None
        await self._ledger.lock(is_wanted=False)
        await self._frontier.refresh_status()
        return True

    def _find_folder(self) -> Path | None:
        job = self._frontier.job
        folder = storage_for(self._context.crawler.settings).folder_of(job.name, job.id)
        return folder if folder.is_dir() and job_id_of(folder) in (None, job.id) else None

    async def _has_work(self, folder: Path | None) -> bool:
        job, searched = self._frontier.job, await self._ledger.searched(self._location)
        if job.is_rebuilding or self._has_all_files:
            return True
        if searched is None and (job.was_rebuilt or await self._ledger.has_unknown_location()):
            return True
        if await self._must_search(searched):
            return True
        found = await take_inventory(self._frontier, folder, self._location)
        has_moved = any(found.ledger[name].keeper != self._location for name in found.ours)
        return bool(found.short or found.unchecked or has_moved)

    async def _must_search(self, searched: int | None) -> bool:
        if not await self._losses.unfound():
            return False
        return searched != await self._losses.ever() or bool(self._context.plan.seeds)

    async def _recover(self, folder: Path | None) -> None:
        job, searched = self._frontier.job, await self._ledger.searched(self._location)
        inventory = await take_inventory(self._frontier, folder, self._location)
        is_inherited = searched is None and await self._ledger.has_unknown_location()
        if self._has_all_files or inventory.short or is_inherited:
            await self._audit(folder, inventory, is_inherited)
        if await self._must_search(searched):
            is_news = searched != await self._losses.ever()
            holdings = await _holdings(folder if is_news else None, inventory)
            await search(self._context, holdings)
        if folder and (inventory.unchecked or inventory.short):
            await asyncio.to_thread(_mend, folder, inventory)
        if folder and (job.is_rebuilding or (job.was_rebuilt and searched is None)):
            await self._rebuild(folder, inventory)
        await self._update_ledger(folder, inventory, writer=0 if is_inherited else self._location)
        await self._ledger.note_checked(self._location, await self._losses.ever())
        if job.is_rebuilding:
            jobs = Jobs(self._frontier.connection)
            self._frontier.job = await jobs.change(job, lambda j: replace(j, is_rebuilding=False))

    async def _audit(self, folder: Path | None, inventory: Inventory, is_inherited: bool) -> None:
        locations = {inventory.ledger[name].writer for name in inventory.short}
        if self._has_all_files:
            await self._write_off(folder, inventory, None)
        elif is_inherited and self._context.config.private_redis:
            await self._write_off(folder, inventory, {0, *locations})
        else:
            if locations:
                await self._write_off(folder, inventory, locations)
            if is_inherited:
                await self._write_off(folder, inventory, {0}, may_be_elsewhere=True)

    async def _write_off(
        self,
        folder: Path | None,
        inventory: Inventory,
        locations: set[int] | None,
        may_be_elsewhere: bool = False,
    ) -> None:
        audit = Audit(self._context, locations)
        await audit.count()
        missing = await audit.missing_from(await _holdings(folder, inventory))
        lost = missing.torn if may_be_elsewhere else missing.pages
        self._report(folder, missing, lost)
        await audit.write_off(missing, lost)
        if not may_be_elsewhere:
            await self._frontier.revive([*missing.failures], "failed")

    def _report(self, folder: Path | None, missing: Missing, lost: set[bytes]) -> None:
        context = self._context
        where = whereabouts(folder or context.config.crawl_dir / self._frontier.job.name)
        if lost:
            context.note(
                f"{len(lost):,} fetched pages are missing from {where}. Fetching them again."
            )
        if doubtful := len(missing.pages - lost):
            context.note(
                f"{doubtful:,} fetched pages are missing from {where}, and this job is too old to "
                "know where it stored them. If no other machine did, give -s REFETCH_MISSING=true."
            )

    async def _rebuild(self, folder: Path, inventory: Inventory) -> None:
        context, holdings = self._context, await _holdings(folder, inventory)
        assert holdings
        logs = [
            name
            for name in holdings.logs
            if PurePath(name).name not in inventory.ledger and not is_being_written(folder / name)
        ]
        if not logs:
            return
        context.note(f"Redis has lost this job. Rebuilding it from {whereabouts(folder)}.")
        networks = (read_marker(folder) or {}).get("seed_networks", ())
        context.scope.note_seed_networks(map(Network, networks))
        await context.scope.share()
        await context.scope.catch_up()
        left_out = await Rebuild(self._processor, holdings, self._location or None).run(logs)
        await self._frontier.refresh_status()
        counts = self._frontier.counts
        context.note(
            f"Rebuilt: {counts.done:,} done, {counts.failed:,} failed, {counts.waiting:,} waiting."
        )
        if left_out:
            context.note(
                f"{left_out:,} stored pages are to be fetched again. A spider's requests are in no "
                "log, so the callbacks that made them must run once more."
            )

    async def _update_ledger(self, folder: Path | None, inventory: Inventory, writer: int) -> None:
        """`writer` is the location of the URLs in files that the ledger does not know."""
        ledger, sizes = inventory.ledger, {}
        if folder:
            sizes = await asyncio.to_thread(finished_sizes, folder, inventory.synced)
        entries = {
            name: FileEntry(size, ledger[name].writer if name in ledger else writer, self._location)
            for name, size in sizes.items()
            if name in inventory.ours or name not in ledger
        }
        # A mended log has the URLs of the one that it stands for.
        for name in inventory.ours - sizes.keys():
            if (mended := mended_name(name)) in entries:
                entries[mended] = entries[mended]._replace(writer=ledger[name].writer)
        await self._ledger.note({k: v for k, v in entries.items() if v != ledger.get(k)})
        present = await asyncio.to_thread(all_sizes, JobFiles(folder)) if folder else {}
        await self._ledger.forget(inventory.ours - present.keys())


async def _holdings(folder: Path | None, inventory: Inventory) -> Holdings | None:
    return await asyncio.to_thread(Holdings, folder, inventory.synced) if folder else None


def _mend(folder: Path, inventory: Inventory) -> None:
    holdings = Holdings(folder, inventory.synced)
    # Any line of ours may name a record of a file that has been cut.
    suspects = {*inventory.unchecked, *(inventory.ours if inventory.short else ())}
    for name in own_files(folder):
        if name in (suspects if name.endswith(LOG_SUFFIX) else inventory.unchecked):
            with contextlib.suppress(FileNotFoundError):  # Uploaded just now.
                holdings.mend(name, only_its_end=not inventory.short)


def finished_sizes(folder: Path, synced: Mapping[str, int]) -> dict[str, int]:
    """All on the disk: a worker that was killed a moment ago has left an end that is not."""
    sizes = all_sizes(JobFiles(folder))
    sizes = {name: size for name, size in sizes.items() if not is_being_written(folder / name)}
    for name, size in sizes.items():
        if size != synced.get(name):
            with contextlib.suppress(FileNotFoundError):  # It is in a bucket or a folder within.
                sync_path(folder / name)
    return sizes
