"""Where a reference points in the mirror: at a file, or back at the web."""

import sqlite3
from functools import lru_cache, partial
from urllib.parse import quote

from crawler.results.exports.mirror.contents import Linker
from crawler.results.exports.mirror.holdings import Holdings
from crawler.results.exports.mirror.names import Names
from crawler.web.urls import Url


class Relinker:
    def __init__(self, db: sqlite3.Connection, held: Holdings, names: Names) -> None:
        self._db, self._held, self._names = db, held, names
        self.path_of = lru_cache(20_000)(self._path_of)
        db.execute("CREATE TABLE missing (key PRIMARY KEY) WITHOUT ROWID")

    @property
    def missing_assets(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM missing").fetchone()[0])

    def for_file(self, path: str) -> Linker:
        return Linker(
            self._held.catalogs[0].canonicalizer, partial(self._href, path.split("/")[:-1])
        )

    def _path_of(self, url: Url) -> str | None:
        place = self._held.find(url)
        return self._names.path_of(*place) if place else None

    def _href(self, folders: list[str], url: Url, is_asset: bool) -> str | None:
        if not (path := self.path_of(url)):
            if is_asset:
                self._db.execute("INSERT OR IGNORE INTO missing VALUES (?)", (url.key,))
            return None
        parts, shared = path.split("/"), 0
        while shared < min(len(folders), len(parts) - 1) and folders[shared] == parts[shared]:
            shared += 1
        return "../" * (len(folders) - shared) + quote("/".join(parts[shared:]), safe="/@=")
