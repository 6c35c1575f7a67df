"""The share of a web application's articles that as many requests fetch, in crawls on loopback.

python -m benchmarks.content FOLDER [--strategies content,opic] [--concurrency 1]

FOLDER holds recordings named *.jsonl.xz. Each line is an answer: `path`, `status`, `headers` and
`body`, with ORIGIN for the host, and `article` if it is an article's own page.
"""

import argparse
import contextlib
import json
import lzma
import tempfile
from pathlib import Path
from urllib.parse import unquote

from tests.support.bench import Bench
from tests.support.servers import Answer

# Recorded pages may link to 127.0.0.1.
ADDRESS = "127.0.0.77"


def read_recording(file):
    with lzma.open(file, "rt", encoding="utf-8") as lines:
        return {unquote(answer["path"]): answer for answer in map(json.loads, lines)}


def paths_fetched(bench, recording, concurrency=1, **arguments):
    def serve(asked):
        if not (answer := recording.get(unquote(asked.path))):
            return Answer(status=404)
        origin = site.url.split("/")[2]
        headers = {k: v.replace("ORIGIN", origin) for k, v in answer["headers"].items()}
        return Answer(answer["body"].replace("ORIGIN", origin), answer["status"], headers)

    site = bench.site(serve, ADDRESS)
    bench.crawl(
        site.url,
        CONCURRENT_REQUESTS_PER_DOMAIN=concurrency,
        HOST_RESOLVER="tests.support.resolver.PrefixResolver",
        **arguments,
    )
    return list(map(unquote, site.paths))


def share_fetched(bench, recording, strategy, concurrency):
    articles = {path for path, answer in recording.items() if "article" in answer}
    paths = paths_fetched(bench, recording, concurrency, strategy=strategy, max_pages=len(articles))
    return len(articles.intersection(paths)) / len(articles)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--strategies", default="content,opic")
    parser.add_argument("--concurrency", type=int, nargs="+", default=[1])
    options = parser.parse_args()
    if not (files := sorted(options.folder.glob("*.jsonl.xz"))):
        parser.error(f"{options.folder} has no *.jsonl.xz")
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Bench(Path(folder))) as bench:
        bench.make_tests_importable()
        for file in files:
            recording = read_recording(file)
            for strategy in options.strategies.split(","):
                for concurrency in options.concurrency:
                    share = share_fetched(bench, recording, strategy, concurrency)
                    print(
                        f"{file.name}, {strategy}, {concurrency} at a time: {share:.1%}", flush=True
                    )


if __name__ == "__main__":
    main()
