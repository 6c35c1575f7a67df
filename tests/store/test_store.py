import gzip
import json
import os

import pytest
from msgspec.structs import replace
from warcio.archiveiterator import ArchiveIterator

from crawler.errors import CrawlError
from crawler.store.files import JobFiles
from crawler.store.folder import claim_folder
from crawler.store.page_log import PageLine, PageLog, read_page_logs
from crawler.store.warc import Capture, Original, Revisit, WarcWriter, digest_of, timestamp
from crawler.store.warc_reader import read_response


def capture(body, *headers):
    return Capture("http://h/", timestamp(), "HTTP/1.1", 200, headers, body)


def test_a_record_is_found_by_its_location_and_matches_its_headers(tmp_path):
    writer, body = WarcWriter(tmp_path, "w", 1 << 20), gzip.compress(b"hello")
    headers = [(b"Content-Encoding", b"gzip"), (b"Transfer-Encoding", b"chunked")]
    writer.write(capture(b"first"))
    location = writer.write(capture(body, *headers, (b"Set-Cookie", b"id=secret")))
    with (tmp_path / location.file).open("rb") as file:
        file.seek(location.offset)
        record = next(ArchiveIterator(file, check_digests="raise"))
        assert record.rec_headers.protocol == "WARC/1.1"
        assert record.http_headers.headers == [
            ("Content-Encoding", "gzip"),
            ("Content-Length", str(len(body))),
        ]
        assert record.content_stream().read() == b"hello"


def records_in(path):
    with path.open("rb") as file:
        for record in ArchiveIterator(file, check_digests="raise"):
            record.raw_stream.read()
        file.seek(0)
        records = ArchiveIterator(file, no_record_parse=True)
        return [(dict(each.rec_headers.headers), each.raw_stream.read()) for each in records]


@pytest.mark.parametrize(
    ("url", "start"),
    [
        ("http://h:81/a?b=c@d#e", b"POST /a?b=c@d HTTP/1.1\r\nHost: h:81"),
        ("https://[::1]?q", b"POST /?q HTTP/1.1\r\nHost: [::1]"),
    ],
)
def test_a_request_names_its_response_and_keeps_only_harmless_headers(tmp_path, url, start):
    names = [b"Cookie", b"Authorization", b"Proxy-Authorization", b"X-Api-Key", b"Referer"]
    sent = [*((name, b"secret") for name in names), (b"User-Agent", b"bot")]
    exchange = replace(capture(b"x"), url=url, method="POST", request_headers=sent)
    location = WarcWriter(tmp_path, "w", 1 << 20).write(exchange)
    (info, _), (request, head), (response, _) = records_in(tmp_path / location.file)
    assert (info["WARC-Type"], info["WARC-Filename"]) == ("warcinfo", location.file)
    assert request["WARC-Concurrent-To"] == response["WARC-Record-ID"]
    assert head == start + b"\r\nUser-Agent: bot\r\n\r\n"


@pytest.mark.parametrize("profile", Revisit)
def test_a_revisit_names_its_original_and_has_no_body(tmp_path, profile):
    original = Original("http://h/old", timestamp(), digest_of(b"body"))
    location = WarcWriter(tmp_path, "w", 1 << 20).write_revisit(capture(b"body"), profile, original)
    fields, block = records_in(tmp_path / location.file)[-1]
    names = ["Type", "Profile", "Refers-To-Target-URI", "Refers-To-Date", "Payload-Digest"]
    assert [fields[f"WARC-{name}"] for name in names] == ["revisit", profile, *original]
    assert b"body" not in block


def test_files_rotate_by_size(tmp_path):
    writer = WarcWriter(tmp_path, "w", 4000)
    files = [writer.write(capture(os.urandom(1500))).file for _ in range(4)]
    assert files == ["w-00001.warc.gz"] * 2 + ["w-00002.warc.gz"] * 2


def test_a_torn_last_line_harms_no_reader(tmp_path):
    PageLog(tmp_path, "a").write(PageLine("http://h/1", "done", timestamp(), 0, 1.0))
    with (tmp_path / "a.pages.jsonl").open("ab") as file:
        file.write(b'{"url": "http://h/2", "res')
    PageLog(tmp_path, "b").write(PageLine("http://h/3", "done", timestamp(), 0, 1.0))
    assert [line.url for line in read_page_logs(tmp_path)] == ["http://h/1", "http://h/3"]


def test_the_folder_of_an_earlier_job_is_moved_aside_whole(tmp_path):
    folder, moved = tmp_path / "job", []
    for job_id in ("a", "a", "b", "c"):
        moved.append(claim_folder(folder, job_id, {}))
        (folder / job_id).touch()
    assert moved[:2] == [None, None]
    assert [(old / name).exists() for old, name in zip(moved[2:], "ab", strict=True)] == [True] * 2
    assert sorted(path.name for path in folder.iterdir()) == ["c", "job.json"]


def test_a_folder_of_another_format_is_left_alone(tmp_path):
    (tmp_path / "job.json").write_text(json.dumps({"format": 2, "id": "a"}))
    with pytest.raises(CrawlError, match="format 2"):
        claim_folder(tmp_path, "b", {})


def test_a_body_of_two_gzip_members_is_read_back_whole_even_if_it_breaks_off(tmp_path):
    body = gzip.compress(b"one, ") + gzip.compress(b"two")[:-8]
    writer = WarcWriter(tmp_path, "w", 1 << 20)
    at = writer.write(capture(body, (b"Content-Encoding", b"gzip")))
    assert read_response(JobFiles(tmp_path), at.file, at.offset, at.length).body == b"one, two"
