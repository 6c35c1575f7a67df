"""The rows of the table: which trials each needs, and the ratios that it reports."""

from dataclasses import dataclass

from benchmarks.bench.crawlers import CRAWLEE_CLIENTS
from benchmarks.bench.sites import MANUALS
from benchmarks.bench.trials import OPTIONS, STRATEGIES

_DEFAULT_DELAY = 1


@dataclass(frozen=True)
class Ratio:
    title: str
    trial: str
    against: str
    must: float | None = None
    aim: float | None = None
    figure: str = "rate"

    digits = 0

    @property
    def trials(self):
        return self.trial, self.against

    def terms(self, results):
        return results.median(self.trial, self.figure), results.median(self.against, self.figure)

    def reaches(self, value, goal):
        return value >= goal

    def remark(self, results):
        if "round_trip" in results.runs[self.trial][0]:
            return f"pages/s; PING took {1000 * results.median(self.trial, 'round_trip'):.1f} ms"
        return "pages/s"


class AgainstFastest(Ratio):
    """`against` is several trials."""

    @property
    def trials(self):
        return self.trial, *self.against

    def terms(self, results):
        return results.median(self.trial), max(map(results.median, self.against))

    def remark(self, results):
        return f"pages/s of {max(self.against, key=results.median).split('/')[1]}"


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
    digits = 1

    def reaches(self, value, goal):
        return value <= goal

    def remark(self, results):
        return "CPU seconds"


class PassCost(Cost):
    def terms(self, results):
        return results.median(self.trial, self.figure), results.median(self.trial, "crawl_cpu")


class Wait(Cost):
    digits = 3

    def remark(self, results):
        return "s"


def _against(site, peers, *goals, ours="crawlrank", how="all defaults"):
    title = f"{MANUALS[site].title}, {how}, against"
    return [Ratio(f"{title} {peer}", f"{site}/{ours}", f"{site}/{peer}", *goals) for peer in peers]


_POLITE = ("web/crawlrank-polite", "web/crawlrank-unhindered")
_WORKERS = ("slow-web/crawlrank-two", "slow-web/crawlrank-one")
_SECURE = ("secure-web/crawlrank", "secure-web/released")
_START = ("start/crawlrank", "start/released")
_SYNC = ("jdk/crawlrank-sync", "jdk/crawlrank-sync")
_FAR = "5 ms to Redis against none"
_MEMORY = "large-web/crawlrank"
USUAL_ROWS = {
    "jdk": [*_against("jdk", ["wget"], 1, 1.5), *_against("jdk", ["wget2", "released"])],
    "postgresql": [
        AgainstFastest(
            "PostgreSQL manual, all defaults, against the faster of Crawlee and crawlberg",
            "postgresql/crawlrank",
            ("postgresql/crawlee", "postgresql/crawlberg"),
            1.5,
            2,
        ),
        *_against("postgresql", ["wget", "wget2", "released"]),
    ],
    "markdown": _against(
        "postgresql", ["crawlberg"], 1, 1.5, ours="crawlrank-markdown", how="with Markdown"
    ),
    "https": [Ratio("Polite hosts over HTTPS, real pages, against released", *_SECURE, 1.7, 2.5)],
    "distance": [
        Ratio(f"{_FAR}, {how}", "jdk/crawlrank-far", against, 0.95, 1)
        for how, against in [
            ("both through the proxy", "jdk/crawlrank-near"),
            ("with no proxy", "jdk/crawlrank"),
        ]
    ],
    "sync": [
        PassCost(f"A job's {which} pass of 304s, against its crawl", *_SYNC, 0.5, 0.3, figure)
        for which, figure in [("first", "cpu"), ("second", "second_cpu")]
    ],
    "start": [
        Wait("`crawlrank --help`, against released", *_START, 1 / 3, figure="help"),
        Wait("Time to the first request, against released", *_START, 2 / 3, figure="first_request"),
    ],
}
_OTHER_PEERS = ["scrapy", "scrapy-redis", "scrapy-redis-tuned", "crawlee", "crawlberg"]
ROWS = USUAL_ROWS | {
    "jdk-peers": _against("jdk", _OTHER_PEERS),
    "postgresql-peers": _against("postgresql", _OTHER_PEERS),
    "bare": _against("jdk", ["wget"], ours="crawlrank-bare", how="no storage or text"),
    "one-core": _against("jdk", ["wget"], ours="crawlrank-no-readers", how="no reader process"),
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
    "options": [
        Cost(
            f"PostgreSQL manual, with `{name}`, against the defaults",
            f"postgresql/crawlrank-{name}",
            "postgresql/crawlrank",
            figure="cpu",
        )
        for name in OPTIONS
    ],
    "polite": [
        ShareOfLimit("Polite hosts, share of the limit, steady", *_POLITE, 0.8, 0.95, "steady"),
        ShareOfLimit("Polite hosts, share of the limit, whole process", *_POLITE),
    ],
    "workers": [
        Ratio("Two workers against one, steady", *_WORKERS, 1.8, 2, "steady"),
        Ratio("Two workers against one, whole processes", *_WORKERS, 1.8, 2),
    ],
    "memory": [Growth("Worker memory after ten times the pages", _MEMORY, _MEMORY, 1.2, 1)],
    "clients": [
        Ratio(f"Crawlee on impit against {name}", "postgresql/crawlee", f"postgresql/{name}")
        for name in CRAWLEE_CLIENTS
    ],
}


def trials_of(rows):
    ratios = [ratio for row in rows for ratio in ROWS[row]]
    return list(dict.fromkeys(trial for ratio in ratios for trial in ratio.trials))
