"""Jobs' statuses in Prometheus's format."""

from collections.abc import Iterator
from typing import Any

from prometheus_client import generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

QUEUES = ("waiting", "processing", "done", "failed", "skipped")
_PLAIN = {
    "workers": ("workers", "Living workers"),
    "rate": ("pages_per_second", "Fetches that have ended, over the last 5 to 10 s"),
    "harvest": ("harvest_ratio", "Share of the pages that are on topic"),
    "freshness": ("freshness_ratio", "Estimated share of the pages that are fresh"),
}
_TALLIES = {
    "failures": ("failed_urls", "reason", "Failed URLs"),
    "drops": ("dropped_links", "rule", "Links that a rule has dropped"),
    "junk": ("junk_pages", "kind", "Pages that are not worth indexing"),
}


class _Statuses(Collector):
    def __init__(self, statuses: list[dict[str, Any]] | None) -> None:
        self._statuses = statuses

    def collect(self) -> Iterator[GaugeMetricFamily]:
        is_up, jobs = self._statuses is not None, self._statuses or []
        yield GaugeMetricFamily("crawlrank_redis_up", "Whether Redis answers", is_up)
        yield _gauge("urls", "URLs", "queue", {j["job"]: {q: j[q] for q in QUEUES} for j in jobs})
        yield _gauge("state", "1 for its state", "state", {j["job"]: {j["state"]: 1} for j in jobs})
        for key, (name, label, text) in _TALLIES.items():
            yield _gauge(name, text, label, {job["job"]: job[key] for job in jobs})
        for key, (name, text) in _PLAIN.items():
            gauge = GaugeMetricFamily(f"crawlrank_{name}", text, labels=["crawl"])
            for job in jobs:
                if job[key] is not None:
                    gauge.add_metric([job["job"]], job[key])
            yield gauge


def metrics_text(statuses: list[dict[str, Any]] | None) -> bytes:
    """None for when Redis is away."""
    return generate_latest(_Statuses(statuses))


def _gauge(
    name: str, text: str, label: str, by_job: dict[str, dict[str, int]]
) -> GaugeMetricFamily:
    # Prometheus keeps the label `job` for itself.
    gauge = GaugeMetricFamily(f"crawlrank_{name}", text, labels=["crawl", label])
    for job, values in by_job.items():
        for kind, value in values.items():
            gauge.add_metric([job, kind], value)
    return gauge
