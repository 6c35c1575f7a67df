"""A trial is one crawl, named SITE/CRAWLER. It gets a new Redis and nginx, and returns figures."""

import statistics
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks.bench import crawlers
from benchmarks.bench.distance import DistantRedis
from benchmarks.bench.needs import BenchError, program
from benchmarks.bench.nginx import Nginx, echo_module
from benchmarks.bench.secure_web import secure_web
from benchmarks.bench.sites import MANUALS, generated_web, manual
from benchmarks.bench.usage import cpu_seconds, megabytes, stolen_seconds

LATENCY, ROUND_TRIP = 0.1, 0.005
STRATEGIES = ("bfs", "dfs", "best-first", "opic", "pagerank")
OPTIONS = {
    "assets": {"assets": "true"},
    "forms": {"forms": "true"},
    "main": {"main": "div.sect1"},
    "markdown": {"markdown": "true"},
    "forum": {"strategy": "forum"},
    "topic": {"topic": "vacuum"},
    "recrawl": {"recrawl": "history", "recrawl_once": "true"},
}
_LONGEST_SECONDS = 1800
_STARTS = 5
_WGET_SAW_A_BROKEN_LINK = 8
_DEFAULTS = {"DOWNLOAD_DELAY": None, "CONCURRENT_REQUESTS_PER_DOMAIN": None}


@dataclass(frozen=True)
class Setting:
    scratch: Path
    quick: bool

    def web(self, hosts, pages_each, make=generated_web):
        return make(self.scratch, hosts // 40 if self.quick else hosts, pages_each)


def _measure(bench, server, start, watch=lambda workers: None, status="200"):
    server.forget()
    time_of_day, stolen_before = time.time(), stolen_seconds()
    started, cpu_before = time.monotonic(), cpu_seconds(bench)
    workers = start()
    while any(worker.popen.poll() is None for worker in workers):
        if time.monotonic() - started > _LONGEST_SECONDS:
            raise BenchError(f"The crawl did not end within {_LONGEST_SECONDS} s.")
        watch(workers)
        time.sleep(0.01)
    seconds, cpu = time.monotonic() - started, cpu_seconds(bench) - cpu_before
    steal = (stolen_seconds() - stolen_before) / seconds
    for worker in workers:
        is_wget = Path(worker.popen.args[0]).name.startswith("wget")
        if worker.popen.returncode not in (0, _WGET_SAW_A_BROKEN_LINK if is_wget else 0):
            raise BenchError(f"Exit status {worker.popen.returncode}:\n{worker.log[-2000:]}")
    account = server.account(status)
    account["first_request"] -= time_of_day
    rate = account["pages"] / seconds
    return account | {"seconds": seconds, "cpu": cpu, "rate": rate, "steal": steal}


def on_manual(name, crawler, bench, setting, **options):
    server = Nginx(bench, manual(name, setting.quick))
    return _measure(bench, server, lambda: [crawler(bench, server, **options)])


def through_proxy(seconds, bench, setting, **options):
    proxy = bench.own(DistantRedis(bench.redis.port, seconds))
    trip = {"round_trip": proxy.round_trip()}
    return trip | _on_jdk(bench, setting, REDIS_URL=proxy.url, **options)


def syncs(bench, setting):
    """A crawl and two passes that find no change. The first pass must also schedule the pages."""
    server = Nginx(bench, manual("jdk", setting.quick))

    def run(status, **options):
        start = partial(crawlers.crawlrank, bench, server, **options)
        return _measure(bench, server, lambda: [start()], status=status)

    crawl, first, second = run("200"), run("304", sync="true"), run("304", sync="true")
    if not crawl["digest"] == first["digest"] == second["digest"]:
        raise BenchError("A pass did not get a 304 for each page of the crawl.")
    steal = max(each["steal"] for each in (crawl, first, second))
    return first | {"crawl_cpu": crawl["cpu"], "second_cpu": second["cpu"], "steal": steal}


def starts(command, bench, setting):
    """Medians of several new jobs, and of as many calls for help."""
    server, runs = Nginx(bench, manual("postgresql", quick=True)), []
    for number in range(_STARTS):
        started = time.monotonic()
        bench.run(command()[0], "--help").succeeds(seconds=None)  # With a limit it would poll.
        help_seconds = time.monotonic() - started
        start = partial(crawlers.crawlrank, bench, server, command=command(), job=f"job{number}")
        runs.append(_measure(bench, server, lambda start=start: [start()]) | {"help": help_seconds})
    timed = ("help", "first_request", "steal")
    return runs[-1] | {name: statistics.median(run[name] for run in runs) for name in timed}


def on_secure_web(command, bench, setting):
    size = (2000, 5, secure_web)
    bench.environment["SSL_CERT_FILE"] = str(setting.web(*size).certificates / "authority.pem")
    return on_web(size, bench, setting, LATENCY, command=command())


def on_web(size, bench, setting, latency=0, workers=1, watch=lambda workers: None, **options):
    server, seeds = Nginx(bench, setting.web(*size), latency), bench.folder / "seeds.txt"
    seeds.write_text("\n".join(server.seeds))

    def start():
        return [bench.start(seeds, **_DEFAULTS | options) for _ in range(workers)]

    figures = _measure(bench, server, start, watch)
    if figures["missed"]:
        raise BenchError(f"Pages were not fetched, such as {figures['missed'][0]}.")
    return figures | {"hosts": len(server.seeds)}


def memory(bench, setting):
    """The web is a little larger than the last mark, so the worker is still at work there."""
    marks = {"early": 500, "late": 5000} if setting.quick else {"early": 20_000, "late": 200_000}
    found, pages = {}, 0
    (log_file := bench.folder / "access.log").touch()

    def watch(workers):
        nonlocal pages
        pages += log.read().count(b".html\n")
        for name, mark in marks.items():
            if pages >= mark and name not in found:
                found[name] = megabytes(workers[0].popen.pid)

    with log_file.open("rb") as log:
        return on_web((2000, 105), bench, setting, watch=watch, DOWNLOAD_DELAY=0) | found


_on_jdk = partial(on_manual, "jdk", crawlers.crawlrank)
_latency_bound = partial(
    on_web, (2000, 3), latency=LATENCY, DOWNLOAD_DELAY=0, CONCURRENT_REQUESTS=crawlers.CONCURRENCY
)
_OTHERS = crawlers.PEERS | crawlers.CRAWLEE_CLIENTS | crawlers.CRAWL_SPIDERS
_VERSIONS = {"crawlrank": crawlers.our_command, "released": crawlers.released_command}
TRIALS = {
    **{
        f"{site}/{name}": partial(on_manual, site, crawler)
        for site in MANUALS
        for name, crawler in {"crawlrank": crawlers.crawlrank, **_OTHERS}.items()
    },
    **{f"secure-web/{name}": partial(on_secure_web, each) for name, each in _VERSIONS.items()},
    **{f"start/{name}": partial(starts, each) for name, each in _VERSIONS.items()},
    **{
        f"postgresql/crawlrank-{name}": partial(on_manual, "postgresql", crawlers.crawlrank, **own)
        for name, own in OPTIONS.items()
    },
    "jdk/crawlrank-sync": syncs,
    "jdk/crawlrank-bare": partial(_on_jdk, CRAWL_STORE="false", text="false"),
    **{f"jdk/crawlrank-{name}": partial(_on_jdk, strategy=name) for name in STRATEGIES},
    "jdk/crawlrank-no-readers": partial(_on_jdk, READER_PROCESSES=0),
    "jdk/crawlrank-far": partial(through_proxy, ROUND_TRIP),
    "jdk/crawlrank-near": partial(through_proxy, 0),
    "web/crawlrank-polite": partial(on_web, (2000, 15), latency=LATENCY),
    "web/crawlrank-unhindered": partial(on_web, (2000, 15), DOWNLOAD_DELAY=0),
    "slow-web/crawlrank-one": _latency_bound,
    "slow-web/crawlrank-two": partial(_latency_bound, workers=2),
    "large-web/crawlrank": memory,
}


def check_needs(trial, setting):
    site, crawler = trial.split("/")
    program("nginx")
    if site in MANUALS:
        manual(site, setting.quick)
    elif site == "start":
        manual("postgresql", quick=True)
    elif site != "large-web":
        echo_module()
    if site == "secure-web":
        for name in MANUALS:
            manual(name, False)
    if crawler.startswith("wget"):
        program(crawler)
    elif crawler.startswith(("crawlee", "crawlberg")):
        crawlers.peers_python()
    elif crawler == "released":
        crawlers.released_command()
