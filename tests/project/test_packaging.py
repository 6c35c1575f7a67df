"""The project outside its checkout: as a wheel, from git, and as an egg in scrapyd."""

import json
import shutil
import sysconfig
import tomllib
import urllib.error
import urllib.parse
import urllib.request
import venv
import zipfile

import pytest
import scrapy
from packaging.requirements import Requirement

from tests.support.bench import BIN, ROOT
from tests.support.servers import branching, html, unused_port, wait_until

SOURCES = ("pyproject.toml", "setup.py", "scrapy.cfg", "README.md")
OFFLINE = ("--no-deps", "--no-build-isolation", "--no-index")


@pytest.fixture
def checkout(bench):
    folder = bench.folder / "checkout"
    shutil.copytree(
        ROOT / "crawler", folder / "crawler", ignore=shutil.ignore_patterns("__pycache__")
    )
    for name in SOURCES:
        shutil.copy(ROOT / name, folder)
    return folder


@pytest.fixture
def python(bench):
    """Has our dependencies, but not the checkout."""
    folder = bench.folder / "venv"
    venv.create(folder, symlinks=True)
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    assert bench.run(folder / "bin/python", "-c", "import crawler").popen.wait() == 1
    return folder / "bin/python"


def install(bench, python, package):
    """Returns where the package `crawler` is."""
    options = (*OFFLINE, "--ignore-installed", "--no-compile")
    bench.run(python, "-m", "pip", "install", *options, package).succeeds()
    (installed,) = python.parent.parent.glob("lib/*/site-packages/crawler")
    return installed


def prepend(file, code):
    file.write_text(f"{code}\n{file.read_text()}")


def check_namesakes(bench, *scrapy):
    """A project that is itself named `crawler` keeps its name, and is told if it needs ours."""
    project = bench.folder / "project"
    (package := project / "crawler").mkdir(parents=True)
    (project / "scrapy.cfg").write_text("[settings]\ndefault = crawler.settings")
    (package / "__init__.py").touch()
    (package / "settings.py").write_text("SPIDER_MODULES = ['crawler.spiders']")
    (package / "spiders.py").write_text("import scrapy\nclass Own(scrapy.Spider): name = 'own'")
    assert bench.run(*scrapy, "list", cwd=package).succeeds().log == "own\n"
    prepend(package / "settings.py", "ADDONS = {'crawler.addon.Crawlrank': 0}")
    clash = bench.run(*scrapy, "crawl", "own", cwd=project)
    clash.fails_with(f"{package} has the same name", "Rename your package")
    return project


def test_an_editable_install_leaves_a_namesake_alone(bench):
    project = check_namesakes(bench, BIN / "scrapy")
    # `crawlrank` is ours in any folder, and so are the processes that it starts.
    command, site = (BIN / "crawlrank", "workers", "1", "generic"), bench.site({"/": html()})
    bench.crawl(site.url, command=command, popen={"cwd": project})
    assert site.paths == ["/"]


def test_an_install_gets_no_newer_scrapy_than_the_tests_run_on():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    allowed = {each.name: each.specifier for each in map(Requirement, project["dependencies"])}
    major, minor = scrapy.version_info[:2]
    assert scrapy.__version__ in allowed["scrapy"]
    assert f"{major}.{minor + 1}" not in allowed["scrapy"]


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_elsewhere_it_does_the_same_job(bench, checkout, python, source):
    if source == "wheel":
        bench.run(python, "-m", "pip", "wheel", *OFFLINE, checkout).succeeds()
        (package,) = bench.folder.glob("crawlrank-*.whl")
    else:
        author = ("-c", "user.name=test", "-c", "user.email=test@example.org")
        for words in (["init"], ["add", "."], [*author, "commit", "-m", "All"]):
            bench.run("git", *words, cwd=checkout).succeeds()
        package = f"git+{checkout.as_uri()}"
    installed = install(bench, python, package)
    wanted = [path.relative_to(checkout / "crawler") for path in (checkout / "crawler").rglob("*")]
    assert [path for path in wanted if path.suffix and not (installed / path).exists()] == []
    command = (python.with_name("crawlrank"), "crawl", "generic")
    worker = bench.crawl(bench.site(branching(30)).url, command=command, REDIS_URL=None)
    assert len(worker.items) == 30
    if source == "wheel":
        check_namesakes(bench, python, "-P", "-m", "scrapy")


def test_scrapyd_runs_the_egg_and_not_the_install_and_cancels_cleanly(bench, checkout, python):
    installed = install(bench, python, checkout)
    for file in (*installed.rglob("*.lua"), *installed.rglob("*.json")):
        file.write_text("not deployed")
    mark = bench.folder / "reader"
    leaves_mark = f"if __name__ == '__main__': print(__file__, file=open({str(mark)!r}, 'w'))"
    prepend(checkout / "crawler/worker/reading.py", leaves_mark)
    # A dependency that only the tests have.
    (installed.parent / "scipy.py").write_text("raise ImportError")

    port, empty = unused_port(), bench.folder / "empty"
    empty.mkdir()
    config = f"[scrapyd]\nhttp_port = {port}\nbind_address = 127.0.0.1\n"
    config += "poll_interval = 0.1\nmax_proc = 3\n"
    (bench.folder / ".scrapyd.conf").write_text(config)
    bench.environment["HOME"] = str(bench.folder)
    bench.run(python, "-m", "scrapyd", cwd=empty)
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def call(path, *form):
        data = urllib.parse.urlencode([("project", "crawlrank"), *form])
        url = f"http://127.0.0.1:{port}/{path}.json"
        try:
            with opener.open(url, data.encode()) if form else opener.open(f"{url}?{data}") as reply:
                return json.load(reply)
        except urllib.error.URLError:
            return None

    def schedule(*form):
        reply = call("schedule", ("spider", "generic"), ("setting", "DOWNLOAD_DELAY=0"), *form)
        assert reply["status"] == "ok", reply
        return reply["jobid"]

    def log_of(job):
        wait_until(lambda: job in [each["id"] for each in call("listjobs")["finished"]], 90, 0.2)
        return next(empty.rglob(f"{job}.log")).read_text()

    wait_until(lambda: call("daemonstatus"), pause=0.1)
    scrapy_cfg = checkout / "scrapy.cfg"
    scrapy_cfg.write_text(scrapy_cfg.read_text().replace("6800", str(port)))
    bench.run(BIN / "scrapyd-deploy", cwd=checkout).succeeds()

    with zipfile.ZipFile(next(empty.rglob("*.egg"))) as egg:
        files = (path for path in (checkout / "crawler").rglob("*") if path.is_file())
        assert {str(path.relative_to(checkout)) for path in files} <= set(egg.namelist())

    # One that scores in Lua, one that reads the graph, and one that reads the text.
    site, strategies = bench.site(branching(40)), ("opic", "pagerank", "learned")
    jobs = [
        schedule(("seeds", site.url), ("strategy", name), ("max_pages", "30"), ("topic", "tea"))
        for name in strategies
    ]
    for job in jobs:
        assert "30 done, 0 failed" in log_of(job) and "Dumping Scrapy stats" in log_of(job)
    assert len(list(empty.glob("crawls/*/*.warc.gz"))) == len(strategies)

    site.pages["/"] = html(title="Edited", text="All about coffee now.")
    name = next(empty.glob("crawls/*-opic-*")).name
    log = log_of(schedule(("job", name), ("sync", "true")))
    assert "Revisits: 30 in this run" in log and "0 new, 1 changed, 0 gone" in log

    # A large page starts a reader process, and `markdown` needs the weights.
    large = html("/hanging", text="tea " * 300_000)
    site = bench.site({"/": large, "/hanging": html(wait=600)})
    settings = [("setting", f"REDIS_URL={bench.redis.url}"), ("setting", "READER_PROCESSES=1")]
    job = schedule(("seeds", site.url), ("markdown", "true"), *settings)
    wait_until(lambda: "/hanging" in site.paths and mark.exists() and mark.read_text(), 90)
    assert mark.read_text().endswith(".egg/crawler/worker/reading.py\n")
    [worker] = bench.ask("frontier", "status")[0]["roster"]
    assert worker["version"].endswith(f", egg {next(empty.rglob('*.egg')).stem}")
    call("cancel", ("job", job))
    assert "Stopped job" in log_of(job) and not bench.redis.client.keys("*:leases")
