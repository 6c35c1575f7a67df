"""Topical crawls and `compare`, from the command line."""

import contextlib
import gzip
import json
import random
from html import escape

import pytest

from crawler.replay.simulation import Replay
from crawler.replay.stored_jobs import read_jobs
from crawler.strategies import BUILT_IN, Options, load_strategy
from tests.support.bench import ONE_AT_A_TIME, Bench
from tests.support.commands import Commands
from tests.support.driver import random_graph
from tests.support.servers import Answer, branching, html, moved, prose, text, wait_until
from tests.support.webs import TOPIC, hidden_targets


def served(pages):
    def answer(words, anchors):
        links = "".join(
            f'<p>{a[-4:]} <a href="{p}">{escape(a)}</a></p>' for p, a in anchors.items()
        )
        return Answer(f"<title>Page</title><p>{words}</p>{links}")

    return {path: answer(*page) for path, page in pages.items()}


@pytest.fixture
def commands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Commands("crawls")


@pytest.mark.parametrize(("steps", "last"), [(None, "/off3"), (0, "/off1"), (3, "/again")])
def test_a_threshold_keeps_items_on_topic_and_the_crawl_from_wandering(bench, steps, last):
    chain = ["/", "/on", "/off1", "/off2", "/off3", "/again"]
    menu = f"<nav>{TOPIC}</nav><footer>{TOPIC}</footer>"
    pages = {
        path: html(
            *chain[n + 1 : n + 2], text=TOPIC if path in ("/on", "/again") else "Bread", head=menu
        )
        for n, path in enumerate(chain)
    }
    site = bench.site(pages)
    worker = bench.crawl(site.url, topic=TOPIC, threshold=0.2, max_off_topic=steps)
    assert site.paths == chain[: chain.index(last) + 1]
    assert worker.urls == [site.origin + path for path in ("/on", "/again") if path in site.paths]
    assert worker.items[0]["relevance"] > 0.5
    assert f"{len(worker.items)} of {len(site.paths)} pages on topic" in worker.log
    assert [line.off_topic for line in bench.page_log()][:3] == [True, False, True]


def test_examples_by_url_are_fetched_once_and_serve_a_worker_that_was_not_given_them(bench):
    shelf = bench.site(
        {"/b": moved("/wren"), "/wren": html(text="wren nest eggs"), "/t": text("tea pot")}
    )
    site = bench.site(
        {"/": html("/1", "/2"), "/1": html(text="green tea"), "/2": html(text="a nest")}
    )
    options = {"job": "j", "DOWNLOAD_DELAY": 0.1}
    examples = f"birds={shelf.url}b,tea={shelf.url}t"
    bench.crawl(site.url, examples=examples, max_pages=1, **options)
    with site.holding("/2"):
        second = bench.start(max_pages=3, LOGSTATS_INTERVAL=0.01, **options).says("harvest ")
        wait_until(lambda: second.items)
    assert [item["category"] for item in second.succeeds().items] == ["tea", "birds"]
    assert shelf.paths == ["/b", "/wren", "/t"] and min(shelf.gaps) >= 0.1
    bench.start(site.url, examples=shelf.url + "absent").fails_with("example", "HTTP 404")
    bench.start(site.url, threshold=0.1).fails_with("needs a topic")


@pytest.mark.parametrize("status", [429, 503])
def test_no_example_is_fetched_while_its_robots_txt_cannot_be(bench, status):
    shelf = bench.site({"/": html(text="tea"), "/robots.txt": text("", status=status)})
    worker = bench.start(bench.site({}).url, examples=shelf.url)
    worker.fails_with("example", f"robots.txt: HTTP {status}")
    assert not shelf.paths


def test_what_learned_has_learnt_lives_with_the_job(bench):
    site = bench.site(served(hidden_targets(0, "anchor")))
    options = {"strategy": "learned", "topic": TOPIC, "job": "j", **ONE_AT_A_TIME}
    bench.crawl(site.url, max_pages=80, **options)
    # No more refreshes: only the stored model can lead the next worker through new pages.
    (due,) = bench.redis.client.keys("*:refresh_due")
    bench.redis.client.set(due, 10**6)
    items = bench.crawl(job="j", max_pages=110, **ONE_AT_A_TIME).items
    assert sum(item["relevance"] > 0 for item in items) >= 15


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """A site, and the folder of a job that has crawled it."""
    bench, rng = Bench(tmp_path_factory.mktemp("stored")), random.Random(0)

    def words(count):
        return " ".join(rng.choices([*TOPIC.split(), *prose(1, 25).split()], k=count))

    graph = {f"/{n}": [f"/{t}" for t in links] for n, links in random_graph(1, 90).items()}
    graph["/0"] += ["/moved", "/missing", "/forbidden", "http://127.0.0.99/outside"]
    pages = served({p: (words(12), {t: words(2) for t in links}) for p, links in graph.items()})
    pages["/0"] = Answer(
        gzip.compress(pages["/0"].body.encode()), headers={"Content-Encoding": "gzip"}
    )
    pages |= {"/moved": moved("/89"), "/robots.txt": text("User-agent: *\nDisallow: /forbidden")}
    with contextlib.closing(bench):
        site = bench.site(pages)
        bench.crawl(site.url + "0", strategy="bfs", topic=TOPIC, job="stored")
        yield site, bench.crawls / "stored"


@pytest.mark.parametrize("strategy", BUILT_IN)
def test_a_replay_gives_the_order_of_a_live_crawl(bench, stored, strategy):
    site, folder = stored
    site.log.clear()
    bench.crawl(site.url + "0", strategy=strategy, topic=TOPIC, **ONE_AT_A_TIME)

    corpus = read_jobs([folder], None)
    replay = Replay(corpus, load_strategy(strategy, Options(corpus.topic)))
    assert [corpus.urls[node].path for node in replay.order()] == site.paths
    assert len(site.paths) > 60 and not corpus.notes


def test_compare_on_jobs(bench, commands):
    site = bench.site(branching(100))
    assert "There is no job in crawls" in commands.fails("compare")
    bench.crawl(site.url, job="whole", strategy="bfs", **ONE_AT_A_TIME)
    log = bench.command("compare", "--topic", prose("/7", 2)).succeeds().log
    rows = {*BUILT_IN, "oracle", "job whole", "On topic, of 1,"}
    assert {row for row in rows if f"\n{row} " not in log} == {"forum"}
    assert "so forum is left out" in log
    assert (bench.folder / "compare.png").read_bytes().startswith(b"\x89PNG")

    bench.crawl(site.url, job="short", strategy="dfs", max_pages=20, **ONE_AT_A_TIME)
    refusal = commands.fails("compare")
    assert "several jobs" in refusal and "short, whole" in refusal
    both = ("--job", "whole", "--job", "short", "--strategies", "bfs,dfs")
    printed = commands.succeeds("compare", *both, "--json", "--plot", "two.svg")
    result = json.loads(printed.splitlines()[0])
    held = {name: order["pagerank"] for name, order in result["orders"].items()}
    assert held["job whole"] == held["bfs"] and held["job short"] == [*held["dfs"][:3], None, None]
    assert [note.startswith("Job short was cut short") for note in result["notes"]] == [True]
    assert "job short" in (bench.folder / "two.svg").read_text()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("3\n1 2\n2\n\n", None),
        ('{"links": [1, 2]}\r\n\r\n{"links": [2, 1]}\r\n{}', None),
        ("3\n1 2\n", "says that it has 3 nodes"),
        ('{"links": [5]}', "node 0 links to"),
        ("from,to\n", "line 1"),
    ],
)
def test_compare_on_a_graph_file(tmp_path, commands, content, cause):
    (tmp_path / "graph.txt").write_text(content)
    words = ("compare", "--graph", "graph.txt", "--strategies", "bfs", "--pages", "2", "--json")
    if cause:
        assert cause in commands.fails(*words)
    else:
        result = json.loads(commands.succeeds(*words).splitlines()[0])
        assert result["orders"]["bfs"]["pagerank"] == pytest.approx([0.1976, 0.4791], abs=1e-3)


def test_a_topic_alone_steers_and_its_harvest_is_of_pages_that_make_items(bench):
    noindex = '<meta name="robots" content="noindex">'
    site = bench.site(
        {
            "/": html("/bread", "/volcano", text="Home"),
            "/bread": html(text="Bread"),
            "/volcano": html("/edit", text=TOPIC),
            "/edit": html(text=TOPIC, head=noindex),
        }
    )
    worker = bench.crawl(site.url, topic=TOPIC, **ONE_AT_A_TIME)
    assert site.paths[1] == "/volcano" and "Strategy: learned" in worker.log
    assert "1 of 4 pages on topic" in worker.log


def test_a_topical_crawl_passes_over_links_that_fail_and_lists_of_what_it_has(bench):
    pages = {}
    for n in range(40):
        words, others = f"{prose(n, 40)} {TOPIC}", [f"/post/{(n + k) % 40}" for k in (1, 2, 3)]
        links = {f"/do?edit={n}": "edit volcano", f"/tag/{n}": "volcano"}
        pages |= served({f"/post/{n}": (words, links | dict.fromkeys(others, "next"))})
        teaser = f'<h2><a href="/post/{n}">Post {n}</a></h2><p>{prose(-n - 1, 30)} {TOPIC}</p>'
        pages[f"/tag/{n}"] = Answer(f"<title>Tag</title>{teaser}")
    site = bench.site(pages)
    bench.crawl(site.url + "post/0", topic=TOPIC, max_pages=30, **ONE_AT_A_TIME)
    assert sum(path.startswith("/post/") for path in site.paths) >= 24
