"""What a Batch costs: a CrawlSpider on a manual, into SQLite. `python -m benchmarks.batches`"""

import argparse
import asyncio
import contextlib
import json
import sqlite3
import statistics
import tempfile
from pathlib import Path

from benchmarks.bench import crawlers
from benchmarks.bench.sites import MANUALS
from benchmarks.bench.trials import Setting, on_manual
from examples.sqlite_pipeline import SqlitePipeline
from tests.support.bench import Bench


class Held(SqlitePipeline):
    """The example as it is."""


class Unsafe(SqlitePipeline):
    """The same batches, but in a list, which a kill would lose."""

    def __init__(self, crawler):
        super().__init__(crawler)
        self.batch, self.rows = self, []

    async def add(self, row):
        self.rows.append(row)
        if len(self.rows) >= 1000:
            await self.flush()

    async def flush(self):
        rows, self.rows = self.rows, []
        self.write(rows)


class HeldAndSlow(SqlitePipeline):
    """As with a store that is far away."""

    async def write(self, rows):
        await asyncio.sleep(0.2)
        super().write(rows)


def trial(site, pipeline):
    with tempfile.TemporaryDirectory() as name, contextlib.closing(Bench(Path(name))) as bench:
        bench.make_tests_importable()
        pipelines = json.dumps({f"benchmarks.batches.{pipeline.__name__}": 1})
        crawler, setting = crawlers.CRAWL_SPIDERS["crawlrank-add-on"], Setting(bench.folder, False)
        figures = on_manual(site, crawler, bench, setting, ITEM_PIPELINES=pipelines)
        with contextlib.closing(sqlite3.connect(bench.folder / "items.db")) as db:
            return figures | {"rows": db.execute("SELECT count(*) FROM items").fetchone()[0]}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--site", default="postgresql", choices=MANUALS)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    results = {pipeline: [] for pipeline in (Unsafe, Held, HeldAndSlow)}
    for _ in range(arguments.rounds):
        for pipeline, trials in results.items():
            trials.append(trial(arguments.site, pipeline))
    for pipeline, trials in results.items():
        medians = (
            f"{name} {statistics.median(each[name] for each in trials):,.2f}"
            for name in ("pages", "rows", "seconds", "cpu")
        )
        print(f"{pipeline.__name__:<12}", *medians, sep="  ")


if __name__ == "__main__":
    main()
