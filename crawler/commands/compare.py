"""`scrapy compare`: which order, or which revisit policy, suits a site."""

import argparse
import gc
import json
import re
import sys
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from scrapy.exceptions import UsageError

from crawler.cli import SettingsCommand
from crawler.config import values
from crawler.errors import CrawlError
from crawler.recrawl import POLICIES
from crawler.replay.corpus import Corpus
from crawler.replay.graph_files import read_graph
from crawler.strategies import (
    BUILT_IN,
    Options,
    Strategy,
    load_strategy,
    read_weights,
    strategy_class,
    strategy_name,
)
from crawler.text import printable
from crawler.topics.sources import TopicSource
from crawler.topics.topic import Topic
from crawler.worker.uploads import storage_for

WORK_BOTH_WAYS = ("best-first", "hits", "hybrid")
FOR_ORDERS = ("graph", "strategies", "topic", "examples", "model", "threshold", "weights")
FOR_REVISITS = ("policies", "budgets", "least", "step")
NO_PLOT = Path("none")
NO_FORUM = "No threads were recognised, so forum is left out. --strategies can name it."
NEEDS_PLOTS = "To draw the curves, install the `plots` extra: pip install 'crawlrank[plots]'"


class Command(SettingsCommand):
    examples = ("compare --strategies bfs,content --pages 10%", "compare --changes")

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        add = parser.add_argument
        add("--job", action="append", default=[], help="a job to replay; twice for two together")
        add(
            "--graph",
            action="append",
            default=[],
            type=Path,
            metavar="FILE",
            help="a file of links to replay",
        )
        add("--strategies", metavar="A,B", help="those to compare (default: all that apply)")
        add("--pages", metavar="N", help="replay only this many pages, or a share such as 10%%")
        add("--topic", help="keywords or a file of them (default: the job's topic)")
        add("--examples", help="files or folders of example pages")
        add("--model", help="a sentence-embedding model to judge relevance")
        add("--threshold", help="the least relevance that counts as on topic")
        add("--weights", default="", help="of hybrid's signals, such as importance:1,similarity:2")
        add(
            "--plot",
            type=Path,
            metavar="FILE",
            help="a .png or .svg for the curves, or none (default: compare.png)",
        )
        add("--json", action="store_true", help="print JSON, a line a job or graph")
        add = parser.add_argument_group("Revisit policies").add_argument
        add(
            "--changes",
            nargs="?",
            const=True,
            metavar="FILE",
            help="replay rows of page and time, or a job's changes; --pages is the pages in all",
        )
        add("--policies", metavar="A,B", help=f"those to compare (default: {','.join(POLICIES)})")
        add(
            "--budgets",
            metavar="A,B",
            help="rates of visits, such as 25/d,50/d (default: around the rate of change)",
        )
        add("--least", metavar="TIME", help="the least interval between visits to a page")
        add("--step", metavar="TIME", help="move time in steps, such as 1d for a daily crawl")

    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        if args:
            raise UsageError(f"unexpected: {' '.join(args)}")
        gc.set_threshold(100_000)  # A large graph is millions of objects, none of them garbage.
        _check_options(opts)
        _check_plot(opts.plot)
        if opts.changes is None:
            self._compare_orders(opts)
        else:
            self._compare_policies(opts)

    def _compare_orders(self, opts: argparse.Namespace) -> None:
        # Every command is imported at every start, and these bring SciPy.
        from crawler.replay.comparison import Comparison
        from crawler.replay.tables import as_data, as_text

        comparisons = []
        for corpus in self._corpora(opts):
            comparison = Comparison(corpus, _page_limit(opts.pages, corpus))
            comparison.run(_strategies(opts, corpus), _announce)
            _announce("")
            text = json.dumps(as_data(comparison)) if opts.json else as_text(comparison) + "\n"
            print(printable(text), flush=True)
            comparisons.append(comparison)
        _draw(opts.plot, lambda plots, path: plots.draw(comparisons, path))

    def _compare_policies(self, opts: argparse.Namespace) -> None:
        from crawler.replay.change_files import read_changes
        from crawler.replay.changes import changes_of_job
        from crawler.replay.freshness import MOST_PAGES, FreshnessComparison

        names = values.words(opts.policies or "")
        policies = [values.parse("--policies", name, values.one_of(*POLICIES)) for name in names]
        budgets = re.split(r"(?<=[a-zA-Z])[,;\s]+(?=\d)", opts.budgets) if opts.budgets else []
        rates = [values.parse("--budgets", budget, values.rate) for budget in budgets]
        least = values.parse("--least", opts.least or 0, values.duration())
        step = values.parse("--step", opts.step or 0, values.duration())
        if opts.changes is True:
            changes = changes_of_job(self._folders(opts)[0])
        else:
            changes = read_changes(Path(opts.changes))
        if opts.pages:
            changes.fill_to(values.parse("--pages", opts.pages, values.whole(1, MOST_PAGES)))
        comparison = FreshnessComparison(changes, rates, least, step)
        comparison.run(policies, _announce)
        _announce("")
        print(printable(json.dumps(comparison.as_data()) if opts.json else comparison.as_text()))
        _draw(opts.plot, lambda plots, path: plots.draw_staleness(comparison, path))

    def _folders(self, opts: argparse.Namespace) -> list[Path]:
        return [storage_for(self.settings).find(name) for name in opts.job or [None]]

    def _corpora(self, opts: argparse.Namespace) -> Iterator[Corpus]:
        from crawler.replay.stored_jobs import read_jobs

        topic = _topic(opts)
        if opts.job or not opts.graph:
            yield read_jobs(self._folders(opts), topic)
        yield from (read_graph(path, topic) for path in opts.graph)


def _check_options(opts: argparse.Namespace) -> None:
    of_orders = opts.changes is None
    for name in FOR_REVISITS if of_orders else FOR_ORDERS:
        if getattr(opts, name):
            raise CrawlError(f"--{name} {'needs' if of_orders else 'does not go with'} --changes.")
    if not of_orders and len(opts.job) > (opts.changes is True):
        raise CrawlError("--changes replays one file, or one --job.")


def _topic(opts: argparse.Namespace) -> Topic | None:
    source = TopicSource.read(opts.topic, opts.examples)
    if source.urls:
        raise CrawlError("compare uses no network: give the examples as files.")
    if not source.labels and (opts.model or opts.threshold):
        raise CrawlError("--model and --threshold need --topic or --examples.")
    threshold = opts.threshold and values.parse("--threshold", opts.threshold, values.share)
    return Topic(source.record({}, opts.model, threshold)) if source.labels else None


def _strategies(opts: argparse.Namespace, corpus: Corpus) -> dict[str, Strategy]:
    options = Options(corpus.topic, weights=values.parse("--weights", opts.weights, read_weights))
    if opts.strategies:
        names = list(map(strategy_name, values.words(opts.strategies)))
        if not corpus.topic and any(strategy_class(name).needs_topic for name in names):
            raise CrawlError(f"--strategies {opts.strategies} needs a topic, and pages with text.")
        return {name: load_strategy(name, options) for name in names}
    from crawler.replay.forums import has_forum

    plain = Options(weights={k: w for k, w in options.weights.items() if k != "similarity"})
    topical = [name for name in BUILT_IN if strategy_class(name).needs_topic]
    chosen = {name: load_strategy(name, plain) for name in BUILT_IN if name not in topical}
    if not has_forum(corpus):
        del chosen["forum"]
        corpus.notes.append(NO_FORUM)
    if corpus.topic:
        chosen |= {f"{name} + topic": load_strategy(name, options) for name in WORK_BOTH_WAYS}
        chosen |= {name: load_strategy(name, options) for name in topical}
    return chosen


def _page_limit(typed: str | None, corpus: Corpus) -> int | None:
    if typed and typed.endswith("%"):
        percent = values.parse("--pages", typed[:-1], values.whole(1, 100))
        return max(len(corpus.urls) * percent // 100, 1)
    return values.parse("--pages", typed, values.whole(1)) if typed else None


def _announce(strategy: str) -> None:
    if sys.stderr.isatty():
        print(f"\r\x1b[K{strategy and f'Replaying {strategy} ...'}", end="", file=sys.stderr)


def _check_plot(path: Path | None) -> None:
    if path == NO_PLOT:
        return
    if path and path.suffix.lower() not in (".png", ".svg"):
        raise CrawlError(f"--plot {path} must end in .png or .svg.")
    if path and not path.parent.is_dir():
        raise CrawlError(f"--plot {path}: there is no folder {path.parent}.")
    if path and not find_spec("matplotlib"):
        raise CrawlError(NEEDS_PLOTS)


def _draw(path: Path | None, draw: Callable[[ModuleType, Path], None]) -> None:
    if path == NO_PLOT:
        return
    if not find_spec("matplotlib"):
        print(NEEDS_PLOTS, file=sys.stderr)
        return
    from crawler.replay import plots

    path = path or Path("compare.png")
    try:
        draw(plots, path)
    except OSError as error:
        raise CrawlError(f"Cannot write {path}: {error.strerror}.") from None
    print(f"The curves are in {path}.", file=sys.stderr)
