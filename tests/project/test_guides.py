"""Each guide, followed from its text on a small site, with no delay."""

import csv
import json
import re
import sys
import zipfile

import pytest

from tests.support.bench import BIN, ROOT
from tests.support.servers import Answer, branching, html, prose, wait_until

PROGRAMS = "".join(
    f'{name}() {{ {BIN / name} "$@" -s DOWNLOAD_DELAY=0; }}\n' for name in ("crawlrank", "scrapy")
)


class Guide:
    def __init__(self, bench, name, pages):
        self.bench, self.site = bench, bench.site(pages)
        text = (ROOT / f"docs/guides/{name}.md").read_text()
        self.text = text.replace("https://example.org/", self.site.url)

    def blocks(self, language):
        return re.findall(rf"```{language}\n(.*?)```", self.text, re.DOTALL)

    def start(self, *steps):
        script = "".join(self.blocks("sh")[step] for step in steps)
        return self.bench.run("sh", "-ec", PROGRAMS + script)

    def follow(self, *steps):
        return self.start(*steps or range(len(self.blocks("sh")))).succeeds().log

    def rows(self, name):
        with (self.bench.folder / name).open() as file:
            return list(csv.DictReader(file) if name.endswith("csv") else map(json.loads, file))

    def column(self, name, column):
        return {row["url"].removeprefix(self.site.origin): row[column] for row in self.rows(name)}


@pytest.fixture
def guide(bench):
    bench.environment["REDIS_URL"] = bench.redis.url
    return lambda name, pages: Guide(bench, name, pages)


def article(title, *links, words="", **options):
    return html(*links, title=title, text=f"{words} {prose(title, 80)}", **options)


def test_a_corpus(guide, bench):
    pages = {"/": html("/a", "/b", "/c"), "/a": article("A", words="volcano"), "/b": article("B")}
    corpus = guide("corpus", pages | {"/c": article("C", head="<meta name=robots content=noai>")})
    assert f"{corpus.site.origin}/a" in corpus.follow()
    assert "a.md" in (bench.folder / "corpus/llms.txt").read_text()
    assert corpus.column("pages.jsonl", "title") == {"/a": "A", "/b": "B"}
    assert "volcano" in corpus.column("chunks.jsonl", "markdown")["/a"]
    log = bench.run(sys.executable, "-c", *corpus.blocks("python")).succeeds().log
    assert f"{corpus.site.origin}/b 80" in log


def test_keeping_fresh(guide):
    pages = {path: article(path) for path in ("/same", "/edited", "/gone")}
    fresh = guide("keep-fresh", {"/": article("Home", *pages), **pages})
    fresh.follow(0)
    fresh.site.pages |= {"/edited": article("Edited", "/new"), "/new": article("New")}
    del fresh.site.pages["/gone"]
    fresh.follow(1, 2)
    changes = {"/edited": "changed", "/new": "new", "/gone": "gone"}
    assert fresh.column("changes.jsonl", "change") == changes
    assert fresh.column("differences.jsonl", "title")["/edited"] == "Edited"


def test_one_subject(guide, bench):
    pages = {"/fire": article("Fire", words="volcano lava " * 20), "/tea": article("Tea")}
    subject = guide("one-subject", {"/": article("Home", *pages), **pages})
    (bench.folder / "topic.txt").write_text(*subject.blocks("text"))
    assert "harvest" in subject.follow().lower()
    relevance = subject.column("trial.csv", "relevance")
    assert float(relevance["/tea"]) < 0.07 < float(relevance["/fire"])
    assert list(subject.column("volcanoes.jsonl", "title")) == ["/fire"]


def test_an_archive(guide, bench):
    pages = {
        "/": article("Home", "/a", "/lost", head="<link rel=stylesheet href=/s.css>"),
        "/a": article("A"),
        "/s.css": Answer("p {}", headers={"Content-Type": "text/css"}),
    }
    assert "HTTP 404" in guide("archive", pages).follow()
    mirrored = {path.name for path in bench.folder.glob("site/*/*")}
    assert mirrored == {"index.html", "a.html", "s.css"}
    assert "datapackage.json" in zipfile.ZipFile(bench.folder / "site.wacz").namelist()


def test_checking_links(guide, bench):
    outside = bench.site({})
    links = guide("check-links", {"/": article("Home", "/lost", f"{outside.origin}/away")})
    log = links.follow(0, 1)
    assert f"{links.site.origin}/lost  HTTP 404" in log and f"{outside.origin}/away  HTTP" in log
    links.start(2).fails_with()
    assert links.column("broken.csv", "reason") == {"/lost": "HTTP 404"}


def test_moving_from_scrapy_redis(guide, bench):
    move = guide("from-scrapy-redis", {"/": html("/a"), "/a": html()})
    settings, spider = move.blocks("python")
    spider = spider.replace("example.org", move.site.address)
    settings += f"SPIDER_MODULES = ['news']\nREDIS_URL = {bench.redis.url!r}\n"
    (bench.folder / "scrapy.cfg").write_text("[settings]\ndefault = settings\n")
    (bench.folder / "settings.py").write_text(settings)
    (bench.folder / "news.py").write_text(spider)
    move.follow(0)
    move.site.pages |= {"/": html("/a", "/b"), "/b": html()}
    move.follow(1)
    assert list(move.column("first.jsonl", "title")) == ["/", "/a"]
    assert list(move.column("second.jsonl", "title")) == ["/", "/b"]


def test_several_machines(guide, bench):
    machines = guide("several-machines", branching(6))
    (bench.folder / "seeds.txt").write_text(machines.site.url)
    with machines.site.holding("/1"):
        first = machines.start(1)
        machines.site.wait_for("/1")
        others = machines.start(2)
        wait_until(
            lambda: sum(map(bench.redis.client.zcard, bench.redis.client.keys("*:workers"))) == 3
        )
    first.succeeds()
    others.succeeds()
    machines.follow(3, 4)
    assert sorted(machines.column("news.jsonl", "title")) == sorted(machines.site.pages)
