"""The requests that an export makes: a crawl in a child process, under the rules of its job.

It has a folder and a private Redis of its own, so the job's frontier and pages stay as they are.
"""

import contextlib
import json
import shutil
import subprocess
import tempfile
from collections.abc import Generator, Iterable, Mapping
from pathlib import Path

from crawler.console.display import WORKER_NUMBER
from crawler.console.listening import Listener
from crawler.console.reports import NOTHING_SUCCEEDED
from crawler.errors import CrawlError
from crawler.frontier.job import Politeness
from crawler.frontier.messages import Role
from crawler.processes import python_environment, scrapy_command
from crawler.redis_io.private import PrivateRedis
from crawler.results.catalog import Catalog
from crawler.results.entries import Entry, State
from crawler.results.progress import track
from crawler.store.folder import claim_folder
from crawler.web.addresses import Network
from crawler.web.scope import Scope
from crawler.web.seeds import write_seeds
from crawler.web.urls import Url

# Someone is waiting for the export, so a host that is down is given up sooner than in a crawl.
PATIENCE_SECONDS = 30


class SideJob:
    """Its results gather in `folder`, which `open_catalog` reads. `settings` are the user's."""

    def __init__(
        self, job: Catalog, folder: Path, settings: Mapping[str, object], reads_bodies: bool
    ) -> None:
        marker = job.marker
        self._deny: str | None = marker["identity"]["deny"]
        self._scope = Scope("any", deny=self._deny)
        claim_folder(folder, marker["id"], {"ignored_parameters": marker["ignored_parameters"]})
        self._crawl_dir = Path(tempfile.mkdtemp(prefix="run-", dir=folder))
        self._redis = PrivateRedis(self._crawl_dir)
        self._scope_file = self._crawl_dir / "scope.txt"
        self._scope_file.write_text("\n".join(_scope_of(job)))
        self._settings = {
            **_rules_of(job),
            **{name: value for name, value in settings.items() if not name.startswith("REDIS_")},
            "TRACKING_PARAMETERS": ",".join(marker["ignored_parameters"]),
            "SESSION_PARAMETERS": "",
            "CRAWL_DIR": self._crawl_dir,
            "CRAWL_STORE": True,
            "CRAWL_STORE_URL": "",
            "REDIS_URL": self._redis.url,
            "REDIS_PARAMS": "{}",
            "SPIDER_MODULES": "crawler.control.side_spider",
            "SIDE_JOB_READS_BODIES": reads_bodies,
            "SIDE_JOB_SCOPE": self._scope_file,
            "FEEDS": "{}",
            "ITEM_PIPELINES": "{}",
            WORKER_NUMBER: 1,
        }

    def denies(self, url: Url) -> bool:
        return self._scope.denies(url)

    def fetch(self, urls: Iterable[Url], label: str) -> int:
        """Returns how many it tried. Hosts' delays carry over from one call to the next."""
        seeds = self._crawl_dir / "seeds.tsv"
        if count := write_seeds(seeds, (url for url in urls if not self.denies(url))):
            with contextlib.closing(self._crawl(seeds)) as steps:
                for _ in track(steps, label, count, size=int):
                    pass
        return count

    def close(self) -> None:
        shutil.rmtree(self._redis.folder, ignore_errors=True)
        (self._crawl_dir / "seeds.tsv").unlink(missing_ok=True)
        self._scope_file.unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            self._crawl_dir.rmdir()

    def _crawl(self, seeds: Path) -> Generator[int, None, None]:
        """Yields how many more URLs have ended."""
        arguments = {"seeds": seeds, "job": "side", "strategy": "bfs", "scope": "any"}
        arguments |= {"sitemaps": "off", "cut_traps": "false", "deny": self._deny or ""}
        command = scrapy_command(["crawl", "side-job"], arguments, self._settings)
        ended, listener = 0, Listener()
        with subprocess.Popen(
            command, env=python_environment(), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        ) as child:
            assert child.stderr
            try:
                for line in child.stderr:
                    if (event := listener.hear(line)) and event.progress:
                        now = event.progress.counts.done + event.progress.counts.failed
                        yield now - ended
                        ended = now
            except BaseException:
                child.terminate()
                child.communicate()
                raise
        cause = listener.cause_of(child.returncode)
        if child.returncode and not cause.startswith(NOTHING_SUCCEEDED):
            raise CrawlError(f"Fetching stopped: {cause}")


def _scope_of(job: Catalog) -> list[str]:
    """Its kind, then the areas of the hosts that the job has pages of. All others are offsite."""
    scope = Scope("domain" if job.marker["identity"]["scope"] == "domain" else "host")
    pages = (entry for entry in job.entries(State.PAGE, State.REDIRECT) if _is_page(entry))
    origins = {"/".join(entry.url.split("/", 3)[:3]) for entry in pages}
    urls = filter(None, map(job.canonicalizer.parse, origins))
    return [scope.kind, *set(map(scope.whole_area_of, urls))]


def _is_page(entry: Entry) -> bool:
    return entry.line.role not in (Role.ASSET, Role.SITEMAP)


def _rules_of(job: Catalog) -> dict[str, object]:
    politeness, allowed = job.marker["politeness"], job.marker["safeguards"]["allow_networks"]
    offsite_delay = politeness.get("offsite_delay", Politeness().offsite_delay)
    autothrottle = politeness.get("autothrottle") or {}
    return {
        "DOWNLOAD_DELAY": f"{politeness['delay']:f}",
        "OFFSITE_DELAY": f"{offsite_delay:f}",
        "DOWNLOAD_DELAY_JITTER": f"{politeness['jitter']:f}",
        "DOWNLOAD_SLOTS": json.dumps(politeness.get("slots", {})),
        "AUTOTHROTTLE_ENABLED": bool(autothrottle),
        **{f"AUTOTHROTTLE_{name.upper()}": f"{value:f}" for name, value in autothrottle.items()},
        "CONCURRENT_REQUESTS_PER_DOMAIN": politeness["concurrency"],
        "CONCURRENT_REQUESTS_PER_SITE": politeness["site_concurrency"],
        "ROBOTSTXT_OBEY": politeness["obey_robots"],
        "MAX_HOST_DELAY": f"{politeness['max_delay']:f}",
        "HOST_GIVE_UP_SECONDS": f"{min(politeness['patience'], PATIENCE_SECONDS):f}",
        "ALLOW_NETWORKS": ",".join([*allowed, *_opened_by(job.marker["seed_networks"])]),
    }


def _opened_by(seed_networks: list[str]) -> list[str]:
    """The inner network that a job's seeds open to it, as in `AddressGuard.admits`."""
    return seed_networks if seed_networks in ([Network.LOOPBACK], [Network.PRIVATE]) else []
