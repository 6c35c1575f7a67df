"""`crawler.open_job`, on folders that are written without a crawl."""

import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest

import crawler
from crawler.api.messages import Joined
from crawler.api.replay import replayed
from crawler.pages.content import reading
from crawler.store.folder import claim_folder
from tests.stored import snapshots
from tests.support.exporting import StoredJob
from tests.support.servers import prose

SITE = "http://example.org"


def article(name):
    head = f'<title>{name}</title><meta name="author" content="Ann">'
    return (
        f"{head}<nav>Menu</nav><h1>{name}</h1><p>{prose(name)} <b>{name}</b></p><p>Site rules</p>"
    )


@pytest.fixture
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stored = StoredJob(tmp_path / "crawls/zoo")
    for name in ("walrus", "otter", "seal", "heron"):
        headers = {"X-Robots-Tag": "noai"} if name == "otter" else {}
        stored.add(f"{SITE}/{name}", article(name), headers, title=name, content_type="text/html")
    stored.add(f"{SITE}/copy", article("seal"), junk="duplicate", duplicate_of=f"{SITE}/seal")
    stored.add(f"{SITE}/hidden", article("hidden"), noindex=True)
    stored.add(f"{SITE}/missing", status=404)
    stored.add(f"{SITE}/old", status=301, links=[f"{SITE}/otter"])
    return stored


def test_pages_and_the_table_have_what_the_export_has(stored, tmp_path):
    stored.export("pages", file := tmp_path / "pages.jsonl", "jsonl")
    exported = sorted(map(json.loads, file.read_text().splitlines()), key=lambda row: row["url"])
    job = crawler.open_job("zoo")
    pages = sorted(job.pages(junk=False), key=lambda page: page.url)
    rows = job.table(junk=False).sort_by("url").to_pylist()
    assert len(exported) == 4 and [row["ai_opt_out"] for row in rows] == [None, "noai", None, None]
    for wanted, page, row in zip(exported, pages, rows, strict=True):
        assert wanted == {name: getattr(page, name) for name in wanted}
        assert wanted.items() <= row.items()
    assert [page.url.removeprefix(SITE) for page in job.pages()] == [
        *("/walrus", "/otter", "/seal", "/heron", "/copy")
    ]


def test_a_page_outlives_its_job_and_goes_to_threads_and_processes(stored):
    pages = list(crawler.open_job().pages())
    copy = pickle.loads(pickle.dumps(pages[1]))
    with ThreadPoolExecutor(4) as threads:
        markdown = list(threads.map(lambda page: page.markdown, pages))
    assert "**otter**" in markdown[1] and "Menu" not in markdown[1]
    assert (copy.markdown, copy.html, copy.ai_opt_out) == (markdown[1], article("otter"), "noai")
    assert copy.item == pages[1].item and copy.importance == pages[1].importance


def test_a_job_is_searched_and_sees_what_is_stored_later(stored):
    job = crawler.open_job(stored.folder)
    [hit] = job.search("otter")
    assert job.page(hit.url).title == job.page(f"{SITE}/old#top").title == "otter"
    assert job.page(f"{SITE}/missing") is job.page("no URL") is None and len(job) == 5
    stored.add(f"{SITE}/otter", article("beaver"), title="beaver")
    stored.add(f"{SITE}/logo", b"\x89PNG", {"Content-Type": "image/png"})
    assert [hit.url for hit in job.search("beaver")] == [f"{SITE}/otter"] and len(job) == 6
    logo = job.page(f"{SITE}/logo")
    assert (logo.body, logo.html, logo.markdown) == (b"\x89PNG", "", "")


def test_only_what_is_asked_for_is_read(stored):
    job = crawler.open_job("zoo")
    for path in stored.folder.glob("*.warc.gz"):
        path.unlink()
    assert job.table(["title"])["title"].to_pylist()[0] == "walrus"
    with pytest.raises(crawler.CrawlError, match="walrus cannot be read"):
        job.table(["html"])


def test_the_fields_of_rules_are_columns(stored):
    rule = {"rule": "r", "url": "", "name": "bold", "xpath": "//b", "regex": None, "all": True}
    description = {"ignored_parameters": [], "record": {"extraction": [rule]}}
    claim_folder(stored.folder, "id", description)
    assert crawler.open_job().table()["bold"].to_pylist()[:2] == [["walrus"], ["otter"]]


def test_mistakes_say_what_there_is(stored, tmp_path):
    with pytest.raises(crawler.CrawlError, match=r"no job zo in crawls\. .* as the name: zoo"):
        crawler.open_job("zo")
    with pytest.raises(crawler.CrawlError, match="is not a job's folder"):
        crawler.open_job(tmp_path)
    with pytest.raises(crawler.CrawlError, match="Did you mean title"):
        crawler.open_job().table(["titel"])
    StoredJob(tmp_path / "elsewhere/new")
    empty = crawler.open_job(crawl_dir="elsewhere")
    assert list(empty.pages()) == empty.search("otter") == empty.table().to_pylist() == []


def test_a_replay_keeps_to_the_call_and_says_when_the_pages_are_elsewhere(stored, monkeypatch):
    joined = Joined("zoo", "id", stored.folder, had_ended=True, done=7, rules=[], endpoint=None)
    pages = replayed(joined, {"max_pages": "3"}, given={f"{SITE}/otter"})
    assert [page.title for page in pages] == ["walrus", "seal"]
    with pytest.warns(RuntimeWarning, match="has 7 of the 20 URLs"):
        assert len(list(replayed(joined._replace(done=20), {}, ()))) == 5
    with pytest.raises(crawler.CrawlError, match="its pages are not in"):
        next(replayed(joined._replace(job_id="a later life"), {}, ()))
    monkeypatch.setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:1")
    claim_folder(stored.folder, "id", {"bucket": "s3://crawls/zoo/id"})
    with pytest.raises(crawler.CrawlError, match="needs AWS_ENDPOINT_URL"):
        next(replayed(joined._replace(endpoint="http://127.0.0.1:2"), {}, ()))


@pytest.mark.parametrize("release", snapshots.RELEASES)
def test_a_releases_folder_opens(bench, release):
    seen = snapshots.restore(bench, release, "opic")
    bench.redis.kill()
    job = crawler.open_job(crawl_dir=bench.crawls)
    pages = list(job.pages())
    assert {page.url for page in pages} == {url for url in seen if "robots" not in url}
    for page in pages:
        assert f"<title>{page.title}<" in page.html and prose(page.title, 60) in page.markdown
        assert prose(page.title, 60) in page.item["text"]
    assert job.search("walrus") and job.table().num_rows == len(pages)


def test_a_loop_reads_ahead_only_while_it_asks_for_each_page(stored, monkeypatch):
    for number in range(60):
        place = stored.add(f"{SITE}/{number}", article(f"page {number}"))
        if number == 20:
            name, offset, _ = place
    with (stored.folder / name).open("r+b") as file:
        file.seek(offset)
        file.write(b"damaged")
    job, batches, boxes = crawler.open_job(), [], reading.Boxes
    monkeypatch.setattr(reading, "Boxes", lambda pages: batches.append(len(pages)) or boxes(pages))
    pages = list(job.pages())
    for page in pages:
        if page.url == f"{SITE}/20":
            with pytest.raises(crawler.CrawlError, match="/20 cannot be read"):
                _ = page.markdown
        else:
            assert page.url.removeprefix(f"{SITE}/").replace("copy", "seal") in page.markdown
    assert sum(batches) == len(pages) - 1 and len(batches) < 15
    batches.clear()
    assert all(page.markdown for page in list(job.pages())[::10])
    assert batches == [1] * 7
