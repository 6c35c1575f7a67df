"""Long pages, action pages and real anchors."""

import itertools
import json
import random

import pytest
from xxhash import xxh32_intdigest

from crawler.errors import CrawlError
from crawler.pages.page import Page, Sample
from crawler.replay.corpus import Kind
from crawler.replay.graph_files import read_graph
from crawler.replay.simulation import Replay
from crawler.strategies import Options, load_strategy
from crawler.topics.terms import EDITION
from crawler.topics.topic import Topic, TopicRecord
from tests.support.servers import prose
from tests.support.webs import TOPIC, as_corpus


def relevance(passages, edition=EDITION):
    """Each passage has 300 words, of which the given number are the keyword."""
    words = (f"w{n}x" for n in itertools.count())
    text = " ".join(
        " ".join(["lava"] * uses + [*itertools.islice(words, 300 - uses)]) for uses in passages
    )
    Topic(TopicRecord("lava", edition=edition)).judge(page := Page(main_text=text))
    return page.relevance


def test_a_long_page_is_as_relevant_as_its_passages():
    assert relevance([3] * 40) == relevance([3]) == relevance([3], edition=1) > 0.07
    assert relevance([3] + [0] * 39) < 0.07


def test_a_job_of_the_first_edition_keeps_its_measure():
    assert relevance([3] * 40, edition=1) == pytest.approx(0.053, abs=0.001)


@pytest.mark.parametrize("fault", ["noindex", "junk", "failure", "excerpts", "no text of its own"])
def test_learned_passes_over_pages_that_give_no_content(fault):
    rng, pages = random.Random(0), {}
    names = [f"{prose(n, 1)}{n}" for n in range(80)]
    for name in names:
        actions = {f"/do?page={name}&act={act}": f"{act} volcano" for act in ("edit", "log", "in")}
        articles = {f"/wiki/{other}": other for other in rng.sample(names, 6) if other != name}
        text = f"{prose(name, 40)} {TOPIC}"
        pages |= {f"/wiki/{name}": (text, actions | articles)} | dict.fromkeys(actions, (text, {}))
    corpus = as_corpus(pages)
    read, is_action = corpus.read_page, ["?" in url.path for url in corpus.urls]
    if fault == "failure":
        corpus.kinds = [Kind.FAILURE if each else Kind.PAGE for each in is_action]

    def read_page(node):
        page = read(node)
        marks = [xxh32_intdigest(page.text.encode()) if fault == "excerpts" else node]
        page.sample = Sample(marks, [500], True)
        if is_action[node]:
            page.noindex, page.is_junk = fault == "noindex", fault == "junk"
            if fault == "no text of its own":
                page.sample = Sample([], [], True)
        return page

    corpus.read_page = read_page
    order = Replay(corpus, load_strategy("learned", Options(corpus.topic))).order()
    assert sum(is_action[node] for node in itertools.islice(order, 60)) <= 6


def test_learned_follows_words_that_it_has_met_on_relevant_pages():
    pages = {"/": ("home", {"/1": "volcano", "/2": "", "/3": ""})}
    pages["/1"] = (f"{TOPIC} pumice pumice", {})
    pages["/2"] = ("bread flour flour", {})
    pages["/3"] = ("more", {"/4": "flour", "/5": "unheard", "/6": "pumice"})
    corpus = as_corpus(pages | {path: ("", {}) for path in pages["/3"][1]})
    learned = load_strategy("learned", Options(corpus.topic, refresh_pages=1))
    assert list(Replay(corpus, learned).order())[-3:] == [6, 5, 4]


def test_a_graph_file_gives_its_own_anchors_or_else_titles(tmp_path):
    def read(anchors):
        first = {"links": [1, 2, 1], "anchors": anchors, "title": "Home"}
        nodes = [first, {"links": [0], "title": "One"}, {"title": "Two"}]
        (tmp_path / "graph").write_text("\n".join(map(json.dumps, nodes)))
        return read_graph(tmp_path / "graph", None)

    corpus = read(["hot", "cold", "lava"])
    assert [*corpus.read_page(0).anchors.values()] == ["hot lava", "cold"]
    assert [*corpus.read_page(1).anchors.values()] == ["Home"]
    with pytest.raises(CrawlError, match="as many anchors as links"):
        read(["hot"])
