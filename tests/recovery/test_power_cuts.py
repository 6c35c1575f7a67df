"""What Redis has as done is on the disk."""

import asyncio
import os
import random
import shutil
from types import SimpleNamespace
from unittest.mock import AsyncMock, Mock

import pytest

from crawler.frontier.messages import Outcome, Result
from crawler.store.appender import Appender, StorageError
from crawler.store.writer import Store
from crawler.worker.group_commit import GroupCommit
from crawler.worker.recovery import recovery
from tests.support.bench import expire_leases
from tests.support.power import Power
from tests.support.servers import branching, flat, wait_until


def test_power_cuts_lose_no_page_and_no_item(bench):
    site, power, rng = bench.site(branching(150)), Power(bench), random.Random(1)
    workers, options = [], {"WARC_MAX_BYTES": 20_000, "LEASE_SECONDS": 2}
    with site.holding("/149"):
        for fetched in (50, 110):
            workers.append(bench.start(site.url, command=power.command, **options))
            wait_until(lambda least=fetched: len(site.paths) >= least, pause=0.001)
            power.cut(workers[-1:], rng)
            expire_leases(bench.redis.client)
    workers.append(bench.crawl(site.url, **options))
    urls = {site.origin + path for path in site.pages}
    assert not any("missing" in worker.log for worker in workers)
    assert {url for worker in workers for url in worker.urls} == urls
    assert {line.url for line in bench.page_log()} == urls
    assert {url for url, _ in bench.archived()} >= urls


def test_a_worker_whose_folder_is_deleted_stops_and_the_next_fetches_it_all(bench):
    site = bench.site(flat(6))
    with site.holding("/5"):
        worker = bench.start(site.url, job="j")
        site.wait_for("/5")
        shutil.rmtree(bench.crawls / "j")
    worker.fails_with("deleted or cut short")
    bench.crawl(job="j")
    assert len({line.url for line in bench.page_log()}) == 6


async def test_a_sync_waits_for_half_of_the_pages_under_way(monkeypatch):
    monkeypatch.setattr("crawler.worker.group_commit.GATHER_SECONDS", 60)
    held, passed = [Mock() for _ in range(8)], []
    disk = SimpleNamespace(location=3, has_files=True, sync=AsyncMock(return_value={}))
    group = GroupCommit(disk, lambda slot, _: passed.append(slot), Mock(), held)
    for slot in held[:4]:
        assert not passed
        group.add(slot, Outcome(b"a", "t", Result.DONE))
        await asyncio.sleep(0.001)
    await group.drain()
    assert (len(passed), disk.sync.await_count) == (4, 1)

    # A straggler waits for those that replace the others, but not if none does.
    group.add(held[4], Outcome(b"a", "t", Result.DONE))
    await asyncio.sleep(0.001)
    assert len(passed) == 4
    del held[:4], held[2:]
    group.forget({})
    await asyncio.wait_for(group.drain(), 30)
    assert (len(passed), disk.sync.await_count) == (5, 2)


async def test_outcomes_wait_for_a_sync_that_began_after_them_and_share_it():
    syncs, passed, fail = asyncio.Queue(), [], Mock()

    async def sync():
        syncs.put_nowait(ended := asyncio.get_running_loop().create_future())
        return await ended

    disk = SimpleNamespace(location=3, has_files=True, sync=sync)
    group = GroupCommit(disk, lambda _, outcome: passed.append(outcome), fail, held=())

    def add(key):
        slot = Mock(lease=SimpleNamespace(key=key, token="t"))
        group.add(slot, Outcome(key, "t", Result.DONE))

    add(b"a")
    first = await syncs.get()
    add(b"b")
    add(b"c")
    assert passed == []
    first.set_result({"a.warc": b"1", "log": b"2"})
    second = await syncs.get()
    assert passed == [Outcome(b"a", "t", Result.DONE, location=3)]
    group.forget({"a.warc": b"1", "log": b"1"})
    assert group.files == {"log": b"2"}
    second.set_exception(error := OSError())
    await group.drain()
    assert [each.result for each in passed[1:]] == [Result.RELEASED] * 2
    assert syncs.empty() and fail.call_args.args == (error,)


def test_a_sync_that_has_failed_never_passes(tmp_path, monkeypatch):
    file = Appender(tmp_path / "file")
    file.append(b"record")
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", Mock(side_effect=OSError(5, "Input/output error")))
        with pytest.raises(StorageError):
            file.sync()
    for again in (file.sync, file.close):
        with pytest.raises(StorageError, match="Input/output error"):
            again()


def test_files_that_were_rotated_away_are_still_synced(tmp_path):
    store = Store(tmp_path, "worker", 10**6)
    store.page_log.file.append(b"one\n")
    [old] = store.rotate()
    store.page_log.file.append(b"two\n")
    assert store.grown() == {old: 4, store.page_log.file: 4}
    assert store.grown() == {}
    old.close()
    store.close()


def test_the_ledger_is_given_no_size_that_is_not_on_the_disk(tmp_path, monkeypatch):
    files = known, killed, live = [Appender(tmp_path / f"{name}.warc.gz") for name in "abc"]
    for file in files:
        file.append(b"record")
    known.release()
    killed.release()
    monkeypatch.setattr(recovery, "sync_path", sync := Mock())
    sizes = recovery.finished_sizes(tmp_path, {known.path.name: 6, killed.path.name: 2})
    assert sizes == {known.path.name: 6, killed.path.name: 6} and live.path.name not in sizes
    sync.assert_called_once_with(killed.path)
