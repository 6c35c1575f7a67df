"""A replay holds little for each page, and nothing that it has done with."""

import gc
import random
import tracemalloc

import pytest

from crawler.pages.page import Page
from crawler.pages.passages import Passage
from crawler.replay.corpus import Corpus, Kind
from crawler.replay.simulation import Replay
from crawler.replay.spool import spooled
from crawler.strategies import Options, load_strategy
from crawler.strategies.forum.survey import Address, Link, Passages, Sighting, Survey
from crawler.web.urls import parse_url


def web(pages, links_each):
    rng = random.Random(0)
    urls = [parse_url(f"http://h/{node}") for node in range(pages)]
    links = [rng.sample(range(1, pages), links_each) for _ in urls]
    return Corpus("web", urls, links, [Kind.PAGE] * pages, [0], lambda node: Page())


def replay(corpus, strategy):
    return list(Replay(corpus, load_strategy(strategy, Options())).order())


def test_a_spool_reads_each_value_once_and_gives_it_back_whole():
    rng, asked = random.Random(0), []
    values = [None, *(Page(text=rng.randbytes(rng.randrange(9000)).hex()) for _ in range(49))]
    look_up = spooled(lambda node: asked.append(node) or values[node], len(values))
    nodes = [0, *rng.choices(range(len(values)), k=300), 0]
    assert [look_up(node) for node in nodes] == [values[node] for node in nodes]
    assert asked == list(dict.fromkeys(nodes))


@pytest.mark.parametrize("strategy", ["opic", "content"])
def test_a_waiting_url_takes_no_more_room_for_each_link_to_it(strategy):
    def peak(corpus):
        tracemalloc.start()
        try:
            assert len(replay(corpus, strategy)) > 290
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    replay(web(10, 2), strategy)  # For its imports.
    # A heap may grow to twice its URLs before it is made anew beside the old one.
    assert peak(web(300, 80)) < 3 * peak(web(300, 8))


def test_forum_leaves_no_survey_to_the_garbage_collector():
    gc.collect()
    gc.disable()
    try:
        assert len(replay(web(40, 5), "forum")) > 10
        assert not any(isinstance(each, Address) for each in gc.get_objects())
    finally:
        gc.enable()


def test_packed_passages_are_as_a_list_of_them():
    rng = random.Random(0)
    for count in range(30):
        listed = [Passage(rng.randrange(9), n, rng.getrandbits(32)) for n in range(count)]
        packed, marks = Passages(listed), set(rng.sample(range(9), 3))
        packed.remove(marks)
        kept = [passage for passage in listed if passage.mark not in marks]
        assert (list(packed), len(packed)) == (kept, len(kept))


def test_an_address_keeps_each_of_its_anchors():
    rng = random.Random(0)
    for count in range(30):
        anchors = rng.choices(["", "a", "ba", "a b", "\0", "ÿ", "帖子"], k=count)
        survey, links = Survey(), [Link("/to", anchor, False) for anchor in ["1", *anchors]]
        survey.add(0, "http://host/", 0, Sighting("", [], 0, links), [1] * len(links))
        assert sorted(survey.urls[1].anchors) == sorted({"1", *anchors})
        assert survey.urls[0].anchors == []
