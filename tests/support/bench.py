"""Runs the real command line in a folder of its own."""

import contextlib
import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

from warcio.archiveiterator import ArchiveIterator

from crawler.store.page_log import read_page_logs
from tests.support.servers import RedisServer, Site, wait_until

ROOT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent
FAST = {"DOWNLOAD_DELAY": 0, "CONCURRENT_REQUESTS_PER_DOMAIN": 8}
ONE_AT_A_TIME = {"CONCURRENT_REQUESTS": 1, "CONCURRENT_REQUESTS_PER_DOMAIN": 1}


def clean_environment(**extra):
    unwanted = ("_proxy", "redis_url", "scrapy_settings_module", "makeflags")
    kept = {k: v for k, v in os.environ.items() if not k.lower().endswith(unwanted)}
    # Scrapy's cookie middleware would download the public suffix list.
    return kept | {"TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS": ""} | extra


def expire_leases(client):
    """As if their time had run out. A short lease would also run out on a busy machine."""
    for key in client.keys("*:expiries"):
        client.zunionstore(key, {key: 0})


def wait_for_renewal(client):
    """Of all the leases that are held now."""
    (key,) = client.keys("*:expiries")
    before = client.zrange(key, 0, -1, withscores=True)
    assert before
    wait_until(lambda: all(client.zscore(key, url) > end for url, end in before))


class Process:
    def __init__(self, command, log_file, feed=None, **options):
        self.log_file, self.feed = log_file, feed
        with log_file.open("wb") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            self.popen = subprocess.Popen(command, start_new_session=True, **streams | options)

    @property
    def log(self):
        return self.log_file.read_text(errors="replace")

    @property
    def items(self):
        lines = self.feed.read_bytes().split(b"\n")[:-1] if self.feed.exists() else []
        return [json.loads(line) for line in lines]

    @property
    def urls(self):
        return [item["url"] for item in self.items]

    def says(self, words):
        wait_until(lambda: self.popen.poll() is not None or words in self.log, 60)
        assert words in self.log, self.log
        return self

    @contextlib.contextmanager
    def frozen(self):
        self.popen.send_signal(signal.SIGSTOP)
        os.waitpid(self.popen.pid, os.WUNTRACED)
        try:
            yield
        finally:
            self.popen.send_signal(signal.SIGCONT)

    def succeeds(self, seconds=90):
        assert self.popen.wait(seconds) == 0, self.log
        assert "Traceback" not in self.log, self.log
        assert not re.search(r"/crawler/\S+: \w*DeprecationWarning", self.log), self.log
        return self

    def fails_with(self, *words, seconds=90):
        assert self.popen.wait(seconds) > 0, self.log
        assert all(word in self.log for word in words), self.log
        assert "Traceback" not in self.log, self.log
        return self


class Bench:
    def __init__(self, folder):
        self.folder, self.crawls = folder, folder / "crawls"
        self.environment = clean_environment()
        self._processes, self._sites, self._servers = [], [], []
        self.redis = self.another_redis()

    def close(self):
        for process in self._processes:
            if process.popen.poll() is None:
                os.killpg(process.popen.pid, 9)
                process.popen.wait()
        for server in self._servers:
            server.kill()
        for site in self._sites:
            site.stop()

    def make_tests_importable(self):
        """For its processes, which may then use the spiders and components in tests.support."""
        paths = [self.environment.get("PYTHONPATH"), str(ROOT)]
        self.environment["PYTHONPATH"] = os.pathsep.join(filter(None, paths))

    def another_redis(self, *options, **keywords):
        folder = self.folder / f"redis-{len(self._servers)}"
        self._servers.append(RedisServer(folder, *options, **keywords))
        return self._servers[-1]

    def own(self, server):
        """Something with a `kill`, to be ended with the bench."""
        self._servers.append(server)
        return server

    def site(self, pages, address=None, **options):
        """Each site is a host of its own, unless it is given an address."""
        self._sites.append(Site(pages, address or f"127.0.0.{len(self._sites) + 1}", **options))
        return self._sites[-1]

    def run(self, *command, feed=None, **options):
        options = {"cwd": self.folder, "env": self.environment} | options
        log_file = self.folder / f"process-{len(self._processes)}.log"
        self._processes.append(Process(list(map(str, command)), log_file, feed, **options))
        return self._processes[-1]

    def start(self, seeds=None, *words, command=None, popen=None, **options):
        """Upper-case options are settings and the others arguments; None leaves one out."""
        feed = None
        if not {"-o", "-O"} & set(words):
            feed = self.folder / f"feed-{len(self._processes)}.jsonl"
            words = (*words, "-o", feed)
        for name, value in {"REDIS_URL": self.redis.url, **FAST, "seeds": seeds, **options}.items():
            if value is not None:
                words = (*words, "-s" if name.isupper() else "-a", f"{name}={value}")
        command = command or (BIN / "crawlrank", "crawl", "generic")
        return self.run(*command, *words, feed=feed, **(popen or {}))

    def crawl(self, seeds=None, *words, **options):
        return self.start(seeds, *words, **options).succeeds()

    def command(self, *words, **options):
        """Any other command, on this bench's Redis."""
        return self.run(BIN / "crawlrank", *words, "-s", f"REDIS_URL={self.redis.url}", **options)

    def ask(self, *words):
        """What a command prints with --json, a value a line."""
        return list(map(json.loads, self.command(*words, "--json").succeeds().log.splitlines()))

    def page_log(self):
        folders = [path.parent for path in self.crawls.glob("*/job.json")]
        return [line for folder in folders for line in read_page_logs(folder)]

    def reasons(self):
        """Why each URL that did not end as done did not, by its path."""
        ended = [line for line in self.page_log() if line.result in ("failed", "skipped")]
        return {"/" + line.url.split("/", 3)[3]: line.reason for line in ended}

    def archived(self):
        """The URL and the decoded body of every response record."""
        found = []
        for path in sorted(self.crawls.glob("*/*.warc.gz")):
            with path.open("rb") as file:
                for record in ArchiveIterator(file):
                    if record.rec_type == "response":
                        url = record.rec_headers["WARC-Target-URI"]
                        found.append((url, record.content_stream().read()))
        return found
