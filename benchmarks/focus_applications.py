"""What a crawl with a topic spends its requests on in a web application, on loopback.

python -m benchmarks.focus_applications RECORDING... [--strategy NAME] [--pages N] [--list]

`content.py` describes the recordings. An article is wanted if its own text is on topic.
"""

import argparse
import contextlib
import statistics
import tempfile
from pathlib import Path

from benchmarks.content import paths_fetched, read_recording
from crawler.pages.page import Page
from crawler.topics.terms import EDITION
from crawler.topics.topic import Topic, TopicRecord
from tests.support.bench import Bench

TOPICS = (
    "planet star galaxy astronomy orbit",
    "chemical element atomic metal",
    "war battle military army weapon",
)


def is_wanted(article, topic):
    topic.judge(page := Page(article["title"], main_text=article["text"]))
    return page.relevance >= topic.threshold


def measure(bench, recording, words, options):
    """The share of the wanted articles that is found, and that of requests for any article."""
    topic = Topic(TopicRecord(words, edition=EDITION))
    articles = {path: each["article"] for path, each in recording.items() if "article" in each}
    wanted = {path for path, article in articles.items() if is_wanted(article, topic)}
    paths = paths_fetched(
        bench, recording, topic=words, strategy=options.strategy, max_pages=options.pages
    )
    for path in paths if options.list else ():
        print("wanted " if path in wanted else "article" if path in articles else "other  ", path)
    found = len(wanted.intersection(paths)) / len(wanted) if wanted else None
    return found, len(articles.keys() & paths) / len(paths)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("recordings", type=Path, nargs="+")
    parser.add_argument("--strategy", default="learned")
    parser.add_argument("--pages", type=int, default=100)
    parser.add_argument("--list", action="store_true", help="print each request")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Bench(Path(folder))) as bench:
        bench.make_tests_importable()
        for file in options.recordings:
            recording = read_recording(file)
            rows = [measure(bench, recording, words, options) for words in TOPICS]
            found = statistics.mean(share for share, _ in rows if share is not None)
            spent = statistics.mean(share for _, share in rows)
            print(
                f"{file.name}: {found:.0%} of the wanted articles; "
                f"{spent:.0%} of requests were for articles",
                flush=True,
            )


if __name__ == "__main__":
    main()
