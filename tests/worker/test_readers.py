import asyncio
import gzip
import os
import signal

import pytest

from crawler.pages.document import Document
from crawler.pages.embedded import Embedding
from crawler.pages.nesting import TooDeep
from crawler.pages.reader import PageReader
from crawler.pages.substance_draft import DraftOrder, draft_of
from crawler.store.warc import Capture, records_of, timestamp
from crawler.web.urls import UrlCanonicalizer, parse_url
from crawler.worker import readers as pool
from crawler.worker.readers import ReaderPool
from crawler.worker.reading import read_and_mark
from tests.support.servers import prose

READER = PageReader(
    UrlCanonicalizer(["ref"]),
    anchors=True,
    embedding=Embedding.ASSETS,
    main_text=True,
    details=True,
)


def document(body, kind="text/html"):
    return Document(parse_url("http://a.test/b/"), kind, body, ["otherbot: noindex"], "")


DOCUMENTS = [
    document(
        f"<title>Café {n}</title><h1>标题</h1><p>{prose(n, 40 * n)}<img src=i.png>"
        "<a href='x?ref=1'>one</a><a href=x>two</a><a href=y rel=nofollow>y</a>"
        "<a href=mailto:me>me</a><meta http-equiv=refresh content='0;url=/z'>".encode()
    )
    for n in range(3)
] + [
    document(b"<title>404 Not Found</title>"),
    document(bytes(range(256)) * 2000, "text/plain; charset=utf-16"),
    document(b"a { background: url(c.png) }", "text/css"),
    document(b"", ""),
]


@pytest.fixture
async def readers(monkeypatch):
    """A pool whose one process is ready, and the documents that this process has read since."""
    monkeypatch.setattr(pool, "BUSY_SECONDS", 0)
    monkeypatch.setattr(pool, "BUSY_SHARE", 0)
    read_here, readers = [], ReaderPool(READER, 1)
    monkeypatch.setattr(
        pool, "read_and_mark", lambda *both: read_here.append(both[1]) or read_and_mark(*both)
    )
    await until_it_helps(readers, read_here)
    yield readers, read_here
    await readers.close()
    assert not reader_processes()


async def until_it_helps(readers, read_here):
    async with asyncio.timeout(60):
        while await readers.read(DOCUMENTS[0]) and read_here:
            read_here.clear()
            await asyncio.sleep(0.05)


def reader_processes():
    listing = os.popen(f"pgrep -P {os.getpid()} -f 'crawler[.]worker.reading'")
    with listing:
        return [int(line) for line in listing]


async def test_a_process_reads_as_the_worker_does(readers):
    readers, read_here = readers
    readings = await asyncio.gather(*map(readers.read, DOCUMENTS))
    assert readings == [read_and_mark(READER, each) for each in DOCUMENTS]
    assert not read_here
    assert readings[0].page.drops == {"merged": 1, "not http(s)": 1}

    with pytest.raises(TooDeep):
        await readers.read(document(b"<div>" * 50_000))
    cancelled = asyncio.create_task(readers.read(DOCUMENTS[1]))
    await asyncio.sleep(0)
    cancelled.cancel()
    assert await readers.read(DOCUMENTS[2]) == readings[2]


async def test_a_process_drafts_as_the_worker_does(readers, monkeypatch):
    readers, _ = readers
    orders = [DraftOrder(each, 1e9, main) for each in DOCUMENTS[:4] for main in (None, "p")]
    with monkeypatch.context() as patch:
        patch.delattr(pool, "draft_of")
        reading, *drafts = await asyncio.gather(
            readers.read(DOCUMENTS[1]), *map(readers.draft, orders)
        )
    assert drafts == [draft_of(order, READER.canonicalizer) for order in orders]
    assert parse_url("http://a.test/b/y") in drafts[0].whole.links
    assert reading.page.title == "Café 1"
    with pytest.raises(TooDeep):
        await readers.draft(DraftOrder(document(b"<div>" * 50_000), 1e9))


@pytest.mark.parametrize("coding", [bytes, gzip.compress])
async def test_a_process_archives_the_body_as_it_arrived(readers, coding):
    page = DOCUMENTS[1]
    capture = Capture(
        page.url.href, timestamp(), "HTTP/1.1", 200, [(b"A", b"b")], coding(page.body)
    )
    reading = await readers[0].read(page, capture)
    assert reading.records.response == records_of(capture).response
    assert gzip.decompress(reading.records.response).endswith(capture.body + b"\r\n\r\n")
    assert capture.record_id.encode() in gzip.decompress(reading.records.request)


async def test_a_process_that_dies_loses_no_page_and_is_replaced(readers, monkeypatch):
    monkeypatch.setattr(pool, "BACKLOG_BYTES", 600_000)
    readers, read_here = readers
    [pid] = reader_processes()
    os.kill(pid, signal.SIGSTOP)
    documents = DOCUMENTS * 3
    reading = asyncio.gather(*map(readers.read, documents))
    await asyncio.sleep(0)
    assert read_here == documents[len(DOCUMENTS) + 5 :]  # From its second large one, it is full.
    os.kill(pid, signal.SIGKILL)
    assert await reading == [read_and_mark(READER, each) for each in documents]
    await until_it_helps(readers, read_here)


async def test_a_process_that_hangs_is_given_up(readers, monkeypatch):
    monkeypatch.setattr(pool, "SILENT_SECONDS", 0.05)
    os.kill(*reader_processes(), signal.SIGSTOP)
    assert await readers[0].read(DOCUMENTS[1]) == read_and_mark(READER, DOCUMENTS[1])


async def test_a_second_process_starts_once_pages_queue_for_the_first(readers):
    readers[0]._size = 2
    await asyncio.gather(*(readers[0].read(DOCUMENTS[0]) for _ in range(pool.QUEUED_PAGES + 50)))
    async with asyncio.timeout(60):
        while len(reader_processes()) < 2:
            await readers[0].read(DOCUMENTS[0])
    assert not readers[1]


async def test_a_worker_with_time_to_spare_starts_none(monkeypatch):
    monkeypatch.setattr(pool, "BUSY_SECONDS", 0)
    readers = ReaderPool(PageReader(), 1)
    for _ in range(3):
        await asyncio.sleep(0.1)
        await readers.read(DOCUMENTS[0])
    await asyncio.sleep(0.1)
    assert not reader_processes()


async def test_a_large_page_starts_a_process_at_once(monkeypatch):
    monkeypatch.setattr(pool, "BUSY_SECONDS", 1000)
    readers = ReaderPool(READER, 1)
    await readers.read(DOCUMENTS[1])
    assert not reader_processes()
    await readers.read(document(b" " * pool.LARGE_BYTES))
    async with asyncio.timeout(60):
        while not reader_processes():
            await asyncio.sleep(0.05)
    await readers.close()
