"""Reading a job's folder from Python. It needs no Redis, and the job may be running."""

import os
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from crawler.api.page import Page
from crawler.api.process import wait_for_leavers
from crawler.api.spelling import in_python_terms
from crawler.api.stored import Snapshot
from crawler.errors import CrawlError, unknown
from crawler.pages.record import DETAILS, OF_EXPORTS, OF_ITEMS, types_of
from crawler.store.bucket import Bucket
from crawler.store.files import LOG_SUFFIX, JobFiles
from crawler.store.folder import read_marker
from crawler.store.storage import Storage

if TYPE_CHECKING:
    import pyarrow

    from crawler.results.search import Hit, SearchIndex

_USUAL_COLUMNS = types_of(dict.fromkeys([*OF_EXPORTS, *DETAILS, *OF_ITEMS, "job"]))
_COLUMNS = {**_USUAL_COLUMNS, "change": str, "html": str, "body": bytes}


def open_job(
    name: str | os.PathLike[str] | None = None,
    *,
    crawl_dir: str | os.PathLike[str] = "crawls",
    store_url: str | None = None,
) -> "Job":
    """The job of this name, or in this folder; without either, the only job.

    `crawl_dir` and `store_url` are the crawl's settings CRAWL_DIR and CRAWL_STORE_URL.
    Raises CrawlError if there is no such job.
    """
    wait_for_leavers()
    if not isinstance(name, str | os.PathLike | None):
        raise CrawlError(f"name={name!r} is not a job's name or folder.")
    with in_python_terms():
        if isinstance(name, os.PathLike) or (name and os.sep in name and not store_url):
            if not read_marker(folder := Path(name).expanduser()):
                raise CrawlError(f"{folder} is not a job's folder.")
            return Job(folder)
        bucket = Bucket.at(store_url) if store_url else None
        return Job(Storage(Path(crawl_dir).expanduser(), bucket).find(name))


class Job:
    """A job's stored pages. Each call sees those that have been stored by then."""

    def __init__(self, folder: Path) -> None:
        self.folder: Path = folder.resolve()
        self.name: str = self.folder.name
        self._opened: tuple[object, Snapshot] | None = None
        self._index: tuple[Snapshot, SearchIndex] | None = None

    def __repr__(self) -> str:
        return f"Job({str(self.folder)!r})"

    def __len__(self) -> int:
        """How many `pages` there are."""
        return self._snapshot().count()

    def pages(self, *, junk: bool = True) -> Iterator[Page]:
        """Those that the crawl gave, each at its newest version, in the order of their fetches.

        `junk=False` leaves out copies, soft 404s and the like.
        """
        pages = (source.page() for source in self._snapshot().sources())
        return (page for page in pages if junk or not page.junk)

    def page(self, url: str) -> Page | None:
        """The page that any spelling of this URL leads to, by way of its redirects."""
        source = self._snapshot().source_at(url)
        return source.page() if source else None

    def search(
        self, query: str, *, host: str | None = None, limit: int = 10, offset: int = 0
    ) -> list["Hit"]:
        """The best matches first, as the command finds them. The first search builds the index."""
        from crawler.results.search import open_index

        snapshot = self._snapshot()
        if not snapshot.count():
            return []
        if not self._index or self._index[0] is not snapshot:
            self._index = snapshot, open_index(self.folder)
        return self._index[1].search(query, host=host, limit=limit, offset=offset).hits

    def table(self, columns: Sequence[str] | None = None, *, junk: bool = True) -> "pyarrow.Table":
        """A row for each of `pages`, for pandas, Polars or DuckDB.

        `columns` are attributes of a `Page` or fields of `extract`, and only they are made.
        By default they are all of these but `change`, `html` and `body`.
        """
        if not find_spec("pyarrow"):
            raise CrawlError("A table needs pyarrow: pip install 'crawlrank[parquet]'.")
        from crawler.results.exports.tables import arrow_table

        own: dict[str, type] = {}
        for rule in self._snapshot().rules:
            own[rule["name"]] = list if rule["all"] or own.get(rule["name"]) is list else str
        known = _COLUMNS | own
        names = [columns] if isinstance(columns, str) else columns or [*_USUAL_COLUMNS, *own]
        for name in names:
            if name not in known:
                raise unknown("column", name, known)
        rows = (
            {name: _cell(page, name, own.get(name)) for name in names}
            for page in self.pages(junk=junk)
        )
        return arrow_table({name: known[name] for name in names}, rows)

    def _snapshot(self) -> Snapshot:
        wait_for_leavers()
        logs = JobFiles(self.folder).listing(LOG_SUFFIX)
        if not self._opened or self._opened[0] != logs:
            self._opened = logs, Snapshot(self.folder)
        return self._opened[1]


def _cell(page: Page, name: str, extracted: type | None) -> Any:
    if not extracted:
        return getattr(page, name)
    # One rule may take all matches for a field, and another just the first.
    value = page.item[name]
    return [value] if extracted is list and isinstance(value, str) else value
