"""A file name for each URL, distinct from all others on any usual disk."""

import itertools
import mimetypes
import re
import sqlite3
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from xxhash import xxh3_64_hexdigest

from crawler.results.progress import track
from crawler.web.media import HTML

MAX_NAME_BYTES = 120
# Of a file's folders together. macOS allows a whole path 1,024.
MAX_FOLDER_BYTES = 400

_FORBIDDEN = re.compile(r'[<>:"/\\|?*]|^[. ]|[. ]$')
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[\d¹²³]) *(?=\.|$)", re.I)
_ENDING = re.compile(r"\.[A-Za-z0-9]{1,8}$")
_VAGUE = ("", "text/plain", "application/octet-stream", "binary/octet-stream")
_READ_AS_A_PAGE = (".html", ".htm", ".xhtml", ".xht", ".shtml")
_TYPES = mimetypes.MimeTypes()  # Python's own table, which is the same on every machine.
_ENDINGS = {
    **{
        f"{family}/{name}": [".js", ".mjs"]
        for family in ("text", "application")
        for name in ("javascript", "x-javascript", "ecmascript")
    },
    **{
        f"{family}{name}": [f".{name}"]
        for family in ("font/", "application/font-", "application/x-font-")
        for name in ("woff", "woff2", "ttf", "otf")
    },
    **{f"image/{name}": [f".{name}"] for name in ("webp", "avif", "apng", "jxl")},
    "image/x-icon": [".ico"],
    "application/xml": [".xml"],
    "text/markdown": [".txt"],
    "text/plain": [".txt"],
}


class Stored(NamedTuple):
    store: int
    node: int
    url: str
    ending: str
    is_page: bool


class File(NamedTuple):
    store: int
    node: int
    path: str
    is_page: bool


def ending_for(href: str, kind: str, is_page: bool) -> str:
    """On a disk, the ending is all that tells a browser a file's type."""
    if kind in HTML:
        return ".html"
    found = _ENDING.search(href.partition("?")[0].split("/", 3)[-1])
    own = found[0] if found else ""
    fitting = _ENDINGS.get(kind) or _TYPES.guess_all_extensions(kind, strict=False)
    if not fitting or (kind in _VAGUE and not (is_page and kind == "text/plain")):
        return ".bin" if not own or own.lower() in _READ_AS_A_PAGE else own
    return own if own.lower() in fitting else fitting[0]


def folded(path: str) -> str:
    """The same for all names that some disk would take for one."""
    return unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", path).upper().casefold())


class Names:
    """`is_free(path, is_folder)` says whether what is on the disk leaves room for a name."""

    def __init__(self, db: sqlite3.Connection, is_free: Callable[[str, bool], bool]) -> None:
        self._db, self._is_free, self.count = db, is_free, 0
        self._subfolder = lru_cache(10_000)(self._subfolder_of)
        db.executescript("""
            CREATE TABLE unnamed (store, node, url, ending, is_page, rank);
            CREATE TABLE files (store, node, path, is_page, PRIMARY KEY (store, node));
            CREATE TABLE folders (parent, segment, path, PRIMARY KEY (parent, segment));
            CREATE TABLE taken (folded PRIMARY KEY) WITHOUT ROWID;
        """)

    def assign(self, stored: Iterable[Stored]) -> None:
        """The outcome does not depend on the order in which the pages were crawled."""
        rows = ((*each, _rank(each)) for each in stored)
        self.count = self._db.executemany("INSERT INTO unnamed VALUES (?,?,?,?,?,?)", rows).rowcount
        ranked = self._db.execute("SELECT * FROM unnamed ORDER BY rank, url")
        for store, node, url, ending, is_page, _ in track(ranked, "Naming the files", self.count):
            row = (store, node, self._path_for(url, ending), is_page)
            self._db.execute("INSERT INTO files VALUES (?, ?, ?, ?)", row)

    def claim(
        self, folder: str, stem: str, ending: str, owner: str, is_folder: bool = False
    ) -> str:
        """The plain name if it is to be had, and else one with a mark made from `owner`."""
        stem = _harmless(stem)
        marks = (f"~{xxh3_64_hexdigest(owner.encode(), n)[:8]}" for n in itertools.count())
        for mark in itertools.chain([""], marks):
            path = f"{folder}{stem}{mark}{ending}"
            if self._is_free(path, is_folder) and self._take(path):
                break
        return path

    def path_of(self, store: int, node: int) -> str | None:
        query = "SELECT path FROM files WHERE store = ? AND node = ?"
        found = self._db.execute(query, (store, node)).fetchone()
        return found[0] if found else None

    def file_of(self, store: int, node: int) -> File | None:
        query = "SELECT * FROM files WHERE store = ? AND node = ?"
        found = self._db.execute(query, (store, node)).fetchone()
        return File(*found) if found else None

    def files(self) -> Iterator[File]:
        return itertools.starmap(File, self._db.execute("SELECT * FROM files ORDER BY store, node"))

    def paths(self) -> Iterator[str]:
        return (file.path for file in self.files())

    def _take(self, path: str) -> bool:
        return bool(
            self._db.execute("INSERT OR IGNORE INTO taken VALUES (?)", (folded(path),)).rowcount
        )

    def _path_for(self, href: str, ending: str) -> str:
        address, _, query = href.partition("://")[2].partition("?")
        *segments, name = address.split("/")
        folder = ""
        for segment in segments:
            if len(folder.encode()) > MAX_FOLDER_BYTES - MAX_NAME_BYTES:
                break
            folder = self._subfolder(folder, segment)
        stem = unquote(name).removesuffix(ending) or "index"
        return self.claim(folder, f"{stem}@{unquote(query)}" if query else stem, ending, href)

    def _subfolder_of(self, parent: str, segment: str) -> str:
        query = "SELECT path FROM folders WHERE parent = ? AND segment = ?"
        if found := self._db.execute(query, (parent, segment)).fetchone():
            return str(found[0])
        path = self.claim(parent, unquote(segment), "", parent + segment, is_folder=True) + "/"
        self._db.execute("INSERT INTO folders VALUES (?, ?, ?)", (parent, segment, path))
        return path


def _rank(stored: Stored) -> int:
    """Who has first call on a name: a folder's own page, then a URL that ends in that name."""
    if "?" in stored.url:
        return 3
    return 0 if stored.url.endswith("/") else 1 if stored.url.endswith(stored.ending) else 2


def _harmless(name: str) -> str:
    name = "".join(each if each.isprintable() else "_" for each in name[:MAX_NAME_BYTES])
    name = name.encode()[:MAX_NAME_BYTES].decode(errors="ignore")
    name = _FORBIDDEN.sub("_", name) or "_"
    return f"_{name}" if _DEVICE.match(name) else name
