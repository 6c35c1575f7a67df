"""The strategy `forum` beside BFS, in real crawls on loopback.

python -m benchmarks.forums [STYLE ...] [--machina PYTHON]

PYTHON is that of a virtual environment with django-machina.
"""

import argparse
import contextlib
import json
import re
import tempfile
from collections import Counter
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from tests.support.bench import Bench
from tests.support.forums import STYLES, Forum, figures
from tests.support.servers import unused_port, wait_until


def crawl(bench, seed, strategy, workers, name):
    options = {"strategy": strategy, "job": f"{name}-{strategy}", "max_pages": 20_000}
    started = [bench.start(seed, **options) for _ in range(workers)]
    return max((worker.succeeds(900).log for worker in started), key=len)


def report(name, strategy, truths, thread_pages, log, options):
    found = figures(truths, thread_pages, options.sample)
    text = ", ".join(
        f"{k} {v:.1%}" if isinstance(v, float) else f"{k} {v}" for k, v in found.items()
    )
    print(f"{name} ({len(thread_pages)} thread pages), {strategy}: {text}", flush=True)
    if options.verbose:
        print("Fetches after the sample:", Counter(each[0] for each in truths[options.sample :]))
        print(log[log.find("Finished") :])


def generated(bench, style, options):
    forum = Forum(style, options.threads, options.seed)
    for strategy in options.strategies:
        site = bench.site(forum)
        log = crawl(bench, site.url, strategy, options.workers, style)
        truths = list(map(forum.truth, site.paths))
        report(style, strategy, truths, forum.thread_pages, log, options)


def machina_truth(path):
    parts = urlsplit(path)
    query = parse_qs(parts.query)
    found = re.fullmatch(r"/forum/[^/]*-(\d+)/(?:topic/[^/]*-(\d+)/)?", parts.path)
    if not found or query.keys() - {"page"}:
        return ("home" if path == "/" else "other", 0, 0)
    page = int(query.get("page", [1])[0])
    return ("thread", int(found[2]), page) if found[2] else ("board", int(found[1]), page)


def machina(bench, options):
    port, script = unused_port(), Path(__file__).with_name("forums_machina.py")
    server = bench.run(options.machina, script, port, options.threads)
    ready = wait_until(lambda: re.search(r"READY (.*)\n|Traceback", server.log), 300)
    assert ready[1], server.log
    thread_pages = {("thread", *pair) for pair in json.loads(ready[1])}
    for strategy in options.strategies:
        start = len(server.log)
        log = crawl(bench, f"http://127.0.0.1:{port}/", strategy, options.workers, "machina")
        truths = list(map(machina_truth, re.findall(r'"GET (\S+)', server.log[start:])))
        report("machina", strategy, truths, thread_pages, log, options)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("styles", nargs="*")
    parser.add_argument("--machina", metavar="PYTHON")
    parser.add_argument("--strategies", nargs="+", default=["forum", "bfs"])
    for name, default in {"threads": 300, "workers": 2, "sample": 100, "seed": 1}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--verbose", action="store_true", help="show each crawl's summary")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Bench(Path(folder))) as bench:
        for style in options.styles or ([] if options.machina else STYLES):
            generated(bench, style, options)
        if options.machina:
            machina(bench, options)


if __name__ == "__main__":
    main()
