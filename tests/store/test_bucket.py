import json
import os
import random
import shutil
import uuid
import zipfile

import pytest

import crawler
from crawler.errors import CrawlError
from crawler.results.catalog import open_catalog
from crawler.store import bucket, read_ahead
from crawler.store.bucket import Bucket, BucketError
from crawler.store.folder import BUCKET, claim_folder
from crawler.store.page_log import read_page_logs
from crawler.store.shipping import ship
from crawler.store.storage import Storage, announce, delete_files
from tests.dashboard.conftest import Dashboard
from tests.support.exporting import StoredJob
from tests.support.s3 import SECRET, S3Server
from tests.support.servers import branching, prose, wait_until


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with pytest.MonkeyPatch.context() as monkeypatch:
        server = S3Server(monkeypatch, tmp_path_factory.mktemp("s3"))
        bucket._client.cache_clear()
        yield server
        server.close()


@pytest.fixture
def place(server):
    server.client.create_bucket(Bucket=(name := uuid.uuid4().hex))
    server.gate.log.clear()
    server.refuses = lambda asked: False
    return Bucket.at(f"s3://{name}/some where/")


def stored_job(folder, place, worker="w"):
    job = StoredJob(folder / "job", worker=worker)
    claim_folder(job.folder, "id", {"ignored_parameters": [], BUCKET: str(place / "job" / "id")})
    announce(place, "job", "id")
    return job


def local_files(folder):
    return [*folder.rglob("*.warc.gz"), *folder.rglob("*.pages.jsonl")]


@pytest.mark.parametrize("url", ["bucket", "s3://", "http://h/b", f"s3://key:{SECRET}@bucket/a"])
def test_a_wrong_url_is_not_repeated(url):
    with pytest.raises(CrawlError, match="s3://bucket/prefix") as raised:
        Bucket.at(url)
    assert SECRET not in str(raised.value)


def test_only_finished_files_go_and_a_log_only_after_its_records(server, place, tmp_path):
    job = stored_job(tmp_path / "a", place)
    job.add("http://h/1")
    assert ship(job.folder) == 0
    job.store.rotate()
    job.add("http://h/2")
    server.refuses = lambda asked: asked.path.endswith(".warc.gz")
    with pytest.raises(BucketError, match="AccessDenied"):
        ship(job.folder)
    assert len(local_files(job.folder)) == 4
    assert not [key for key in server.keys(place.name) if key.endswith(".jsonl")]
    server.refuses = lambda asked: False
    assert ship(job.folder) == len(local_files(job.folder)) == 2
    elsewhere = Storage(tmp_path / "b", place).find(None)
    assert [line.url for line in read_page_logs(elsewhere)] == ["http://h/1"]
    assert [line.url for line in read_page_logs(job.folder)] == ["http://h/1", "http://h/2"]


def test_a_reader_takes_in_only_what_is_new_with_few_requests(server, place, tmp_path):
    storage = Storage(tmp_path / "reader", place)
    for turn, worker in enumerate("ab", 1):
        job = stored_job(tmp_path / worker, place, worker)
        for number in range(300):
            job.add(f"http://h/{worker}{number}", f"{worker}{number}")
        job.store.close()
        ship(job.folder)
        folder = storage.find("job")
        server.gate.log.clear()
        with open_catalog(folder) as catalog:
            bodies = {each.url: catalog.response(each).body for each in catalog.entries()}
        assert len(bodies) == 300 * turn
        assert all(url == f"http://h/{body.decode()}" for url, body in bodies.items())
        assert len(server.gate.log) == 2 + turn  # A listing, the new log, and each WARC file.
    with open_catalog(folder) as catalog:
        server.refuses = lambda asked: True
        with pytest.raises(BucketError):  # Not one unreadable page after another.
            catalog.response(next(catalog.entries()))


def test_any_part_of_a_file_is_read_without_fetching_much_more(server, place, monkeypatch):
    monkeypatch.setattr(read_ahead, "BLOCK_BYTES", 1000)
    monkeypatch.setattr(read_ahead, "MOST_BLOCKS", 3)
    rng = random.Random(1)
    place.write("file", content := rng.randbytes(20_000))
    source, asked_for = read_ahead.ReadAhead(place), 0
    for offset in [*rng.choices(range(20_000), k=40), 19_999, 20_000]:
        asked_for += (length := rng.randint(1, 20))
        end = min(offset + length, offset // 1000 * 1000 + 1000)
        assert source.read("file", offset, length) == content[offset:end]
    spans = [asked.headers["Range"][6:].split("-") for asked in server.gate.log[1:]]
    assert sum(int(last) + 1 - int(first) for first, last in spans) <= 3000 + 9 * asked_for
    with pytest.raises(FileNotFoundError):
        source.read("none", 0, 1)


def test_the_lives_of_a_job_stay_apart(server, place, tmp_path):
    old = stored_job(tmp_path, place)
    old.add("http://h/old")
    old.store.close()
    aside = claim_folder(old.folder, "new", {BUCKET: str(place / "job" / "new")})
    announce(place, "job", "new")
    ship(aside)
    storage = Storage(tmp_path, place)
    assert list(read_page_logs(storage.find("job"))) == []
    assert [line.url for line in read_page_logs(storage.find("job/id"))] == ["http://h/old"]
    with pytest.raises(CrawlError, match=r"no job jbo in s3://.*--job: job"):
        storage.find("jbo")
    delete_files(storage.find("job/id"))
    assert server.keys(place.name) == ["some where/job/latest"]


def test_a_crawl_through_a_refusal_a_kill_and_an_outage_is_read_elsewhere(server, place, bench):
    pages, most_answers = branching(40), 5

    def serve(asked):
        wait_until(lambda: len(site.paths) <= most_answers)
        return pages.get(asked.path)

    site = bench.site(serve)
    job = {"job": "j", "CRAWL_STORE_URL": place, "UPLOAD_SECONDS": 0.1, "CONCURRENT_REQUESTS": 1}
    job |= {"LEASE_SECONDS": 2, "LOG_LEVEL": "DEBUG"}
    absent = job | {"CRAWL_STORE_URL": "s3://absent"}
    runs = [bench.start(site.url, **absent).fails_with("s3://absent", "NoSuchBucket")]
    assert site.log == []

    runs.append(killed := bench.start(site.url, **job))
    wait_until(lambda: any(key.endswith(".jsonl") for key in server.keys(place.name)))
    server.refuses = lambda asked: asked.path.endswith(".warc.gz")
    most_answers = 15
    wait_until(lambda: "Trying again" in killed.log)
    most_answers = 25
    wait_until(lambda: len(site.paths) > 25)
    os.killpg(killed.popen.pid, 9)
    killed.popen.wait()

    bench.start(site.url, job="j").fails_with(f"CRAWL_STORE_URL={place}")
    runs.append(bench.start(site.url, **job, UPLOAD_BACKLOG_BYTES=1))
    wait_until(lambda: "The crawl waits" in runs[-1].log)
    server.refuses, most_answers = lambda asked: False, 1000
    assert "40 done" in runs[-1].succeeds().log
    assert local_files(bench.crawls) == []
    assert not any(SECRET in run.log for run in runs)
    assert SECRET not in (bench.crawls / "j/job.json").read_text()

    shutil.rmtree(bench.crawls)
    stored = crawler.open_job("j", crawl_dir=bench.folder / "reader", store_url=str(place))
    assert {page.title for page in stored.pages()} == pages.keys() and len(stored) == 40
    [hit] = stored.search(prose("/7", 1))
    assert stored.page(hit.url).html == pages["/7"].body
    assert prose("/7", 5) in "".join(stored.table(["markdown"])["markdown"].to_pylist())
    assert not list(stored.folder.glob("*.warc.gz"))

    setting = ("-s", f"CRAWL_STORE_URL={place}")
    bench.command("export", "wacz", "--to", "j.wacz", *setting).succeeds()
    listed = zipfile.ZipFile(bench.folder / "j.wacz").read("pages/pages.jsonl").splitlines()
    assert {json.loads(line)["url"] for line in listed[1:]} == {site.origin + p for p in pages}

    plain, bench.run = bench.run, lambda *words, **options: plain(*words, *setting, **options)
    dashboard = Dashboard(bench, bench.redis)
    assert wait_until(lambda: dashboard.ask("/api/jobs/j/live")[1]["recent"])
    assert dashboard.ask(f"/api/jobs/j/page?url={site.origin}/7")[1]["links_in"] == 1
    assert dashboard.ask(f"/api/jobs/j/search?q={prose('/7', 1)}")[1]["hits"]
    dashboard.process.popen.terminate()

    shutil.rmtree(bench.crawls)
    log = bench.crawl(**job, recrawl="uniform", recrawl_once=True).log
    assert "Scheduling revisits to 40" in log and "are not in" not in log
    assert "missing" not in log

    shutil.rmtree(bench.crawls)
    bench.redis.client.flushall()
    site.log.clear()
    assert "Rebuilt: 40 done" in bench.crawl(**job, recrawl="off").log and site.log == []
    bench.command("frontier", "delete", "--pages", "--yes").succeeds()
    assert not [key for key in server.keys(place.name) if "/j/" in key]


def test_a_failed_upload_says_how_to_finish(server, place, bench):
    server.refuses = lambda asked: asked.path.endswith(".warc.gz")
    crawl = bench.start(bench.site(branching(5)).url, CRAWL_STORE_URL=place)
    wait_until(lambda: "Trying again" in crawl.log)
    wait_until(lambda: "Finished job" in crawl.log)
    crawl.popen.terminate()
    crawl.fails_with("AccessDenied", f"crawlrank upload -s CRAWL_DIR={bench.crawls}")
    server.refuses = lambda asked: False
    bench.command("upload").succeeds()
    assert local_files(bench.crawls) == []
    assert len(list(read_page_logs(Storage(bench.folder / "other", place).find(None)))) == 5
