"""Generated webs with a topic."""

import random

from crawler.pages.page import Page
from crawler.replay.corpus import Corpus, Kind
from crawler.topics.terms import EDITION
from crawler.topics.topic import Topic, TopicRecord
from crawler.web.urls import parse_url
from tests.support.servers import prose

TOPIC = "volcano lava"


def hidden_targets(seed, telltale, sections=40):
    """By path, a page's text and its links' anchors. Targets lie behind two off-topic pages."""
    rng, pages = random.Random(seed), {}

    def add(level, is_way):
        name = prose(rng.random(), 1)
        word = (
            ["archive", "reports", "entry"][level]
            if is_way
            else rng.choice(["news", "shop", "help"])
        )
        path = f"/{word}/{name}" if telltale == "url" else f"/{name}"
        ways = [is_way and (level == 1 or n == 0) for n in range(5)] if level < 2 else []
        rng.shuffle(ways)
        text = prose(name, 40) + (f" {TOPIC}" * 5 if is_way and level == 2 else "")
        pages[path] = text, dict(add(level + 1, way) for way in ways)
        return path, f"{word} {name}" if telltale == "anchor" else "more"

    ways = [n % 4 == 0 for n in range(2 * sections)]
    rng.shuffle(ways)
    home = dict(add(0, way) for way in ways)
    return {"/": (prose("home", 40), home), **pages}


def as_corpus(pages, words=TOPIC):
    topic, paths = Topic(TopicRecord(words, edition=EDITION)), list(pages)
    urls = [parse_url(path if "://" in path else f"http://h{path}") for path in paths]
    links = [[paths.index(path) for path in anchors] for _, anchors in pages.values()]

    def read_page(node):
        text, anchors = pages[paths[node]]
        keyed = {urls[paths.index(path)].key: anchor for path, anchor in anchors.items()}
        topic.judge(page := Page(text=text, main_text=text, anchors=keyed))
        return page

    relevance = [read_page(node).relevance for node in range(len(paths))]
    return Corpus("web", urls, links, [Kind.PAGE] * len(urls), [0], read_page, topic, relevance)
