"""The index, on stores written the way that a worker writes them."""

import itertools
import random
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from crawler.errors import CrawlError
from crawler.results import reading
from crawler.results.cache import cache_of
from crawler.results.search import open_index
from crawler.store.folder import claim_folder
from crawler.store.page_log import PageLine
from crawler.store.warc import Capture
from crawler.store.writer import Store
from tests.crawls.test_wild_web import PDF
from tests.support.servers import prose

SITE = "http://site.test"


class Job:
    def __init__(self, folder):
        claim_folder(folder, "id", {"ignored_parameters": []})
        self.folder, self.store, self.clock = folder, Store(folder, "w", 1 << 30), itertools.count()

    def log(self, path, result="done", **fields):
        url = SITE + path if path.startswith("/") else path
        self.store.page_log.write(PageLine(url, result, f"{next(self.clock):09}", 0, 0, **fields))

    def page(self, path, text="", title="", links=(), body=None, kind=b"text/html", **fields):
        links = dict(links)
        anchors = " ".join(f'<a href="{to}">{words}</a>' for to, words in links.items())
        source = f"<meta charset=utf-8><title>{title}</title><p>{text}</p><nav>{anchors}</nav>"
        headers = [(b"Content-Type", kind)]
        capture = Capture(SITE, "now", "HTTP/1.1", 200, headers, body or source.encode())
        warc, offset, length = self.store.warc.write(capture)
        place = {"warc": warc, "offset": offset, "length": length}
        self.log(path, status=200, links=[SITE + to for to in links], **place, **fields)

    def find(self, text, **options):
        return paths_of(open_index(self.folder).search(text, **options))


def paths_of(found):
    return [hit.url.removeprefix(SITE) for hit in found.hits]


def marked(hit):
    return [hit.snippet.text[start:end] for start, end in hit.snippet.highlights]


@pytest.fixture
def job(tmp_path):
    job = Job(tmp_path / "job")
    yield job
    job.store.close()


def test_only_the_newest_version_of_a_wanted_page_is_found(job):
    for path in ("/changed", "/gone", "/junk", "/noindex", "/off-topic", "/outage"):
        job.page(path, "walrus")
    assert len(job.find("walrus")) == 6
    job.page("/changed", "narwhal")
    job.log("/gone", "failed", status=404)
    job.log("/outage", "failed", status=503)
    job.page("/junk", "walrus", junk="soft-404")
    job.page("/noindex", "walrus", noindex=True)
    job.page("/off-topic", "walrus", off_topic=True)
    assert (job.find("walrus"), job.find("narwhal")) == (["/outage"], ["/changed"])


def test_anchors_follow_their_pages_redirects_and_duplicates(job):
    job.page("/a", "first")
    job.page("/b", "second")
    assert job.find("walrus") == []
    job.page("/hub", links={"/old": "walrus", "/copy": "narwhal"}, noindex=True)
    job.log("/old", status=301, links=[f"{SITE}/older"])
    assert job.find("walrus") == []
    job.log("/older", status=301, links=[f"{SITE}/a"])
    job.page("/copy", "second", junk="duplicate", duplicate_of=f"{SITE}/b")
    assert [job.find(word) for word in ("walrus", "first", "narwhal")] == [["/a"], ["/a"], ["/b"]]
    job.log("/older", status=301, links=[f"{SITE}/b"])
    assert job.find("walrus") == ["/b"]
    job.page("/hub", links={"/old": "otter"}, noindex=True)
    assert (job.find("walrus narwhal"), job.find("otter")) == ([], ["/b"])


def test_of_copies_under_different_sidebars_one_is_found(job):
    def add(path, words="walrus", **fields):
        body = f"<title>Guide</title><aside>{path}</aside><main>{words} {prose(1, 60)}</main>"
        job.page(path, body=body.encode(), **fields)

    add("/print", canonical=f"{SITE}/guide")
    add("/other")
    job.page("/hub", links={"/print": "otter"})
    assert job.find("walrus") == job.find("otter") == ["/other"]
    add("/guide")
    job.log("/other", "failed", status=404)
    assert job.find("walrus") == ["/guide"]
    add("/guide", "narwhal")
    assert (job.find("walrus"), job.find("narwhal")) == (["/print"], ["/guide"])


def test_many_updates_end_where_one_does(job):
    rng, paths, words = random.Random(1), [f"/{n}" for n in range(12)], prose(1, 30).split()
    for _ in range(8):
        for path in rng.choices(paths, k=8):
            links = {to: rng.choice(words) for to in rng.sample(paths, 3)}
            if (kind := rng.random()) < 0.25:
                job.log(path, status=302, links=[SITE + rng.choice(paths)])
            elif kind < 0.35:
                job.log(path, "failed", status=410)
            else:
                job.page(path, rng.choice(words), links=links, noindex=kind > 0.9)
        stepwise = open_index(job.folder)
    shutil.rmtree(cache_of(job.folder))
    found = [
        [sorted(paths_of(index.search(word, limit=99))) for word in words]
        for index in (stepwise, open_index(job.folder))
    ]
    assert any(found[0]) and found[0] == found[1]


def test_an_update_reads_only_what_is_new(job, monkeypatch):
    job.page("/a", "walrus")
    job.find("walrus")
    read, parse = [], reading.parse
    monkeypatch.setattr(reading, "parse", lambda d, r: read.append(d.url.href) or parse(d, r))
    job.page("/b", links={"/a": "otter"})
    assert "/a" in job.find("otter") and read == [f"{SITE}/b"]


def test_ranking_and_paging(job):
    for number in range(150):
        job.page(f"/{number}", "walrus tusk", links={"/149": "more"})
    job.page("/titled", "narwhal tusk", title="Narwhal")
    job.page("/untitled", "narwhal tusk")
    job.page("/apart", "ice and the thin sea")
    job.page("/together", "and the thin sea ice")
    index = open_index(job.folder)
    assert paths_of(index.search("narwhals")) == ["/titled", "/untitled"]
    assert paths_of(index.search("sea ice")) == ["/together", "/apart"]
    assert paths_of(index.search("“sea ice” walrus")) == ["/together"]
    pages = [index.search("walrus", limit=40, offset=at) for at in range(0, 200, 40)]
    paths = [path for page in pages for path in paths_of(page)]
    assert paths[0] == "/149" and len(paths) == len(set(paths)) == pages[0].total == 150


def test_hosts(job):
    urls = ["http://a.test/doc/x", "http://www.a.test:81/", "https://nota.test/", "http://[::1]/"]
    for url in urls:
        job.page(url, "walrus")
    index = open_index(job.folder)
    for host, wanted in {
        "A.Test": urls[:2],
        "a.test:81": urls[1:2],
        "a.test:80": urls[:1],
        "https://a.test/doc/": urls[:1],
        "[::1]": urls[3:],
        "other.test": [],
    }.items():
        assert paths_of(index.search("walrus", host=host)) == wanted
        assert paths_of(index.search(f"site:{host} walrus")) == wanted
        assert paths_of(index.search(f"site:{host}")) == wanted
    with pytest.raises(CrawlError, match="not a host"):
        index.search("walrus", host="a b")


@pytest.mark.parametrize(
    ("sentence", "query", "highlights"),
    [
        ("😀 The Cafés &lt;b&gt; open", "cafe", ["Cafés"]),
        ("Cafe\u0301 and hy\xadphen", "café hyphen", ["Café", "hyphen"]),
        ("ice on the sea ice", '"sea ice"', ["sea ice"]),
        ("not C but C++", "c++", ["C++"]),
        ("网上的现代网络配置和设置", "网络设置", ["网络", "设置"]),
        ("中华人民共和国用Linux系统", "人民 linux", ["人民", "Linux"]),
        ("これはコンピュータです", "コンピュータ", ["コンピュータ"]),
        ("서울에서 만나요", "서울", ["서울"]),
        ("a 🦭 swims", "🦭", ["🦭"]),
    ],
)
def test_snippets(job, sentence, query, highlights):
    job.page("/", f"{prose(1, 900)} {sentence} {prose(2, 900)}")
    job.page("/other", "络网 置设")
    [hit] = open_index(job.folder).search(query).hits
    assert marked(hit) == highlights and len(hit.snippet.text) < 250


def test_text_that_is_no_article_is_found(job):
    item = f'<li>{prose(3, 60)} otter <a href="/x">see</a></li>'
    source = f"<main><ul>{item}</ul><p>{prose(4)}</p></main><footer>imprint</footer>"
    job.page("/list", body=source.encode())
    job.page("/footer", body=b"<footer>walrus</footer>")
    job.page("/paper", body=PDF, kind=b"application/pdf")
    found = [job.find(word) for word in ("otter", "imprint", "walrus", "paper")]
    assert found == [["/list"], [], ["/footer"], ["/paper"]]


def test_any_text_is_a_query(job):
    job.page("/", f"{prose(5)} walrus 网络")
    index, rng = open_index(job.folder), random.Random(2)
    for text in ('"walrus', "-walrus", "title:walrus", "walrus AND (", "walrus " + prose(6, 9999)):
        assert paths_of(index.search(text)) == ["/"]
    assert not any(index.search(text).total for text in ("", "*", '""', "?!", "x" * 99_999))
    pieces = [*"\"'“”:-+*()[]\\/^~ \0\n\udc80😀网络のก\u0301", "site:", "OR", "walrus"]
    for _ in range(500):
        for hit in index.search("".join(rng.choices(pieces, k=rng.randrange(9)))).hits:
            assert all(marked(hit))


def test_a_record_that_comes_late_is_read_then(job):
    job.page("/", "walrus")
    [warc] = job.folder.glob("*.warc.gz")
    aside = warc.rename(warc.with_suffix(".aside"))
    assert open_index(job.folder).unreadable == 1
    aside.rename(warc)
    assert job.find("walrus") == ["/"]


@pytest.mark.parametrize("pattern", ["meta.json", "*.store", "ledger.sqlite"])
@pytest.mark.parametrize("harm", [lambda path: path.unlink(), lambda path: path.write_text("x")])
def test_a_damaged_index_is_built_anew(job, pattern, harm):
    job.page("/", "walrus")
    job.find("walrus")
    harm(next(cache_of(job.folder).rglob(pattern)))
    job.log("/", "failed", status=404)
    job.page("/new", "walrus")
    assert job.find("walrus") == ["/new"]


@pytest.mark.parametrize("step", ["set_content", "settle"])
def test_searches_at_once_after_one_was_killed(job, step):
    for number in range(30):
        job.page(f"/{number}", "walrus")
    script = f"""
import itertools, os, pathlib, sys
from crawler.results import batches
from crawler.results.search import ledger, open_index, update
batches.BATCH_TASKS = update.READS_PER_COMMIT = update.WRITES_PER_COMMIT = 7
step, calls = ledger.Ledger.{step}, itertools.count()
ledger.Ledger.{step} = lambda *args: os.kill(os.getpid(), 9) if next(calls) == 17 else step(*args)
open_index(pathlib.Path(sys.argv[1]))"""
    assert subprocess.run([sys.executable, "-c", script, job.folder]).returncode == -9
    with ThreadPoolExecutor(3) as threads:
        for paths in threads.map(lambda text: job.find(text, limit=99), ["walrus"] * 3):
            assert sorted(paths) == sorted(f"/{number}" for number in range(30))


def test_an_empty_store(job):
    with pytest.raises(CrawlError, match="no page yet"):
        job.find("walrus")
