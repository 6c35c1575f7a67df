"""How much of a subject each strategy finds in 300 pages of Wikispeedia, by its editors' labels.

.venv/bin/python -m benchmarks.focus wikispeedia.jsonl.gz [--model NAME] [--examples]
"""

import argparse
import gzip
import itertools
import json
import random
import statistics
from pathlib import Path

from crawler.replay.graph_files import read_graph
from crawler.replay.simulation import Replay
from crawler.strategies import Options, load_strategy
from crawler.topics.terms import EDITION
from crawler.topics.topic import Group, Topic, TopicRecord

BUDGET = 300
STRATEGIES = ("bfs", "hits", "fish", "shark", "best-first", "hybrid", "learned")
SUBJECTS = {
    "Birds": "bird birds species nest plumage wings",
    "subject.Music": "music band album song composer",
    "Dinosaurs": "dinosaur fossil jurassic cretaceous",
    "Chemical_elements": "chemical element atomic metal",
    "subject.Mathematics": "mathematics theorem algebra geometry number",
    "Space_Astronomy": "planet star galaxy astronomy orbit",
    "Storms": "hurricane storm tropical cyclone",
    "Mammals": "mammal species fur carnivore",
}


def remember_embeddings():
    """Every subject judges the same pages."""
    from crawler.topics.embedding import Embedder

    embed, known = Embedder._mean, {}

    def cached(self, texts):
        if (key := tuple(texts)) not in known:
            known[key] = embed(self, texts)
        return known[key]

    Embedder._mean = cached


def main(options):
    with gzip.open(options.graph, "rt") as lines:
        nodes = list(map(json.loads, lines))
    if options.model:
        remember_embeddings()
    print("| Subject |", " | ".join(STRATEGIES), "| F1 of on-topic |")
    rows = []
    for label, words in SUBJECTS.items():
        wanted = {n for n, node in enumerate(nodes) if any(label in x for x in node["labels"])}
        record = TopicRecord(words, model=options.model, edition=EDITION)
        if options.examples:
            texts = [nodes[n]["text"] for n in random.Random(0).sample(sorted(wanted), 5)]
            record = TopicRecord(
                groups=(Group.of(None, texts),), model=options.model, edition=EDITION
            )
        corpus = read_graph(options.graph, topic := Topic(record))
        orders = (Replay(corpus, load_strategy(s, Options(topic))).order() for s in STRATEGIES)
        row = [len(wanted & set(itertools.islice(each, BUDGET))) / len(wanted) for each in orders]
        taken = {n for n, value in enumerate(corpus.relevance) if value >= topic.threshold}
        rows.append([*row, 2 * len(taken & wanted) / (len(taken) + len(wanted))])
        print(f"| {label} ({len(wanted)}) |", " | ".join(f"{x:.0%}" for x in rows[-1]), "|")
    means = map(statistics.mean, zip(*rows, strict=True))
    print("| Mean |", " | ".join(f"{mean:.0%}" for mean in means), "|")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("graph", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--examples", action="store_true", help="five pages in place of keywords")
    main(parser.parse_args())
