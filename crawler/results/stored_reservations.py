"""The TDMRep files of a job's origins. A crawl does not ask for them, but an export may."""

import contextlib
import shutil
from collections.abc import Iterator, Mapping
from functools import lru_cache

from crawler.results.cache import locked
from crawler.results.catalog import Catalog, open_catalog
from crawler.results.entries import Entry, State
from crawler.results.intake import ORIGIN_OF_URL
from crawler.store.folder import job_id_of
from crawler.web.tdmrep import PATH, Reservations
from crawler.web.urls import origin_of

_ORIGINS = f"""SELECT DISTINCT {ORIGIN_OF_URL} FROM entries CROSS JOIN urls USING (node)
WHERE state = {State.PAGE:d}"""


class StoredReservations:
    def __init__(self, job: Catalog, fetched: Catalog | None) -> None:
        self._job, self._fetched = job, fetched
        self._of_origin = lru_cache(100)(self._read)

    def refusals(self, href: str) -> set[str]:
        is_reserved = self._fetched and self._of_origin(origin_of(href)).reserves(href)
        return {"tdm-reservation"} if is_reserved else set()

    def count_unknown(self) -> int:
        """The origins that have not been asked, or have not said whether they have a file."""
        answers = map(self._answer_at, _hrefs_for(self._job))
        return sum(not (entry and _is_final(entry)) for entry in answers)

    def _answer_at(self, href: str) -> Entry | None:
        return self._fetched.entry(self._fetched.node_reached(href)) if self._fetched else None

    def _read(self, origin: str) -> Reservations:
        entry = self._answer_at(origin + PATH)
        stored = self._fetched and entry and self._fetched.response(entry)
        return Reservations(stored.body if stored and entry and entry.state is State.PAGE else b"")


def fetch_reservations(job: Catalog, settings: Mapping[str, str]) -> None:
    """Asks each origin once, as politely as the job did."""
    from crawler.results.side_job import SideJob  # Few exports need what it loads.

    folder = job.cache / "tdmrep"
    with locked(job.cache / "tdmrep.lock"):
        if job_id_of(folder) != job.marker["id"]:
            shutil.rmtree(folder, ignore_errors=True)
        with contextlib.closing(SideJob(job, folder, settings, reads_bodies=True)) as side:
            side.fetch(filter(None, map(job.canonicalizer.parse, _hrefs_for(job))), "Asking sites")


@contextlib.contextmanager
def open_reservations(job: Catalog) -> Iterator[StoredReservations]:
    if job_id_of(folder := job.cache / "tdmrep") != job.marker["id"]:
        yield StoredReservations(job, None)
        return
    with open_catalog(folder) as fetched:
        yield StoredReservations(job, fetched)
        fetched.require_all_read()


def _hrefs_for(job: Catalog) -> Iterator[str]:
    return (origin.removesuffix("/") + PATH for (origin,) in job.db.execute(_ORIGINS))


def _is_final(entry: Entry) -> bool:
    status = entry.line.status or 0
    return entry.state is State.PAGE or (400 <= status < 500 and status != 429)
