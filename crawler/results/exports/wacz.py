"""A WACZ 1.1.1 file: the job's WARC files in a ZIP, with an index and a list of pages."""

import contextlib
import hashlib
import json
import re
import sqlite3
import time
import zipfile
from collections.abc import Callable, Iterator
from pathlib import PurePosixPath
from typing import IO

from crawler import __version__
from crawler.errors import CrawlError
from crawler.results.catalog import Catalog
from crawler.results.entries import Entry, State
from crawler.results.exports import cdxj
from crawler.results.exports.order import Order, Receipt, writing
from crawler.results.exports.scratch import scratch_database
from crawler.results.progress import track
from crawler.store.files import WARC_SUFFIX
from crawler.store.warc import timestamp
from crawler.store.warc_scan import Damage, Record, read_at, scan

Write = Callable[[bytes], None]
_INDEX = "index.cdx.gz"
_COPY_BYTES = 1 << 20
_SCHEMA = """
CREATE TABLE captures (
    file INTEGER, offset INTEGER, line TEXT, PRIMARY KEY (file, offset)) WITHOUT ROWID
"""


def export(order: Order) -> Receipt:
    catalog = order.catalog
    catalog.require_pages()
    if order.to and order.to.suffix.lower() != ".wacz":
        raise CrawlError(f"Replay tools know a WACZ by its name: end {order.to} in .wacz.")
    with (
        scratch_database(_SCHEMA) as db,
        writing(order.to) as file,
        zipfile.ZipFile(file, "w") as zipped,
    ):
        package = _Package(zipped)
        archive = _Archive(catalog, db)
        archive.copy_to(package)
        if not (captures := db.execute("SELECT count(*) FROM captures").fetchone()[0]):
            raise CrawlError(f"{catalog.folder} has no WARC record that can be replayed.")
        _add_index(package, db, captures)
        pages, start = _add_pages(package, archive.pages())
        main = {"mainPageUrl": start.url, "mainPageDate": start.line.fetched_at} if start else {}
        package.seal({"title": catalog.folder.name, **main})
    text = f"Wrote {captures:,} captures, with {pages:,} listed as pages, to {order.to}."
    return Receipt(text, {"captures": captures, "pages": pages})


class _Package:
    def __init__(self, zipped: zipfile.ZipFile) -> None:
        self._zipped = zipped
        self._resources: list[dict[str, object]] = []

    @contextlib.contextmanager
    def adding(self, path: str) -> Iterator[Write]:
        info, digest = _zip_info(path), hashlib.sha256()
        with self._zipped.open(info, "w", force_zip64=True) as member:

            def write(data: bytes) -> None:
                digest.update(data)
                member.write(data)

            yield write
        self._resources.append(
            {
                "name": PurePosixPath(path).name,
                "path": path,
                "type": "file",  # Or a validator would read the pages as a table.
                "hash": f"sha256:{digest.hexdigest()}",
                "bytes": info.file_size,
            }
        )

    def seal(self, about: dict[str, str]) -> None:
        manifest = {
            "profile": "data-package",
            "wacz_version": "1.1.1",
            "software": f"Crawlrank {__version__}",
            "created": timestamp(),
            **about,
            "resources": self._resources,
        }
        text = json.dumps(manifest, indent=2).encode()
        digest = {"path": "datapackage.json", "hash": f"sha256:{hashlib.sha256(text).hexdigest()}"}
        self._zipped.writestr(_zip_info("datapackage.json"), text)
        self._zipped.writestr(_zip_info("datapackage-digest.json"), json.dumps(digest))


class _Archive:
    """The whole records of the job's WARC files, as far as those went when it was made."""

    def __init__(self, catalog: Catalog, db: sqlite3.Connection) -> None:
        self._catalog, self._db = catalog, db
        self._sizes = {path: each.size for path, each in catalog.files.listing(WARC_SUFFIX).items()}
        self._numbers = {path: number for number, path in enumerate(self._sizes)}
        self._read_up_to: dict[int | None, int] = {}

    def copy_to(self, package: _Package) -> None:
        for _ in track(self._copy_all(package), "Archiving", sum(self._sizes.values()), int):
            pass

    def pages(self) -> Iterator[Entry]:
        """The wanted ones that can be replayed."""
        query = "SELECT 1 FROM captures WHERE file = ? AND offset = ?"
        for entry in self._catalog.entries(State.PAGE, label="Listing pages"):
            number, offset = self._numbers.get(entry.line.warc or ""), entry.line.offset or 0
            if offset >= self._read_up_to.get(number, 0):
                self._catalog.document(entry)  # Has it counted as unreadable, with the cause.
            elif entry.is_wanted and self._db.execute(query, (number, offset)).fetchone():
                yield entry

    def _copy_all(self, package: _Package) -> Iterator[int]:
        for number, (path, size) in enumerate(self._sizes.items()):
            # Numbered, as files in different folders may share a name.
            name = (
                f"{number + 1:05}-{re.sub(r'[^a-z0-9.-]', '_', PurePosixPath(path).name.lower())}"
            )
            with self._catalog.files.open(path) as file, contextlib.ExitStack() as stack:
                write, offset = None, 0
                for records in self._exchanges(number, path, file, size):
                    write = write or stack.enter_context(package.adding(f"archive/{name}"))
                    for record in records:
                        _copy(file, record, write)
                        offset += record.length
                        yield record.length
                    if _is_replayable(records):
                        line = cdxj.line_of(record, name, offset - record.length)
                        row = (number, record.offset, line)
                        self._db.execute("INSERT INTO captures VALUES (?, ?, ?)", row)

    def _exchanges(
        self, number: int, path: str, file: IO[bytes], size: int
    ) -> Iterator[list[Record]]:
        """Each record that is no request, after its request if it has one."""
        request: list[Record] = []
        for found in scan(file, size):
            if isinstance(found, Damage):
                place = self._catalog.files.place_of(path)
                error = CrawlError(f"The record at {found.offset} of {place} is damaged.")
                self._catalog.note_unreadable(error)
                self._read_up_to[number], request = found.offset + 1, []
            elif found.fields["warc-type"] == "request":
                request = [found]
            else:
                yield [*request, found]
                self._read_up_to[number], request = found.offset + 1, []


def _is_replayable(records: list[Record]) -> bool:
    """Not a POST's answer, which depends on a body that is never stored; nor a bare 304."""
    *requests, answer = records
    is_get = all(request.first_line[0] == "GET" for request in requests)
    is_answer = answer.fields["warc-type"] in ("response", "revisit")
    return is_get and is_answer and answer.first_line[1:2] != ["304"]


def _copy(file: IO[bytes], record: Record, write: Write) -> None:
    end = record.offset + record.length
    for at in range(record.offset, end, _COPY_BYTES):
        write(read_at(file, min(_COPY_BYTES, end - at), at))


def _add_index(package: _Package, db: sqlite3.Connection, count: int) -> None:
    lines = (line for (line,) in db.execute("SELECT line FROM captures ORDER BY line"))
    contents = []
    with package.adding(f"indexes/{_INDEX}") as write:
        for block, note in cdxj.blocks_of(track(lines, "Indexing", count), _INDEX):
            write(block)
            contents.append(note)
    with package.adding("indexes/index.idx") as write:
        write("".join(contents).encode())


def _add_pages(package: _Package, entries: Iterator[Entry]) -> tuple[int, Entry | None]:
    """Returns their number, and the one to start at."""
    count, start = 0, None
    with package.adding("pages/pages.jsonl") as write:
        write(b'{"format": "json-pages-1.0", "id": "pages", "title": "All Pages"}\n')
        for entry in entries:
            line = entry.line
            page = {"id": str(entry.node), "url": line.url, "ts": line.fetched_at}
            write(f"{json.dumps(page | {'title': line.title or line.url})}\n".encode())
            count += 1
            if not start or line.depth < start.line.depth:
                start = entry
    return count, start


def _zip_info(path: str) -> zipfile.ZipInfo:
    info = zipfile.ZipInfo(path, time.localtime()[:6])
    # A reader seeks within the gzipped files.
    info.compress_type = zipfile.ZIP_STORED if path.endswith(".gz") else zipfile.ZIP_DEFLATED
    info.external_attr = 0o100644 << 16
    return info
