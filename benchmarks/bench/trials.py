"""A trial is one crawl, named SITE/CRAWLER. It gets a new Redis and nginx, and returns figures."""

import re
import resource
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks.bench import crawlers
from benchmarks.bench.distance import DistantRedis
from benchmarks.bench.needs import BenchError, program
from benchmarks.bench.nginx import Nginx, echo_module
from benchmarks.bench.sites import MANUALS, generated_web, manual

LATENCY, ROUND_TRIP = 0.1, 0.005
STRATEGIES = ("bfs", "dfs", "best-first", "opic", "pagerank")
_LONGEST_SECONDS = 1800
_WGET_SAW_A_BROKEN_LINK = 8
_DEFAULTS = {"DOWNLOAD_DELAY": None, "CONCURRENT_REQUESTS_PER_DOMAIN": None}


@dataclass(frozen=True)
class Setting:
    scratch: Path
    quick: bool

    def web(self, hosts, pages_each):
        return generated_web(self.scratch, hosts // 40 if self.quick else hosts, pages_each)


def _cpu_seconds(bench):
    """Of Redis, and of the processes that have ended, with their children. Not of nginx."""
    ended, redis = resource.getrusage(resource.RUSAGE_CHILDREN), bench.redis.client.info("cpu")
    return ended.ru_utime + ended.ru_stime + sum(v for k, v in redis.items() if "thread" not in k)


def _measure(bench, server, start, watch=lambda workers: None):
    started, cpu_before = time.monotonic(), _cpu_seconds(bench)
    workers = start()
    while any(worker.popen.poll() is None for worker in workers):
        if time.monotonic() - started > _LONGEST_SECONDS:
            raise BenchError(f"The crawl did not end within {_LONGEST_SECONDS} s.")
        watch(workers)
        time.sleep(0.01)
    seconds, cpu = time.monotonic() - started, _cpu_seconds(bench) - cpu_before
    for worker in workers:
        is_wget = Path(worker.popen.args[0]).name == "wget"
        if worker.popen.returncode not in (0, _WGET_SAW_A_BROKEN_LINK if is_wget else 0):
            raise BenchError(f"Exit status {worker.popen.returncode}:\n{worker.log[-2000:]}")
    account = server.account()
    return account | {"seconds": seconds, "cpu": cpu, "rate": account["pages"] / seconds}


def on_manual(name, crawler, bench, setting, **options):
    server = Nginx(bench, manual(name, setting.quick))
    return _measure(bench, server, lambda: [crawler(bench, server, **options)])


def through_proxy(seconds, bench, setting, **options):
    proxy = bench.own(DistantRedis(bench.redis.port, seconds))
    trip = {"round_trip": proxy.round_trip()}
    return trip | _on_jdk(bench, setting, REDIS_URL=proxy.url, **options)


def on_web(size, bench, setting, latency=0, workers=1, watch=lambda workers: None, **options):
    server, seeds = Nginx(bench, setting.web(*size), latency), bench.folder / "seeds.txt"
    seeds.write_text("\n".join(server.seeds))

    def start():
        return [bench.start(seeds, **_DEFAULTS | options) for _ in range(workers)]

    figures = _measure(bench, server, start, watch)
    if figures["missed"]:
        raise BenchError(f"Pages were not fetched, such as {figures['missed'][0]}.")
    return figures | {"hosts": len(server.seeds)}


def _megabytes(pid):
    """Resident, in a process and those that it started."""
    tasks = Path(f"/proc/{pid}/task")
    children = [child for file in tasks.glob("*/children") for child in file.read_text().split()]
    resident = re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return (int(resident[1]) / 1024 if resident else 0) + sum(map(_megabytes, children))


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
                found[name] = _megabytes(workers[0].popen.pid)

    with log_file.open("rb") as log:
        return on_web((2000, 105), bench, setting, watch=watch, DOWNLOAD_DELAY=0) | found


_on_jdk = partial(on_manual, "jdk", crawlers.crawlrank)
_latency_bound = partial(
    on_web, (2000, 3), latency=LATENCY, DOWNLOAD_DELAY=0, CONCURRENT_REQUESTS=crawlers.CONCURRENCY
)
_OTHERS = crawlers.PEERS | crawlers.CRAWLEE_CLIENTS | crawlers.CRAWL_SPIDERS
TRIALS = {
    **{
        f"{site}/{name}": partial(on_manual, site, crawler)
        for site in MANUALS
        for name, crawler in {"crawlrank": crawlers.crawlrank, **_OTHERS}.items()
    },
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
    elif site != "large-web":
        echo_module()
    if crawler == "wget":
        program("wget")
    elif crawler.startswith("crawlee"):
        crawlers.crawlee_python()
