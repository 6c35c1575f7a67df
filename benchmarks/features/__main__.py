"""Runs each feature on jobs of several sizes, and prints the CPU time and the peak memory.

    python -m benchmarks.features [PATTERN] [--pages N ...] [--folder FOLDER]

Linux only. The folder keeps the jobs and the results, so a later run can repeat a few features.
"""

import argparse
import contextlib
import json
import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from benchmarks.bench.needs import BenchError, exit_on_signals
from benchmarks.bench.report import markdown_table
from benchmarks.bench.usage import adopt_orphans, children_of, cpu_seconds, megabytes, reap
from benchmarks.features.job import NAME, Job
from benchmarks.features.table import FEATURES
from tests.support.bench import ROOT

# Reading a process's memory costs CPU, so a long run is sampled less often.
_LEAST_PAUSE, _MOST_PAUSE, _GROWTH = 0.1, 1, 1.01


def parse_options():
    parser = argparse.ArgumentParser(
        "python -m benchmarks.features", description=__doc__.split("\n")[0]
    )
    add = parser.add_argument
    add("pattern", nargs="?", default="", help="only rows that match, such as 'search / python'")
    add("--pages", type=int, nargs="+", default=[3000, 300_000], metavar="N")
    add("--folder", type=Path, default=ROOT / "build/features", help="build/features")
    add("--report", action="store_true", help="run nothing, and print the results so far")
    options = parser.parse_args()
    options.features = [f for f in FEATURES if re.search(options.pattern, f.key, re.IGNORECASE)]
    if not options.features:
        parser.error(f"no row matches {options.pattern!r}")
    return options


def measure(feature, job, thread):
    """Memory is that of the feature's own processes, and so not Redis's."""
    feature.prepare(job)
    servers, cpu_before, peak = children_of(os.getpid()), cpu_seconds(job.bench), 0
    running, pause = thread.submit(feature.run, job), _LEAST_PAUSE
    while wait([running], pause).not_done:
        pause = min(pause * _GROWTH, _MOST_PAUSE)
        own = children_of(os.getpid()) - servers
        peak = max(peak, sum(megabytes(pid, "Pss") for pid in own))
    running.result()
    reap(children_of(os.getpid()) - servers)
    return {"cpu": cpu_seconds(job.bench) - cpu_before, "megabytes": peak}


def results_in(folder):
    file = folder / "results.json"
    return json.loads(file.read_text()) if file.exists() else {}


def run(features, folder, pages):
    """Returns the keys of those that failed."""
    failed = []
    with ThreadPoolExecutor(1) as thread, Job(folder, pages) as job:
        lacks_job = not (job.bench.crawls / NAME).exists() and FEATURES[0] not in features
        if lacks_job and any(feature.needs_job for feature in features):
            features = [FEATURES[0], *features]
        for feature in features:
            job.tidy()
            try:
                with job.undoing() if feature.is_undone else contextlib.nullcontext():
                    figures = measure(feature, job, thread)
            except BenchError as error:
                figures = None
                failed.append(feature.key)
                print(error, file=sys.stderr)
            results = results_in(folder) | {feature.key: figures}
            (folder / "results.json").write_text(json.dumps(results, indent=1))
            print(f"{pages:,} pages, {feature.key}: {cell(results, feature)}", file=sys.stderr)
        job.tidy()
    return failed


def cell(results, feature):
    if feature.key not in results:
        return "not measured"
    figures = results[feature.key]
    return "{cpu:,.1f} s, {megabytes:,.0f} MB".format(**figures) if figures else "failed"


def main():
    options, failed = parse_options(), []
    folders = {pages: options.folder.resolve() / str(pages) for pages in options.pages}
    for pages, folder in () if options.report else folders.items():
        failed += run(options.features, folder, pages)
    results = list(map(results_in, folders.values()))
    lines = [[f.name, f.way, *(cell(each, f) for each in results)] for f in options.features]
    print(markdown_table(["Feature", "Way", *(f"{pages:,} pages" for pages in folders)], lines))
    if failed:
        raise BenchError(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    exit_on_signals()
    adopt_orphans()
    try:
        main()
    except BenchError as error:
        sys.exit(str(error))
