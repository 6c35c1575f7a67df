"""Our archives, as the real `wacz validate` and the real pywb see them."""

import gzip
import hashlib
import http.client
import io
import json
import random
import socket
import subprocess
import zipfile

import pytest
from warcio.archiveiterator import ArchiveIterator

from crawler.errors import CrawlError
from crawler.results.exports import cdxj
from crawler.store.warc import Capture, Original, Revisit, digest_of
from tests.support.bench import ROOT
from tests.support.commands import Commands
from tests.support.exporting import StoredJob
from tests.support.servers import Answer, html, moved, prose, unused_port, wait_until

VALIDATORS = ROOT / "build/validators/bin"
CHINESE = "/%E4%B8%AD%E6%96%87?q=%C3%A9"


def validator(name):
    assert (VALIDATORS / name).exists(), "Run `make validators` first."
    return VALIDATORS / name


def serve_with_pywb(bench, wacz):
    bench.run(validator("wb-manager"), "init", "job").succeeds()
    bench.run(validator("wb-manager"), "add", "--unpack-wacz", "job", wacz).succeeds()
    port = unused_port()
    server = bench.run(validator("wayback"), "--bind", "127.0.0.1", "--port", port)

    def is_up():
        assert server.popen.poll() is None, server.log
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    def replay(url, time="2100"):
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
        connection.request("GET", f"/job/{time}id_/{url}")
        answer = connection.getresponse()
        body = answer.read()
        connection.close()
        if answer.headers["Content-Encoding"] == "gzip":
            body = gzip.decompress(body)
        return answer.status, answer.headers["Location"] or body.decode()

    wait_until(is_up)
    return replay


def add_revisits(job):
    first = "2020-01-01T00:00:00.123Z"
    job.add("http://old.test/", "first", at=first)
    job.add("http://old.test/", "second", at="2023-01-01T00:00:00.000Z")
    original = Original("http://old.test/", first, digest_of(b"first"))
    for url, year, status, body, profile in [
        ("http://old.test/", 2021, 304, b"", Revisit.NOT_MODIFIED),
        ("http://old.test/", 2025, 200, b"first", Revisit.SAME_PAYLOAD),
        ("http://old.test/copy", 2025, 200, b"first", Revisit.SAME_PAYLOAD),
    ]:
        capture = Capture(url, f"{year}-01-01T00:00:00.000Z", "HTTP/1.1", status, [], body)
        job.store.warc.write_revisit(capture, profile, original)


def test_a_crawl_validates_and_replays(bench):
    paths = ["/folder/", "/find?b=2&a=1", "/find?b=3&a=1", CHINESE, "/a%20b|c", "/zipped"]
    pages = {path: html(title=path, text=prose(path)) for path in paths}
    pages["/"] = html(*paths, "/old", "/folder", text=prose("/"))
    bodies = {path: page.body for path, page in pages.items()}
    pages["/zipped"] = Answer(
        gzip.compress(bodies["/zipped"].encode()), headers={"Content-Encoding": "gzip"}
    )
    site = bench.site(pages | {"/old": moved("/zipped", 301), "/folder": moved("/folder/")})
    headers = json.dumps({"X-Api-Key": "secret", "Accept-Language": "fi"})
    bench.crawl(site.url, job="job", WARC_MAX_BYTES=5000, DEFAULT_REQUEST_HEADERS=headers)
    assert site.log[-1].headers["X-Api-Key"] == "secret"
    stored = [gzip.decompress(path.read_bytes()) for path in bench.crawls.glob("job/*.warc.gz")]
    assert len(stored) > 1
    assert all(b"Accept-Language: fi" in each and b"secret" not in each for each in stored)

    other = StoredJob(bench.folder / "Other Machine")
    add_revisits(other)
    other.add("http://old.test/busy", "wait", status=503, at="2020-01-01T00:00:00.100Z")
    other.add("http://old.test/busy", "ready", at="2020-01-01T00:00:00.900Z")
    other.add("http://old.test/form", "posted", method="POST")
    other.folder.rename(bench.crawls / "job" / other.folder.name)

    wacz = bench.folder / "job.wacz"
    Commands(bench.crawls).succeeds("export", "wacz", "--to", wacz)
    assert "succeeded" in bench.run(validator("wacz"), "validate", "-f", wacz).succeeds().log
    replay = serve_with_pywb(bench, wacz)
    assert {path: replay(site.origin + path) for path in bodies} == {
        path: (200, body) for path, body in bodies.items()
    }
    status, location = replay(site.origin + "/old")
    assert status == 301 and location.endswith("/zipped")
    assert replay(site.origin + "/folder")[1].endswith("/folder/")
    by_year = [replay("http://old.test/", f"{year}0101000000") for year in (2020, 2021, 2023, 2025)]
    assert by_year == [(200, body) for body in ("first", "first", "second", "first")]
    assert replay("http://old.test/copy") == (200, "first")
    assert replay("http://old.test/busy") == (200, "ready")
    assert replay("http://old.test/form")[0] == 404


def test_search_keys_are_those_of_pywb():
    rng, session = random.Random(1), "0123456789abcdef" * 2
    origins = "http://www.a.test https://www2.b.a.test:443 http://a.test.:81 http://[::1]:8".split()
    bits = "/ / // a B ? ? & = %2F %2541 %20 %23 % %zz %E4%B8%AD + ; ~ | %2e%2E . a= a-=1".split()
    bits += [f"PHPSESSID={session}", f"sid={session}&", f"/(S({session[:24]}))/x.aspx"]
    urls = [
        f"{rng.choice(origins)}/{''.join(rng.choices(bits, k=rng.randrange(8)))}"
        for _ in range(3000)
    ]
    script = "import sys, surt; print(*map(surt.surt, sys.stdin.read().split()))"
    theirs = subprocess.check_output(
        [validator("python"), "-W", "ignore", "-c", script], input=" ".join(urls), text=True
    )
    pairs = zip(urls, map(cdxj.search_key, urls), theirs.split(), strict=True)
    assert [pair for pair in pairs if pair[1] != pair[2]] == []


def contents_of(wacz):
    """The bodies by URL, found as a replay in a browser finds them; and the listed pages."""
    bodies, lines = {}, []
    with zipfile.ZipFile(wacz) as zipped:
        index = zipped.read("indexes/index.cdx.gz")
        for note in zipped.read("indexes/index.idx").decode().splitlines()[1:]:
            key, time, place = note.split(" ", 2)
            place = json.loads(place)
            block = index[place["offset"] :][: place["length"]]
            assert place["digest"] == f"sha256:{hashlib.sha256(block).hexdigest()}"
            assert gzip.decompress(block).startswith(f"{key} {time} ".encode())
            lines += gzip.decompress(block).splitlines()
        assert lines == sorted(lines)
        for line in lines:
            about = json.loads(line.split(b" ", 2)[2])
            warc = zipped.read(f"archive/{about['filename']}")
            assert gzip.decompress(warc).endswith(b"\r\n\r\n")
            member = warc[int(about["offset"]) :][: int(about["length"])]
            record = next(ArchiveIterator(io.BytesIO(member), check_digests="raise"))
            bodies[about["url"]] = record.content_stream().read()
        pages = zipped.read("pages/pages.jsonl").splitlines()[1:]
    return bodies, {json.loads(page)["url"] for page in pages}


def test_files_of_one_name_in_several_folders_make_one_sorted_index(tmp_path, monkeypatch):
    monkeypatch.setattr(cdxj, "LINES_PER_BLOCK", 4)
    rng, bodies = random.Random(2), {}
    jobs = [StoredJob(tmp_path / "job", within) for within in (".", "a", "b")]
    for number in range(30):
        url = f"http://h{rng.randrange(3)}.test/{number}"
        bodies[url] = rng.randbytes(rng.choice([0, 10, 30_000]))
        rng.choice(jobs).add(url, bodies[url], noindex=number == 0)
    assert jobs[0].export("wacz", tmp_path / "a.wacz") == {"captures": 30, "pages": 29}
    assert contents_of(tmp_path / "a.wacz") == (bodies, set(list(bodies)[1:]))


@pytest.mark.parametrize("kept", [1, 9, 200, -1])
def test_a_torn_last_record_is_left_out(tmp_path, kept):
    job = StoredJob(tmp_path / "job")
    whole = job.add("http://h/", "whole")
    job.store.warc.write(Capture("http://h/2", "2020-01-01T00:00:00Z", "HTTP/1.1", 200, [], b"x"))
    path, end = job.folder / whole.file, whole.offset + whole.length
    path.write_bytes(path.read_bytes()[:end] + path.read_bytes()[end:][:kept])
    (job.folder / "just-begun.warc.gz").touch()
    job.export("wacz", tmp_path / "a.wacz")
    assert contents_of(tmp_path / "a.wacz") == ({"http://h/": b"whole"}, {"http://h/"})


def test_damage_and_a_lost_file_are_reported_and_the_rest_is_saved(tmp_path):
    job = StoredJob(tmp_path / "job")
    places = [job.add(f"http://h/{number}", prose(number)) for number in range(3)]
    with (job.folder / places[1].file).open("r+b") as file:
        file.seek(places[1].offset + places[1].length - 8)
        file.write(b"oops")
    (job.folder / StoredJob(job.folder, worker="lost").add("http://h/lost").file).unlink()
    with pytest.raises(CrawlError, match=f"2 records.*record at {places[1].offset} of"):
        job.export("wacz", tmp_path / "a.wacz")
    bodies, pages = contents_of(tmp_path / "a.wacz")
    assert set(bodies) == pages == {"http://h/0", "http://h/2"}
