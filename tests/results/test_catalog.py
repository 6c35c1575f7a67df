import random
import shutil

import numpy as np
import pytest

from crawler.results.catalog import open_catalog
from crawler.results.entries import State
from crawler.results.importance import importance_of
from crawler.store.folder import claim_folder
from crawler.store.page_log import PageLine, PageLog
from crawler.strategies.pagerank import pagerank
from crawler.strategies.sparse import Matrix
from tests.support.driver import random_graph


@pytest.fixture
def folder(tmp_path):
    claim_folder(tmp_path / "job", "id", {"ignored_parameters": ["utm_*"]})
    return tmp_path / "job"


def line(path, second=0, status=200, **rest):
    result = "done" if status < 400 else "failed"
    at = f"2030-01-01T00:00:{second:02}.000Z"
    return PageLine(f"http://h/{path}", result, at, 0, 0, status=status, **rest)


def states(folder):
    with open_catalog(folder) as catalog:
        return {e.url[9:]: (e.state, e.line.title) for e in catalog.entries()}


@pytest.mark.parametrize("seed", range(5))
def test_the_newest_verdict_stands_however_the_lines_arrive(folder, seed):
    lines = [line("new?utm_x=1", 1, title="old"), line("new", 2, title="new")]
    lines += [line("flaky", 1, title="kept"), line("flaky", 2, 500)]
    lines += [line("gone", 1), line("gone", 2, 404), line("back", 1, 410), line("back", 2)]
    (folder / "machine").mkdir()
    rng, logs = random.Random(seed), [PageLog(folder, "a"), PageLog(folder / "machine", "b")]
    for each in rng.sample(lines, len(lines)):
        rng.choice(logs).write(each)
        if rng.random() < 0.5:
            states(folder)
    assert states(folder) == {
        "new": (State.PAGE, "new"),
        "flaky": (State.PAGE, "kept"),
        "gone": (State.FAILED, None),
        "back": (State.PAGE, None),
    }


def test_it_follows_files_that_are_half_written_or_taken_away(folder):
    PageLog(folder, "a").write(line("a"))
    PageLog(folder, "b").write(line("b"))
    whole = (path := folder / "b.pages.jsonl").read_bytes()
    path.write_bytes(whole[:20])
    assert set(states(folder)) == {"a"}
    path.write_bytes(whole)
    assert set(states(folder)) == {"a", "b"}
    shutil.move(folder / "a.pages.jsonl", folder.parent)
    assert set(states(folder)) == {"b"}


@pytest.mark.parametrize("seed", range(3))
def test_importance_is_pagerank_and_passes_through_redirects(folder, seed):
    graph, log = random_graph(seed), PageLog(folder, "a")
    links = np.zeros((len(graph), len(graph)))
    for node, targets in graph.items():
        links[node, targets] = 1
        hrefs = [f"http://h/{way}{target}" for target in targets for way in ("to-", "")[node % 2 :]]
        log.write(
            line(node, links=[*hrefs, "http://h/unfetched"], dropped={"deny": ["http://h/1"]})
        )
        log.write(line(f"to-{node}", status=301, links=[f"http://h/{node}"]))
    with open_catalog(folder) as catalog:
        ranks = importance_of(catalog)[[catalog.node_of(f"http://h/{node}") for node in graph]]
    assert ranks == pytest.approx(pagerank(Matrix.of_dense(links)), rel=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_a_retracted_line_gives_way_to_the_version_before_it(folder, seed):
    wall = line("a", 2, title="wall", change="changed")
    lines = [line("a", 1, title="page"), wall, line("a", 3, 403, retracts=wall.fetched_at)]
    rng, log = random.Random(seed), PageLog(folder, "a")
    for each in rng.sample(lines, len(lines)):
        log.write(each)
        states(folder)
    assert states(folder) == {"a": (State.PAGE, "page")}


@pytest.mark.parametrize("second", [2, 4])
@pytest.mark.parametrize("fate", [{"status": 301}, {"status": 404}, {"text_hash": "other"}])
def test_a_copy_takes_the_place_of_an_original_that_went_before_or_after_it(folder, second, fate):
    log, copy = PageLog(folder, "a"), {"junk": "duplicate", "duplicate_of": "http://h/old"}
    log.write(line("old", 1))
    log.write(line("old", second, change="changed", **fate))
    for path in ("new", "newer"):
        log.write(line(path, 3, text_hash="text", **copy))
    with open_catalog(folder) as catalog:
        copied = {e.url[9:]: e.line.duplicate_of for e in catalog.entries()}
    assert copied == {"old": None, "new": None, "newer": "http://h/new"}
