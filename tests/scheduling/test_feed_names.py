from pathlib import Path

import pytest

from crawler.errors import CrawlError
from crawler.frontier.job import Recrawl, SyncRecord
from crawler.frontier.keys import Keys
from crawler.frontier.roster import FEEDS_ARE_NOTED, Roster
from crawler.scheduling.feed_history import FeedHistory, history_for
from crawler.scheduling.feed_locks import LockedFiles
from crawler.scheduling.feed_series import Series


@pytest.fixture
def history_of(connection, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    async def history_of(*notes):
        roster = Roster(connection, Keys("j", "id"))
        for note in notes:
            await roster.note_feed(str(note))
        return await FeedHistory.of(roster)

    return history_of


async def begun(template, history, files, uri_params=None):
    options = {"format": "jsonl", "encoding": None, "overwrite": True, "uri_params": uri_params}
    series = Series(template, options, files)
    series({"time": "noon", "batch_time": "noon", "batch_id": 1}, None)
    await series.begin_local(history)
    return series


@pytest.fixture
def files():
    yield (files := LockedFiles())
    for file in files.values():
        file.close()


async def test_a_file_is_known_again_after_its_folder_was_moved_or_copied(history_of, tmp_path):
    (original := tmp_path / "original" / "copied.jsonl").parent.mkdir()
    original.touch()
    history = await history_of("/gone/out/p.jsonl", original)
    for name in ("out/p.jsonl", "copied.jsonl", "../p.jsonl"):
        assert await history.note_file(Path(name))
    for name in ("q.jsonl", "other/copied.jsonl"):
        assert not await history.note_file(Path(name))


async def test_a_job_that_has_lost_its_notes_empties_no_file(history_of):
    assert await (await history_of()).note_file(Path("p.jsonl"))
    assert await (await history_of()).note_file(Path("q.jsonl"))


async def test_a_remote_name_is_given_once_and_never_to_a_job_that_kept_no_note(history_of):
    old = await history_of("/p.jsonl")
    assert await old.claim_remote("s3://b/p.jsonl") == "s3://b/p-part2.jsonl"
    one, other = await history_of(FEEDS_ARE_NOTED), await history_of()
    assert await one.claim_remote("s3://b/q.jsonl") == "s3://b/q.jsonl"
    assert await other.claim_remote("s3://b/q.jsonl") == "s3://b/q-part2.jsonl"


@pytest.mark.parametrize(
    ("template", "names"),
    [("%(time)s.jsonl", ["noon", "noon-2", "noon-3"]), ("%(batch_id)d.jsonl", ["1", "2", "3"])],
)
async def test_two_workers_never_get_one_file(history_of, files, template, names):
    one = await begun(template, await history_of(FEEDS_ARE_NOTED), files)
    found = [one.next_uri()]
    other = await begun(template, await history_of(), files)
    found += [other.next_uri(), one.next_uri()]
    assert found == [f"{name}.jsonl" for name in names]


async def test_the_released_version_noted_only_the_first_batch(history_of, files):
    for number in (1, 2):
        Path(f"{number}.jsonl").write_text('{}\n{"torn')
    series = await begun("%(batch_id)d.jsonl", await history_of("/old/1.jsonl"), files)
    assert series.next_uri() == "3.jsonl" and Path("2.jsonl").read_text() == "{}\n"


async def test_uri_params_that_repeat_a_name_are_refused(history_of, files):
    history = await history_of(FEEDS_ARE_NOTED)
    series = await begun("%(batch_id)d.jsonl", history, files, lambda *_: {"batch_id": 1})
    series.next_uri()
    with pytest.raises(CrawlError, match="uri_params"):
        series.next_uri()


@pytest.mark.parametrize(("template", "is_many"), [("%(time)s", True), ("%(time).2s", False)])
def test_a_time_that_is_cut_short_names_one_file(files, template, is_many):
    series = Series(template, {"uri_params": None}, files)
    series({"time": "noon", "batch_time": "noon", "batch_id": 1}, None)
    assert series.has_many_names == is_many


async def test_each_sync_begins_its_files_anew_and_knows_those_of_the_last(connection, tmp_path):
    roster = Roster(connection, Keys("j", "id"))
    one, two, other = (tmp_path / name for name in ("d-1.jsonl", "d-2.jsonl", "e-2.jsonl"))
    alone = tmp_path / "d.jsonl"

    async def of_pass(number, **rest):
        return await history_for(roster, SyncRecord(number, Recrawl(), number, "", **rest))

    first = await of_pass(1)
    assert [await first.note_file(path) for path in (one, two, other, alone)] == [False] * 4
    assert await (await of_pass(1)).note_file(one)
    second = await of_pass(2)
    assert not await second.note_file(one) and set(second.stale_beside(one)) == {two, alone}
    assert (await of_pass(2)).stale_beside(one) == []
    assert await (await of_pass(3, knows_its_feeds=False)).note_file(two)
