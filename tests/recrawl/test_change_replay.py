"""`scrapy compare --changes`: reading change histories, and measuring staleness."""

import json
from datetime import UTC, datetime

import pytest

from crawler.errors import CrawlError
from crawler.recrawl import POLICIES, load_policy
from crawler.replay.change_files import read_changes
from crawler.replay.changes import Changes, ChangingPage, changes_of_job
from crawler.replay.freshness import FreshnessComparison
from crawler.replay.revisits import RevisitReplay
from crawler.store.page_log import PageLine, PageLog
from tests.support.bench import BIN
from tests.support.workloads import DAY, mixed

JANUARY = 1735689600


def read(tmp_path, text, encoding="utf-8"):
    (path := tmp_path / "changes.csv").write_bytes(text.encode(encoding))
    return read_changes(path)


@pytest.mark.parametrize(
    "text",
    [
        "id\tunix_time\n7\t1735689600\n8\t1735776000\n",
        "7 1735689600\n8   1735776000",
        "7 2025-01-01 00:00:00\n8 2025-01-02 00:00:00",
        "1735689600,7\n1735776000,8\n",
        "\ufeffChanges;\r\n\r\nChanged at;Note;Page\r\n2025-01-01;a, b;7\r\n;;\r\n2025/1/2;;8\r\n",
        '# exported\n"7", "2025-01-01T01:00:00+01:00"\n"8", "2025-01-02 00:00 UTC"\n',
        "7;1735689600,0\n8;1.735.776.000\n",
        "7\tWed, 01 Jan 2025 00:00:00 GMT\n8\t2 Jan 2025 00:00\nTotal\t\n",
        "7,1735689600000\n8,20250102\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_history_as_people_save_it(tmp_path, text, encoding):
    pages = read(tmp_path, text, encoding).pages
    assert {page.name: page.times for page in pages} == {"7": [JANUARY], "8": [JANUARY + DAY]}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no rows of a page and a time"),
        ("page,date\na,01/02/2025\nb,02/02/2025\n", "line 2: '01/02/2025' is not a time"),
        ("a,1735689600\nb,1.73578E+09\n", "line 2: '1.73578E"),
        ("a,1735689600\n,1735776000\n", "line 2: it names no page"),
        ("a,1735689600,1\na,1735776000,2\n", "another weight"),
        ("page,date\na,45670.4\nb,45741\n", "a spreadsheet's days"),
        ("a,1735689600,-1\n", "not a weight"),
        ("a,1735689600\n", "all at one moment"),
    ],
)
def test_a_bad_history_names_its_fault(tmp_path, text, cause):
    with pytest.raises(CrawlError, match=cause):
        read(tmp_path, text)


def test_a_replay_too_long_is_refused():
    with pytest.raises(CrawlError, match="lower --budgets"):
        FreshnessComparison(mixed(10, 100), [1000])


def test_staleness_runs_from_the_first_unseen_change_to_the_next_visit():
    changes = Changes("one", [ChangingPage("a", [2, 4, 12, 97])], 0, 100)
    # The visits are at 5, 15 ... 95.
    assert RevisitReplay(changes, load_policy("uniform"), 0.1).run().plain == pytest.approx(0.09)


def test_in_steps_a_page_visited_at_every_step_is_never_stale():
    replay = RevisitReplay(mixed(20, 50), load_policy("uniform"), 100 / DAY, step=DAY)
    assert replay.run().plain < 1 / 200 and set(replay.visits) == {50}


@pytest.mark.parametrize("name", POLICIES)
def test_a_replay_spends_the_budget_and_starves_no_page(name):
    replay = RevisitReplay(mixed(40, 100, weighted=True), load_policy(name), 20 / DAY, 0.75 * DAY)
    replay.run()
    assert 1980 <= sum(replay.visits) <= 2000
    assert min(replay.visits) >= 2 and max(replay.visits) <= 100 / 0.75


def test_a_jobs_own_history(tmp_path):
    log = PageLog(tmp_path, "worker")
    seen = {"a": [None, "unchanged", "changed", "gone", "gone", "new"], "b": ["new", "unchanged"]}
    for path, visits in seen.items():
        for n, change in enumerate(visits):
            at = datetime.fromtimestamp(JANUARY + 10 * n, UTC).isoformat()
            log.write(
                PageLine(f"http://a.test/{path}", "done", at, 0, 0, status=200, change=change)
            )
    log.close()
    changes = changes_of_job(tmp_path)
    assert [[time - JANUARY for time in page.times] for page in changes.pages] == [[15, 25, 45], []]
    assert changes.end - changes.start == 50


def test_the_command(bench):
    pages = mixed(30, 60, weighted=True).pages
    rows = [f"{p.name},{JANUARY + t:.0f},{p.weight}" for p in pages for t in p.times]
    (bench.folder / "site.csv").write_text("\n".join(["URL,Time,Weight", *rows]))

    def compare(*words):
        return bench.run(BIN / "crawlrank", "compare", "--changes", "site.csv", *words)

    log = (
        compare("--pages", "40", "--budgets", "5/d,20/d", "--json", "--plot", "a.svg")
        .succeeds()
        .log
    )
    data = json.loads(next(line for line in log.splitlines() if line.startswith("{")))
    assert (data["pages"], data["changes"], data["revisits_a_day"]) == (40, len(rows), [5, 20])
    assert list(data["policies"]) == list(POLICIES)
    assert all(each["stale"][0] > each["stale"][1] > 0 for each in data["policies"].values())
    assert "Weight stale" in (bench.folder / "a.svg").read_text()
    compare("--pages", "2").fails_with("--pages is 2")
