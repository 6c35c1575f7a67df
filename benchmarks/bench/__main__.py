"""Runs Crawlrank and its peers in turn, and prints the medians of all results so far.

    python -m benchmarks.bench [ROW ...] [--runs N] [--runs-of CRAWLER=N] [--quick]

Linux only. A trial that is run again replaces its earlier results; the others stay.
"""

import argparse
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from benchmarks.bench.needs import BenchError, exit_on_signals
from benchmarks.bench.report import draw_chart, ratio_table, trial_table
from benchmarks.bench.results import Results
from benchmarks.bench.rows import ROWS, USUAL_ROWS, trials_of
from benchmarks.bench.trials import TRIALS, Setting, check_needs
from tests.support.bench import ROOT, Bench

CRAWLERS = ["peers", *dict.fromkeys(trial.split("/")[1] for trial in TRIALS)]


def row_name(text):
    if text not in ROWS:
        raise argparse.ArgumentTypeError(f"{text!r} is none of {', '.join(ROWS)}")
    return text


def crawler_and_runs(text):
    name, _, count = text.partition("=")
    if name not in CRAWLERS or not count.isdecimal():
        raise argparse.ArgumentTypeError(f"give NAME=N, with one of {', '.join(CRAWLERS)}")
    return name, int(count)


def parse_options():
    parser = argparse.ArgumentParser(
        "python -m benchmarks.bench", description=__doc__.split("\n")[0]
    )
    add = parser.add_argument
    others = [row for row in ROWS if row not in USUAL_ROWS]
    rows = f"{', '.join(USUAL_ROWS)}; and only if named: {', '.join(others)}"
    add("rows", nargs="*", type=row_name, metavar="ROW", help=rows)
    add("--runs", type=int, metavar="N", help="of each trial (3); 0 only reports")
    add(
        "--runs-of",
        type=crawler_and_runs,
        action="append",
        default=[],
        metavar="CRAWLER=N",
        help="such as scrapy-redis=1, or peers=0 to run our side alone",
    )
    add("--quick", action="store_true", help="one run on small sites, to try the benchmark itself")
    add("--results", type=Path, metavar="FILE", help="build/bench.json, or build/bench-quick.json")
    add("--chart", type=Path, metavar="FILE", help="draw the two manuals' rates, as PNG or SVG")
    return parser.parse_args()


def runs_of(trial, options):
    crawler, chosen = trial.split("/")[1], dict(options.runs_of)
    runs = (1 if options.quick else 3) if options.runs is None else options.runs
    if not crawler.startswith("crawlrank"):
        runs = chosen.get("peers", runs)
    return chosen.get(crawler, runs)


def run_in_turn(plan, setting, results):
    """Returns the failures. One does not end the other trials, which may take an hour."""
    failures = {}
    for turn in range(max(plan.values(), default=0)):
        for trial in [each for each, runs in plan.items() if turn < runs and each not in failures]:
            try:
                with (
                    tempfile.TemporaryDirectory(dir=setting.scratch) as folder,
                    closing(Bench(Path(folder))) as bench,
                ):
                    figures = TRIALS[trial](bench, setting)
            except BenchError as error:
                failures[trial] = outcome = str(error)
            else:
                results.add(trial, figures)
                outcome = "{pages:,} pages in {seconds:.1f} s, {rate:.0f} a second, CPU {cpu:.2f} s"
                outcome = (outcome + ", steal {steal:.0%}").format(**figures)
            print(f"{trial}, run {turn + 1} of {plan[trial]}: {outcome}", file=sys.stderr)
    return failures


def main():
    options = parse_options()
    default_file = ROOT / "build" / ("bench-quick.json" if options.quick else "bench.json")
    results = Results(options.results or default_file)
    trials = trials_of(options.rows or USUAL_ROWS)
    plan = {trial: runs for trial in trials if (runs := runs_of(trial, options)) > 0}
    with tempfile.TemporaryDirectory(prefix="crawlrank-bench-") as scratch:
        setting = Setting(Path(scratch), options.quick)
        for trial in plan:
            check_needs(trial, setting)
        failures = run_in_turn(plan, setting, results)
    print(ratio_table(results), trial_table(results), sep="\n\n")
    if options.chart:
        draw_chart(results, options.chart)
    faults = [f"{trial} failed; any figures for it are of earlier runs." for trial in failures]
    if differences := list(results.disagreements()):
        faults += ["The crawlers did not fetch the same pages:", *differences]
    if faults:
        raise BenchError("\n".join(faults))


if __name__ == "__main__":
    exit_on_signals()
    try:
        main()
    except BenchError as error:
        sys.exit(str(error))
