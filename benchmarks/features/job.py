"""The site, its server and the job, in a folder in which a later run can go on."""

import contextlib
import shutil
import sys
import time
from urllib.parse import urlencode, urljoin

import redis

from benchmarks.bench import crawlers
from benchmarks.bench.needs import BenchError
from benchmarks.bench.nginx import Nginx
from benchmarks.bench.sites import Site
from benchmarks.features import members, site
from crawler.recrawl.query_log import MOST_QUERIES
from crawler.results.cache import cache_of
from crawler.store.warc import timestamp
from tests.dashboard.conftest import Dashboard
from tests.support.bench import Bench
from tests.support.servers import unused_port

NAME = "magazine"
_CHANGED_EVERY = 100
_RULES = """\
[article]
heading = { css = "h1" }
figures = { xpath = "//td[2]", regex = '\\d+', all = true }
"""


class Job:
    def __init__(self, folder, pages):
        folder.mkdir(parents=True, exist_ok=True)
        self.pages, self.root, self.output = pages, folder / "site", folder / "output"
        if not (port_file := folder / "port").exists():
            for number in range(pages):
                site.write_page(self.root, number, pages)
            port_file.write_text(str(unused_port()))
        (folder / "nginx.pid").unlink(missing_ok=True)
        self.port, self.bench = int(port_file.read_text()), Bench(folder)

    def __enter__(self):
        served = Site(str(self.root), [site.HOST], frozenset(), port=self.port)
        with contextlib.ExitStack() as on_failure:
            on_failure.callback(self.bench.close)
            self.server = Nginx(self.bench, served, more_servers=members.server_on(self.port))
            on_failure.pop_all()
        self.url = self.server.prefix + site.path_of(self.pages // 2)[1:]
        return self

    def __exit__(self, *_):
        self.bench.close()

    def tidy(self):
        """Between features."""
        shutil.rmtree(self.output, ignore_errors=True)
        self.output.mkdir()
        self.server.forget()
        with redis.Redis.from_url(self.apart()["REDIS_URL"]) as second:
            second.flushdb()
        self.bench.redis.client.save()

    @contextlib.contextmanager
    def undoing(self):
        """Afterwards Redis is as `tidy` last saved it, and the job's folder has its marker."""
        marker = self.bench.crawls / NAME / "job.json"
        text = marker.read_bytes()
        try:
            yield
        finally:
            marker.write_bytes(text)
            self.bench.redis.kill()
            self.bench.redis.start()

    def write_seeds(self):
        """As many new URLs as the job has pages."""
        lines = (f"{self.server.prefix}more/{number}.html\n" for number in range(self.pages))
        (self.output / "seeds.txt").write_text("".join(lines))

    def add_seeds(self):
        self.command("frontier add {out}/seeds.txt")

    def fill_queue(self):
        self.write_seeds()
        self.add_seeds()

    def block_queue(self):
        self.fill_queue()
        self.command("frontier block {site}more/")
        self.crawl(CRAWL_STORE=False)  # It sets them aside, and leaves the job's folder as it is.

    def drop_cache(self, pattern):
        for path in cache_of(self.bench.crawls / NAME).glob(pattern):
            shutil.rmtree(path) if path.is_dir() else path.unlink()

    def change_some_pages(self):
        self.bench.redis.client.set("changed", timestamp())
        edition = self.bench.redis.client.incr("edition")
        for number in range(0, self.pages, _CHANGED_EVERY):
            site.write_page(self.root, number, self.pages, edition)

    def crawl(self, **options):
        self._crawl(self.server.seeds[0], {"job": NAME} | options)

    def crawl_apart(self, seed=None, **options):
        self._crawl(seed or self.server.seeds[0], self.apart() | options)

    def _crawl(self, seed, options):
        feed = ("-o", self.output / "pages.jsonl")
        self.finish(self.bench.start(seed, *feed, **crawlers.PARALLEL | options))

    def revisit_by_impact(self):
        """At a rate at which every page is due."""
        words = site.vocabulary()[0][100:]
        pairs = zip(words[:MOST_QUERIES], words[MOST_QUERIES:], strict=False)
        (log := self.output / "queries.txt").write_text("\n".join(map(" ".join, pairs)))
        budget = {"recrawl_rate": f"{self.pages}/s", "recrawl_min": "1s", "recrawl_once": True}
        self.crawl(recrawl="impact", recrawl_queries=log, **budget)

    def crawl_with_rules(self, **options):
        (rules := self.output / "rules.toml").write_text(_RULES)
        self.crawl_apart(extract=rules, **options)

    def crawl_in_dashboard(self, **fields):
        """Its progress is asked for as often as by an open page."""
        fields |= {"seeds": self.server.seeds[0], "delay": 0, "job": NAME}
        with self._dashboard(**crawlers.PARALLEL | self.apart()) as ask:
            ask("/api/jobs", fields)
            while (status := ask("live"))["roster"]:
                time.sleep(1)
            if status["problem"] or status["waiting"]:
                raise BenchError(f"The crawl has stopped early: {status['problem']}")

    def crawl_on_add_on(self, **settings):
        start = crawlers.CRAWL_SPIDERS["crawlrank-add-on"]
        self.finish(process := start(self.bench, self.server, **self.apart() | settings))
        process.feed.unlink()

    def crawl_in_python(self, **options):
        options |= {"delay": 0, "settings": crawlers.PARALLEL | self.apart()}
        call = f"crawler.crawl({self.server.seeds[0]!r}, **{options!r})"
        self.python(f"for page in {call}: page.text")

    def replay_in_python(self):
        settings = {"REDIS_URL": self.bench.redis.url}
        self.python(f"for page in crawler.crawl(job={NAME!r}, settings={settings!r}): page.title")

    def apart(self):
        """Settings for a second job, in a database and a folder that `tidy` empties."""
        return {"REDIS_URL": f"{self.bench.redis.url}/1", "CRAWL_DIR": str(self.output)}

    def command(self, line):
        words = line.format(**self._names).split()
        self.finish(self.bench.command(*words))

    def python(self, program):
        program = f"import crawler\n{program}".replace("{url}", self.url)
        self.finish(self.bench.run(sys.executable, "-c", program))

    def dashboard(self, part, posts=False, **fields):
        """Its start and one request."""
        fields = self._filled(fields)
        with self._dashboard() as ask:
            ask(part, fields) if posts else ask(f"{part}?{urlencode(fields)}")

    def steer(self):
        for line in ("pause", "resume", f"delay {site.HOST} 2", "budget 10000000", "stop"):
            self.command(f"frontier {line}")

    def steer_in_dashboard(self):
        with self._dashboard() as ask:
            ask("pause", {})
            ask("resume", {})
            ask("delay", {"host": site.HOST, "delay": 2})
            ask("budget", {"max_pages": 10_000_000})
            ask("stop", {})

    def export_in_dashboard(self, fields, name=NAME, **settings):
        """Until it is ready to be downloaded."""
        with self._dashboard(name, **settings) as ask:
            download = ask("exports", self._filled(fields))["download"]
            while download["state"] == "working":
                time.sleep(0.5)
                [download] = ask("exports")["downloads"]
            if download["error"]:
                raise BenchError(download["error"])

    @contextlib.contextmanager
    def _dashboard(self, job=NAME, **settings):
        def ask(part, fields=None):
            status, answer = dashboard.ask(urljoin(f"/api/jobs/{job}/", part), fields, seconds=None)
            if status not in (200, 201):
                raise BenchError(f"Status {status}: {answer}")
            return answer

        words = (word for name, value in settings.items() for word in ("-s", f"{name}={value}"))
        dashboard = Dashboard(self.bench, self.bench.redis, *words)
        try:
            yield ask
        finally:
            dashboard.process.popen.terminate()
            self.finish(dashboard.process)

    def _filled(self, fields):
        return {name: text.format(**self._names) for name, text in fields.items()}

    @property
    def _names(self):
        """What a row's words may have in braces."""
        changed = (self.bench.redis.client.get("changed") or b"").decode()
        return {"out": self.output, "url": self.url, "site": self.server.prefix, "changed": changed}

    @staticmethod
    def finish(process):
        if process.popen.wait():
            raise BenchError(f"Exit status {process.popen.returncode}:\n{process.log[-2000:]}")
