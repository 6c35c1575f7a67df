"""How much of a subject each strategy finds within a budget, by labels that it does not see.

python -m benchmarks.focus SOURCE [--set NAME] [--strategies A,B] [--model M] [--examples]

SOURCE is wikispeedia.jsonl.gz, cloud-docs.jsonl.gz, or the folder of a job called `python` that
has crawled all of the Python manual. The sets of subjects are in `focus_subjects.py`.
"""

import argparse
import gzip
import itertools
import json
import random
import re
import statistics
from pathlib import Path

from benchmarks.focus_subjects import SUBJECTS
from crawler.replay.corpus import Kind
from crawler.replay.graph_files import read_graph
from crawler.replay.simulation import Replay
from crawler.replay.stored_jobs import read_jobs
from crawler.strategies import Options, load_strategy
from crawler.topics.terms import EDITION
from crawler.topics.topic import Group, Topic, TopicRecord

BUDGETS = {"wikispeedia": 300, "cloud-docs": 150, "python": 60}
STRATEGIES = "bfs,fish,shark,best-first,hybrid,learned"


def remember_embeddings():
    """Every subject judges the same pages."""
    from crawler.topics.embedding import Embedder

    embed, known = Embedder._mean, {}

    def cached(self, texts):
        if (key := tuple(texts)) not in known:
            known[key] = embed(self, texts)
        return known[key]

    Embedder._mean = cached


def labels_and_texts(source):
    if not source.is_dir():
        with gzip.open(source, "rt") as lines:
            nodes = list(map(json.loads, lines))
        return [
            (" ".join(node.get("labels") or [node.get("url", "")]), node["text"]) for node in nodes
        ]
    corpus, found = read_jobs([source], Topic(TopicRecord("python", edition=EDITION))), []
    for node, kind in enumerate(corpus.kinds):
        page = corpus.read_page(node) if kind is Kind.PAGE else None
        chapter = page and re.search(r'nav-item-2"><a href="([^"]+)', page.markup)
        found.append((chapter[1], page.main_text) if chapter else ("", ""))
    return found


def main(options):
    source, strategies = options.source, options.strategies.split(",")
    name, nodes = source.name.partition(".")[0], labels_and_texts(source)
    if options.model:
        remember_embeddings()
    print("| Subject |", " | ".join(strategies), "| F1 of on-topic |")
    rows = []
    for label, words in SUBJECTS[name][options.set].items():
        wanted = {n for n, (labels, _) in enumerate(nodes) if label in labels}
        record = TopicRecord(words, model=options.model, edition=EDITION)
        if options.examples:
            texts = [nodes[n][1] for n in random.Random(0).sample(sorted(wanted), 5)]
            record = TopicRecord(
                groups=(Group.of(None, texts),), model=options.model, edition=EDITION
            )
        topic = Topic(record)
        corpus = read_jobs([source], topic) if source.is_dir() else read_graph(source, topic)
        orders = (Replay(corpus, load_strategy(s, Options(topic))).order() for s in strategies)
        found = (wanted & set(itertools.islice(each, BUDGETS[name])) for each in orders)
        row = [len(each) / len(wanted) for each in found]
        taken = {n for n, value in enumerate(corpus.relevance) if value >= topic.threshold}
        rows.append([*row, 2 * len(taken & wanted) / (len(taken) + len(wanted))])
        print(f"| {label} ({len(wanted)}) |", " | ".join(f"{x:.0%}" for x in rows[-1]), "|")
    means = map(statistics.mean, zip(*rows, strict=True))
    print("| Mean |", " | ".join(f"{mean:.1%}" for mean in means), "|")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("source", type=Path)
    parser.add_argument("--set", default="held-out", choices=["tuning", "held-out", "fresh"])
    parser.add_argument("--strategies", default=STRATEGIES)
    parser.add_argument("--model")
    parser.add_argument("--examples", action="store_true", help="five pages in place of keywords")
    main(parser.parse_args())
