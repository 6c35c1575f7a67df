import gzip
import json
import os

import pytest
from warcio.archiveiterator import ArchiveIterator

from crawler.errors import CrawlError
from crawler.store.folder import claim_folder
from crawler.store.page_log import PageLine, PageLog, read_page_logs
from crawler.store.warc import Capture, WarcWriter, timestamp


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


def test_files_rotate_by_size(tmp_path):
    writer = WarcWriter(tmp_path, "w", 3000)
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
