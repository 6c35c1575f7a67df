"""The rows of the table: which trials each needs, and the ratios that it reports."""

from dataclasses import dataclass

from benchmarks.bench.crawlers import CRAWLEE_CLIENTS, PEERS
from benchmarks.bench.sites import MANUALS
from benchmarks.bench.trials import STRATEGIES

_DEFAULT_DELAY = 1


@dataclass(frozen=True)
class Ratio:
    title: str
    trial: str
    against: str
    must: float | None = None
    aim: float | None = None
    figure: str = "rate"

    def terms(self, results):
        return results.median(self.trial, self.figure), results.median(self.against, self.figure)

    def reaches(self, value, goal):
        return value >= goal

    def remark(self, results):
        if "round_trip" in results.runs[self.trial][0]:
            return f"pages/s; PING took {1000 * results.median(self.trial, 'round_trip'):.1f} ms"
        return "pages/s"


class ShareOfLimit(Ratio):
    def terms(self, results):
        rate, cpu_limit = super().terms(results)
        return rate, min(cpu_limit, self._politeness_limit(results))

    def remark(self, results):
        return (
            f"pages/s; CPU allows {results.median(self.against, self.figure):,.0f}, politeness"
            f" {self._politeness_limit(results):,.0f}; least delay"
            f" {min(results.values(self.trial, 'least_gap')):.2f} s"
        )

    def _politeness_limit(self, results):
        return results.median(self.trial, "hosts") / _DEFAULT_DELAY


class Growth(Ratio):
    def terms(self, results):
        return results.median(self.trial, "late"), results.median(self.trial, "early")

    def reaches(self, value, goal):
        return value <= goal

    def remark(self, results):
        return "MB"


class Cost(Ratio):
    def reaches(self, value, goal):
        return value <= goal

    def remark(self, results):
        return "CPU seconds"


def _against_peers(site, ours, how, goals):
    title = f"{MANUALS[site].title}, {how}, against"
    return [
        Ratio(f"{title} {peer}", f"{site}/{ours}", f"{site}/{peer}", *goals.get(peer, ()))
        for peer in PEERS
    ]


_JDK_GOALS = {"scrapy-redis": (10,), "crawlee": (3.5,), "wget": (None, 1)}
_POLITE = ("web/crawlrank-polite", "web/crawlrank-unhindered")
_WORKERS = ("slow-web/crawlrank-two", "slow-web/crawlrank-one")
_FAR = "5 ms to Redis against none"
_MEMORY = "large-web/crawlrank"
ROWS = {
    "jdk": _against_peers("jdk", "crawlrank", "all defaults", _JDK_GOALS),
    "bare": _against_peers(
        "jdk", "crawlrank-bare", "no storage or text", {"scrapy-redis": (14, 25)}
    ),
    "one-core": _against_peers("jdk", "crawlrank-no-readers", "no reader process", {}),
    "postgresql": _against_peers("postgresql", "crawlrank", "all defaults", {}),
    "add-on": [
        Cost(
            f"{MANUALS[site].title}, a `CrawlSpider` on the add-on, against {peer}",
            f"{site}/crawlrank-add-on",
            f"{site}/spider-on-{peer}",
            must,
            figure="cpu",
        )
        for site in ("python", "postgresql")
        for peer, must in (("scrapy", 1.05), ("scrapy-redis", 1))
    ],
    "strategies": [
        Ratio(f"`{name}` against `bfs`", f"jdk/crawlrank-{name}", "jdk/crawlrank-bfs", 0.8, 0.95)
        for name in STRATEGIES[1:]
    ],
    "polite": [
        ShareOfLimit("Polite hosts, share of the limit, steady", *_POLITE, 0.8, 0.95, "steady"),
        ShareOfLimit("Polite hosts, share of the limit, whole process", *_POLITE),
    ],
    "workers": [
        Ratio("Two workers against one, steady", *_WORKERS, 1.8, 2, "steady"),
        Ratio("Two workers against one, whole processes", *_WORKERS, 1.8, 2),
    ],
    "distance": [
        Ratio(f"{_FAR}, {how}", "jdk/crawlrank-far", against, 0.9, 1)
        for how, against in [
            ("both through the proxy", "jdk/crawlrank-near"),
            ("with no proxy", "jdk/crawlrank"),
        ]
    ],
    "memory": [Growth("Worker memory after ten times the pages", _MEMORY, _MEMORY, 1.2, 1)],
    "clients": [
        Ratio(f"Crawlee on impit against {name}", "postgresql/crawlee", f"postgresql/{name}")
        for name in CRAWLEE_CLIENTS
    ],
}


def trials_of(rows):
    ratios = [ratio for row in rows for ratio in ROWS[row]]
    return list(dict.fromkeys(trial for ratio in ratios for trial in (ratio.trial, ratio.against)))
