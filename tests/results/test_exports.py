import csv
import json
import random
from collections import Counter

import numpy as np
import pyarrow.parquet as pq
import pytest
from lxml import etree

from crawler.errors import CrawlError
from crawler.pages.language import language_of
from crawler.results.exports import sitemap, tables
from crawler.results.exports.prose import summary_of
from tests.support.commands import Commands
from tests.support.exporting import StoredJob
from tests.support.servers import html, prose

ENGLISH = "The crawler fetches the pages that matter first, and stores them for later. "
CHINESE = "这是一个关于网络爬虫的页面，介绍如何抓取网页。"


@pytest.fixture
def job(tmp_path):
    return StoredJob(tmp_path / "crawls/job")


def read_table(path, **dialect):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, **dialect))


@pytest.mark.parametrize("kind", ["pages", "graph", "sitemap", "wacz"])
def test_an_empty_store_writes_nothing(job, tmp_path, kind):
    with pytest.raises(CrawlError, match="no page yet"):
        job.export(kind, tmp_path / "out", "csv")
    assert not (tmp_path / "out").exists()


def test_pages_in_each_format(job, tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "GROUP_ROWS", 1)
    job.add("http://h/", "stale", at="2020-01-01T00:00:00.000Z")
    body = html(title="=1+1", text=ENGLISH * 9).body + "<nav>Menu</nav>"
    job.add("http://h/", body, links=["http://h/zh"], relevance=0.25)
    job.add("http://h/zh", html(title="爬虫", text=CHINESE).body)
    job.add("http://h/copy", body, junk="duplicate", duplicate_of="http://h/")
    job.add("http://h/hidden", noindex=True)
    job.add("http://h/aside", off_topic=True)
    job.add("http://h/gone", status=404)
    for form in ("jsonl", "csv", "parquet"):
        assert job.export("pages", tmp_path / form, form) == {"pages": 2, "left_out": 3}
    home, chinese = rows = list(map(json.loads, (tmp_path / "jsonl").read_bytes().splitlines()))
    assert (home["title"], home["language"], home["relevance"]) == ("=1+1", "en", 0.25)
    assert (home["text"], home["summary"]) == ((ENGLISH * 9).strip(), (ENGLISH * 3).strip())
    assert (chinese["text"], chinese["language"], chinese["relevance"]) == (CHINESE, "zh", None)
    assert chinese["importance"] > home["importance"] > 0
    assert pq.read_table(tmp_path / "parquet").to_pylist() == rows
    assert pq.ParquetFile(tmp_path / "parquet").num_row_groups == 2
    assert [row["title"] for row in read_table(tmp_path / "csv")] == ["'=1+1", "爬虫"]
    job.export("pages", tmp_path / "all", "parquet", all=True)
    verdicts = pq.read_table(tmp_path / "all", columns=["junk", "noindex", "off_topic"])
    assert Counter(tuple(row.values()) for row in verdicts.to_pylist()) == {
        (None, False, False): 2,
        ("duplicate", False, False): 1,
        (None, True, False): 1,
        (None, False, True): 1,
    }


def test_parquet_without_its_extra(job, tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "find_spec", lambda _: None)
    with pytest.raises(CrawlError, match=r"crawlrank\[parquet\]"):
        job.export("pages", tmp_path / "out", "parquet")


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("This is a short page about dogs.", "en"),
        ("Das ist eine kurze Seite über Hunde.", "de"),
        ("這是一個關於網路爬蟲的頁面", "zh"),
        ("Debian 软件包管理 apt-get install 命令用于安装软件包 dpkg aptitude", "zh"),
        ("これはウェブクローラーについてのページです", "ja"),
        ("Hello", None),
        ("12345 678", None),
        (" ", None),
    ],
)
def test_languages(text, language):
    assert language_of(text) == language


def test_a_summary_is_the_description_or_skips_to_the_first_prose(job, tmp_path):
    body = f"<h1>Guide</h1><p>Contents</p><p>1.1. Intro</p><p>{ENGLISH}</p>"
    job.add("http://h/", body)
    job.add("http://h/described", f"<meta name=Description content=' Ours. '>{body}")
    job.export("pages", tmp_path / "out", "csv")
    assert [row["summary"] for row in read_table(tmp_path / "out")] == [ENGLISH.strip(), "Ours."]


def test_summaries():
    assert summary_of("Dogs", "Dogs They bark.") == "They bark."
    assert summary_of("Dogs", "Dogs bark.") == "Dogs bark."
    assert summary_of("", CHINESE * 50) == CHINESE * 13
    assert summary_of("", "words " * 99) == "words " * 49 + "words…"
    assert summary_of("", "字" * 999) == "字" * 299 + "…"


def test_the_graph_has_the_scores_of_a_direct_computation(job, tmp_path):
    rng, size = random.Random(3), 40
    urls = [f"http://h/{number}?a=1,2&b" for number in range(size)]
    linked = np.zeros((size, size))
    for source, url in enumerate(urls):
        targets = rng.sample(range(size - 1), rng.randrange(6) if source < size - 1 else 0)
        linked[source, [target for target in targets if target != source]] = 1
        links = [urls[target] if target else "http://h/moved" for target in targets]
        job.add(url, title="<a>&\x01", links=[*links, "http://h/unfetched"])
    job.add("http://h/moved", status=301, links=urls[:1])
    out = linked.sum(1, keepdims=True)
    steps = np.where(out, linked / np.maximum(out, 1), 1 / size)
    pagerank = np.linalg.solve(np.eye(size) - 0.85 * steps.T, np.full(size, 0.15 / size))
    left, _, right = map(np.abs, np.linalg.svd(linked))
    scores = {"pagerank": pagerank, "hub": left[:, 0] / left[:, 0].sum()}
    scores["authority"] = right[0] / right[0].sum()
    edges = sorted((urls[source], urls[target]) for source, target in np.argwhere(linked))

    def check(rows, url="url", prefix=""):
        for name, values in scores.items():
            expected = [values[urls.index(row[url])] for row in rows]
            assert [float(row[prefix + name]) for row in rows] == pytest.approx(expected, abs=1e-4)

    for form, gap in [("tsv", "\t"), ("csv", ",")]:
        assert job.export("graph", tmp_path / form, form) == {"pages": size, "links": len(edges)}
        rows = read_table(tmp_path / form, delimiter=gap)
        assert sorted((row["source"], row["target"]) for row in rows) == edges
        check(rows, "source", "source_")
        check(rows, "target", "target_")
        job.export("graph", tmp_path / form, form, nodes=True)
        check(rows := read_table(tmp_path / form, delimiter=gap))
        degrees = {row["url"]: int(row["links_in"]) for row in rows}
        assert degrees == dict(zip(urls, linked.sum(0), strict=True))
    job.export("graph", tmp_path / "graphml", "graphml")
    tree = etree.parse(tmp_path / "graphml")
    nodes = {n.get("id"): {d.get("key"): d.text for d in n} for n in tree.iter("{*}node")}
    check(list(nodes.values()))
    assert [node["title"] for node in nodes.values()] == ["<a>&"] * size
    ends = [(edge.get("source"), edge.get("target")) for edge in tree.iter("{*}edge")]
    assert sorted((nodes[a]["url"], nodes[b]["url"]) for a, b in ends) == edges


def texts_in(path, tag="loc"):
    return [each.text for each in etree.parse(path).iter(f"{{*}}{tag}")]


def test_a_sitemap_lists_wanted_canonical_pages(job, tmp_path):
    job.add("http://h/index.html", canonical="http://h/")
    dated = {"Last-Modified": "Wed, 21 Oct 2015 07:28:00 GMT"}
    job.add("http://h/", headers=dated, junk="duplicate", duplicate_of="http://h/index.html")
    job.add("http://h/a|b?c[]=1&d='%", headers={"Last-Modified": "never"})
    job.add("http://h/docs/", canonical="http://h/docs")
    job.add("http://h/docs", status=301, links=["http://h/docs/"])
    job.add("http://h/docs/?print", canonical="http://h/docs/")
    job.add("http://h/reprint", canonical="http://elsewhere/")
    job.add("http://h/misled", canonical="http://h/gone")
    job.add("http://h/gone", status=404)
    job.add("http://h/hidden", noindex=True)
    job.add("http://h/" + "|" * 700)
    job.export("sitemap", tmp_path / "map.xml", "xml")
    paths = ["/", "/a%7Cb?c%5B%5D=1&d='%25", "/docs/", "/misled"]
    assert texts_in(tmp_path / "map.xml") == [f"http://h{path}" for path in paths]
    assert texts_in(tmp_path / "map.xml", "lastmod") == ["2015-10-21T07:28:00+00:00"]


@pytest.mark.parametrize(("limit", "value"), [("MAX_URLS", 4), ("MAX_BYTES", 250)])
def test_sitemaps_split_by_limit_and_by_host(job, tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(sitemap, limit, value)
    urls = [*(f"http://a/{number}" for number in range(9)), "https://b:8443/"]
    for url in reversed(urls):
        job.add(url)
    index = tmp_path / "maps/map.xml"
    job.export("sitemap", index, "xml")
    assert texts_in(index)[-1] == "https://b:8443/map-https-b_8443-1.xml"
    job.export("sitemap", index, "xml", base_url="https://c/maps")
    parts = [index.with_name(url.removeprefix("https://c/maps/")) for url in texts_in(index)]
    assert [texts_in(part) for part in parts] == [urls[:4], urls[4:8], urls[8:9], urls[9:]]
    with pytest.raises(CrawlError, match="--to PATH"):
        job.export("sitemap", None, "xml")


@pytest.mark.parametrize(
    ("kind", "to", "message"),
    [
        ("mirror", "", "Say where"),
        ("wacz", "-", "Say where"),
        ("pages", "crawls", "is a folder"),
        ("pages", "new/", "is a folder"),
        ("pages", "crawls/job/job.json/a.csv", "Cannot write crawls/job/job.json/a.csv: Not a dir"),
        ("pages", "crawls/job/all.pages.jsonl", "the job's own files"),
        ("mirror", "crawls/job/site", "the job's own files"),
    ],
)
def test_a_wrong_destination_is_refused(job, tmp_path, monkeypatch, kind, to, message):
    monkeypatch.chdir(tmp_path)
    job.add("http://h/")
    before = set(job.folder.iterdir())
    assert message in Commands("crawls").fails("export", kind, "--to", to)
    assert set(job.folder.iterdir()) == before and list(tmp_path.iterdir()) == [job.folder.parent]


def test_changes_stay_text_and_a_private_file_stays_private(job, tmp_path):
    job.add("http://h/", title="=1\x1b[2J")
    (to := tmp_path / "out.csv").touch(0o600)
    job.export("changes", to, "csv", since=None)
    assert [(row["change"], row["title"]) for row in read_table(to)] == [("new", r"'=1\x1b[2J")]
    assert to.stat().st_mode & 0o777 == 0o600


def test_the_tree_from_the_command_line(job):
    paths = ["/", "/a/x/%E4%B8%AD", "/a/y", "/a-b", "/a/", "/z", "/z?p=1/2"]
    for number, path in enumerate(paths):
        job.add(f"http://h{path}", title=f"T{number}")
    job.add("http://other/deep/end", title="\x1b[2J")
    job.add("http://h/hidden", noindex=True)
    log = Commands(job.folder.parent).succeeds("export", "sitemap", "--format", "tree")
    assert log.splitlines() == [
        "http://h/  T0",
        "├── a-b  T3",
        "├── a/  T4",
        "│   ├── x/",
        "│   │   └── 中  T1",
        "│   └── y  T2",
        "└── z  T5",
        "    └── ?p=1/2  T6",
        "http://other/",
        "└── deep/",
        "    └── end  \\x1b[2J",
        "Wrote a tree of 8 pages.",
    ]


def test_each_host_has_its_own_template(job, tmp_path):
    blurb = prose("blurb", 60)
    for n, host in enumerate(["h", "h", "h", "h", "other"]):
        job.add(f"http://{host}/{n}", f"<p>{prose(n)}.</p><p>{blurb}.</p>")
    job.export("pages", tmp_path / "pages", "jsonl")
    rows = map(json.loads, (tmp_path / "pages").read_bytes().splitlines())
    assert [blurb in row["text"] for row in rows] == [False] * 4 + [True]


def test_a_row_is_one_line_to_any_reader(job, tmp_path):
    job.add("http://h/", "<p>one\u2028two</p><pre>a\u2029b</pre>")
    job.export("pages", tmp_path / "pages", "jsonl")
    [row] = map(json.loads, (tmp_path / "pages").read_text().splitlines())
    assert row["text"] == "one two\na\nb"
