"""The mean share of stale pages under each revisit policy, on real and on generated changes.

.venv/bin/python -m benchmarks.freshness [open-terms-archive.tsv]
"""

import argparse
import statistics
from dataclasses import replace
from pathlib import Path

from crawler.recrawl import POLICIES, load_policy
from crawler.replay.change_files import read_changes
from crawler.replay.changes import ChangingPage
from crawler.replay.revisits import RevisitReplay
from tests.support.workloads import DAY, mixed, sections

SEEDS = range(5)
ARCHIVE_PAGES = 699


def row(label, histories, a_day, step=0, policies=POLICIES):
    """The mean over the seeds, of the weight that is stale where pages have weights."""
    cells = []
    for name in policies:
        stale = [
            RevisitReplay(changes, load_policy(name), a_day / DAY, step=step, seed=seed)
            .run()
            .weighted
            for seed, changes in zip(SEEDS, histories, strict=True)
        ]
        cells.append(f"{name} {statistics.mean(stale):.2%} (sd {statistics.stdev(stale):.2%})")
    print(f"{label}, {a_day} a day:", ", ".join(cells), flush=True)


def archive(path):
    changes = read_changes(path)
    named = {int(page.name): page for page in changes.pages}
    pages = [named.get(n) or ChangingPage(str(n)) for n in range(ARCHIVE_PAGES)]
    for label, part, a_day in [
        ("All pages", pages, 23),
        ("All pages", pages, 50),
        ("Even pages (tuned on)", pages[::2], 25),
        ("Odd pages", pages[1::2], 25),
    ]:
        histories = [replace(changes, pages=part)] * len(SEEDS)
        row(label, histories, a_day, DAY, ("uniform", "history"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", nargs="?", type=Path)
    if path := parser.parse_args().archive:
        archive(path)
    row("Mixed rates", [mixed(500, 365, seed) for seed in SEEDS], 35)
    row("Zipf weights", [mixed(500, 365, seed, weighted=True) for seed in SEEDS], 35)
    row("Sections", [sections(2000, 180, seed) for seed in SEEDS], 70)


if __name__ == "__main__":
    main()
