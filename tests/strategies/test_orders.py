import itertools
import random

import numpy as np
import pytest

from crawler.replay.simulation import Replay
from crawler.strategies import Options, load_strategy
from tests.support.driver import random_graph
from tests.support.servers import prose
from tests.support.webs import TOPIC, as_corpus, hidden_targets


def web(links, relevant=(), anchors=None):
    paths = dict.fromkeys(itertools.chain(links, *map(str.split, links.values())))
    anchors = anchors or {}
    return as_corpus(
        {
            path: (
                TOPIC if path in relevant else "bread",
                {target: anchors.get(target, "") for target in links.get(path, "").split()},
            )
            for path in paths
        }
    )


def order(corpus, name, **options):
    strategy = load_strategy(name, Options(corpus.topic, **options))
    return " ".join(corpus.urls[node].path for node in Replay(corpus, strategy).order())


def test_fish_follows_a_relevant_branch_and_then_what_is_nearest_to_one():
    links = {"/": "/a /b", "/a": "/a1", "/a1": "/a2", "/b": "/b1", "/b1": "/b2", "/b2": "/b3"}
    assert order(web(links, ["/b"]), "fish") == "/ /a /b /b1 /b2 /a1 /b3 /a2"


def test_shark_inherits_through_an_off_topic_page_and_reads_anchors():
    links = {"/": "/a /b /c", "/a": "/a1", "/b": "/b1", "/b1": "/b2", "/b2": "/b3"}
    assert order(web(links, ["/b"], {"/b": "lava"}), "shark") == "/ /b /b1 /b2 /b3 /a /c /a1"


def test_shark_reads_the_text_around_a_link():
    corpus = web({"/": "/a /b"})
    home = corpus.read_page(0)
    home.contexts[corpus.urls[2].key] = "On lava, see"
    corpus.read_page = lambda _: home
    assert order(corpus, "shark") == "/ /b /a"


def test_backlink_counts_links():
    assert order(web({"/": "/a /b /c", "/a": "/x /c"}), "backlink") == "/ /a /c /b /x"


def test_hits_finds_the_leading_singular_vectors_and_reports_hubs():
    graph = random_graph(2)
    corpus = web({f"/{node}": " ".join(f"/{t}" for t in links) for node, links in graph.items()})
    strategy = load_strategy("hits", Options(refresh_pages=1))
    fetched = list(Replay(corpus, strategy).order())
    matrix = np.zeros((len(graph),) * 2)
    for node in fetched:
        matrix[node, corpus.links[node]] = 1
    hubs = np.argsort(-np.abs(np.linalg.svd(matrix)[0][:, 0]))[:5]
    assert strategy.findings() == {"Hubs": ", ".join(corpus.urls[node].href for node in hubs)}


HOSTS = "http://small/a http://slow/b http://slow/c http://h/d"


@pytest.mark.parametrize(
    ("weights", "links", "expected"),
    [
        ({"similarity": 1}, {"/": "/a /lava"}, "/ /lava /a"),
        ({"location": 1}, {"/": "/a/b/c /a?b /a"}, "/ /a /a?b /a/b/c"),
        ({"location": -1}, {"/": "/a /a/b/c"}, "/ /a/b/c /a"),
        ({"backlinks": 1}, {"/": "/a /b /c", "/a": "/c"}, "/ /a /c /b"),
        ({"out_links": 1}, {"/": "/a /b", "/a": "/x /y /z"}, "/ /a /x /y /z /b"),
        ({"site_size": 1}, {"/": HOSTS}, "/ /b /c /d /a"),
        (
            {"speed": 1},
            {"/": "http://slow/b http://slow/c http://small/a http://h/d"},
            "/ /b /d /a /c",
        ),
        ({"location": 1, "similarity": 3}, {"/": "/a /b/c/lava"}, "/ /b/c/lava /a"),
    ],
    ids=str,
)
def test_each_of_hybrids_signals(weights, links, expected):
    corpus = web(links)
    corpus.seconds = {n: 2.0 for n, url in enumerate(corpus.urls) if url.host == "slow"}
    assert order(corpus, "hybrid", weights=weights) == expected


@pytest.mark.parametrize("telltale", ["anchor", "url"])
@pytest.mark.parametrize("seed", range(3))
def test_learned_finds_the_way_through_two_off_topic_pages(seed, telltale):
    corpus = as_corpus(hidden_targets(seed, telltale))

    def found(name, budget):
        nodes = Replay(corpus, load_strategy(name, Options(corpus.topic))).order()
        return sum(corpus.relevance[node] > 0 for node in itertools.islice(nodes, budget))

    assert found("learned", 300) >= 60
    assert found("learned", 800) >= 2 * found("best-first", 800) > 0


def test_learned_finds_a_way_that_takes_two_anchors_together():
    rng, pages = random.Random(0), {"/": ("home", {})}

    def add(parent, anchor, text=""):
        path = f"/{len(pages)}"
        pages[path], pages[parent][1][path] = (prose(path, 40) + text, {}), anchor
        return path

    for department in [add("/", prose(n, 1)) for n in range(15)]:
        for section in rng.sample(["People", "News", "Events", "About", "Jobs"], 5):
            above = add(department, section)
            for shelf in rng.sample(["Papers", "Calendar", "Photos", "Archive"], 4):
                is_way, listing = (section, shelf) == ("People", "Papers"), add(above, shelf)
                for _ in range(3):
                    add(listing, "Item", f" {TOPIC}" * 5 * is_way)
    corpus = as_corpus(pages)
    nodes = Replay(corpus, load_strategy("learned", Options(corpus.topic))).order()
    assert sum(corpus.relevance[node] > 0 for node in itertools.islice(nodes, 400)) == 45
