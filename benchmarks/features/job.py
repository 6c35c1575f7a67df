"""The site, its server and the job, in a folder in which a later run can go on."""

import shutil
import sys
from urllib.parse import urlencode

import redis

from benchmarks.bench import crawlers
from benchmarks.bench.needs import BenchError
from benchmarks.bench.nginx import Nginx
from benchmarks.bench.sites import Site
from benchmarks.features import site
from crawler.results.cache import cache_of
from tests.dashboard.conftest import Dashboard
from tests.support.bench import Bench
from tests.support.servers import unused_port

NAME = "magazine"
_CHANGED_EVERY = 100


class Job:
    def __init__(self, folder, pages):
        folder.mkdir(parents=True, exist_ok=True)
        self.pages, self.root, self.output = pages, folder / "site", folder / "output"
        if not (port_file := folder / "port").exists():
            for number in range(pages):
                site.write_page(self.root, number, pages)
            port_file.write_text(str(unused_port()))
        (folder / "nginx.pid").unlink(missing_ok=True)
        self._port, self.bench = int(port_file.read_text()), Bench(folder)

    def __enter__(self):
        served = Site(str(self.root), [site.HOST], frozenset(), port=self._port)
        self.server = Nginx(self.bench, served)
        self.url = self.server.prefix + site.path_of(self.pages // 2)[1:]
        return self

    def __exit__(self, *_):
        self.bench.close()

    def tidy(self):
        """Between features."""
        shutil.rmtree(self.output, ignore_errors=True)
        self.output.mkdir()
        self.server.forget()
        with redis.Redis.from_url(self._apart()["REDIS_URL"]) as second:
            second.flushdb()
        self.bench.redis.client.save()

    def drop_cache(self, pattern):
        for path in cache_of(self.bench.crawls / NAME).glob(pattern):
            shutil.rmtree(path) if path.is_dir() else path.unlink()

    def change_some_pages(self):
        edition = self.bench.redis.client.incr("edition")
        for number in range(0, self.pages, _CHANGED_EVERY):
            site.write_page(self.root, number, self.pages, edition)

    def crawl(self, **options):
        feed = ("-o", self.output / "pages.jsonl")
        options = crawlers.PARALLEL | options
        _finish(self.bench.start(self.server.seeds[0], *feed, job=NAME, **options))

    def crawl_on_add_on(self):
        start = crawlers.CRAWL_SPIDERS["crawlrank-add-on"]
        _finish(process := start(self.bench, self.server, **self._apart()))
        process.feed.unlink()

    def crawl_in_python(self):
        settings = crawlers.PARALLEL | self._apart()
        call = f"crawler.crawl({self.server.seeds[0]!r}, delay=0, settings={settings!r})"
        self.python(f"for page in {call}: page.text")

    def _apart(self):
        """Settings for a second job, in a database and a folder that `tidy` empties."""
        return {"REDIS_URL": f"{self.bench.redis.url}/1", "CRAWL_DIR": str(self.output)}

    def command(self, line):
        words = line.format(out=self.output, url=self.url).split()
        _finish(self.bench.command(*words))

    def python(self, program):
        program = f"import crawler\n{program}".replace("{url}", self.url)
        _finish(self.bench.run(sys.executable, "-c", program))

    def dashboard(self, part, **fields):
        """Its start and one request."""
        query = urlencode({name: text.format(url=self.url) for name, text in fields.items()})
        dashboard = Dashboard(self.bench, self.bench.redis)
        status, answer = dashboard.ask(f"/api/jobs/{NAME}/{part}?{query}", seconds=None)
        dashboard.process.popen.terminate()
        _finish(dashboard.process)
        if status != 200:
            raise BenchError(f"Status {status}: {answer}")


def _finish(process):
    if process.popen.wait():
        raise BenchError(f"Exit status {process.popen.returncode}:\n{process.log[-2000:]}")
