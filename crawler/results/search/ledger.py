"""What has been read for the index, and what the index still lacks of it.

It is on disk, so that memory stays flat and work that was cut short goes on where it stopped.
A URL's key is its fingerprint.
"""

import sqlite3
from collections.abc import Iterator
from typing import Any

import msgspec
from isal import isal_zlib

from crawler.results.search.schema import Content

MAX_ANCHORS = 200
_SCHEMA = """
PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
PRAGMA cache_size = -8000;
CREATE TABLE IF NOT EXISTS sources (node INTEGER PRIMARY KEY, revision INTEGER, anchors BLOB);
CREATE TABLE IF NOT EXISTS unread (node INTEGER PRIMARY KEY);
CREATE TABLE IF NOT EXISTS anchors (
    target INTEGER, text TEXT, pages INTEGER, PRIMARY KEY (target, text)) WITHOUT ROWID;
-- Those that are still to be added in. Sorted, they then reach each part of that table only once.
CREATE TABLE IF NOT EXISTS anchor_changes (target INTEGER, text TEXT, pages INTEGER);
-- Redirects and duplicates, whose anchors count for the target.
CREATE TABLE IF NOT EXISTS aliases (key INTEGER PRIMARY KEY, target INTEGER);
CREATE INDEX IF NOT EXISTS aliases_by_target ON aliases (target);
-- The wanted pages, each with a digest of the anchors that the index has for it.
CREATE TABLE IF NOT EXISTS pages (key INTEGER PRIMARY KEY, digest INTEGER);
-- Of the pages with one content, the first by `defers` and `node` is indexed.
CREATE TABLE IF NOT EXISTS contents (
    node INTEGER PRIMARY KEY, key INTEGER, copy_key INTEGER, defers INTEGER);
CREATE INDEX IF NOT EXISTS copies ON contents (copy_key, defers, node);
-- Contents whose indexed page has become another, so that their pages are to be read again.
CREATE TABLE IF NOT EXISTS contested (copy_key INTEGER PRIMARY KEY);
-- A page's new content, or NULL if it is to leave the index.
CREATE TABLE IF NOT EXISTS drafts (key INTEGER UNIQUE, content BLOB);
CREATE TABLE IF NOT EXISTS stale (key INTEGER PRIMARY KEY);
"""
_ADD_ANCHOR_CHANGES = """
INSERT INTO anchors SELECT target, text, sum(pages) FROM anchor_changes GROUP BY target, text
    ON CONFLICT DO UPDATE SET pages = pages + excluded.pages;
DELETE FROM anchors
    WHERE (target, text) IN (SELECT target, text FROM anchor_changes WHERE pages < 0) AND pages = 0;
INSERT OR IGNORE INTO stale SELECT target FROM anchor_changes ORDER BY target;
DELETE FROM anchor_changes"""


class Ledger:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db
        db.executescript(_SCHEMA)

    @property
    def revision(self) -> int:
        """The catalog's, as far as all of it has been read."""
        return int(self.db.execute("PRAGMA user_version").fetchone()[0])

    def reach(self, revision: int) -> None:
        self.db.commit()
        self.db.execute(f"PRAGMA user_version = {revision}")

    def has_read(self, node: int, revision: int) -> bool:
        query = "SELECT 1 FROM sources WHERE node = ? AND revision = ?"
        return bool(self.db.execute(query, (node, revision)).fetchone())

    def unread(self) -> Iterator[int]:
        node = 0
        while node := self.db.execute(
            "SELECT min(node) FROM unread WHERE node > ?", (node,)
        ).fetchone()[0]:
            yield node

    def set_unread(self, node: int, is_unread: bool) -> None:
        change = "REPLACE INTO unread VALUES (?)", "DELETE FROM unread WHERE node = ?"
        self.db.execute(change[not is_unread], (node,))

    def set_anchors(self, node: int, revision: int, anchors: set[tuple[int, str]]) -> None:
        """Those on the page, as the target's key and the text."""
        row = self.db.execute("SELECT anchors FROM sources WHERE node = ?", (node,)).fetchone()
        before = set(map(tuple, _unpacked(row[0]))) if row else set()
        gone, new = before - anchors, anchors - before
        changes = [(*each, -1) for each in gone] + [(*each, 1) for each in new]
        self.db.executemany("INSERT INTO anchor_changes VALUES (?, ?, ?)", changes)
        self.db.execute("REPLACE INTO sources VALUES (?, ?, ?)", (node, revision, _packed(anchors)))

    def set_alias(self, key: int, target: int | None) -> None:
        before = self.db.execute("DELETE FROM aliases WHERE key = ? RETURNING target", (key,))
        self._mark([each for (each,) in before])
        if target is not None:
            self.db.execute("INSERT INTO aliases VALUES (?, ?)", (key, target))
            self._mark([target])

    def set_content(self, key: int, content: Content | None) -> None:
        if content:
            self.db.execute("REPLACE INTO pages VALUES (?, NULL)", (key,))
        elif not self.db.execute("DELETE FROM pages WHERE key = ?", (key,)).rowcount:
            return
        self.db.execute("REPLACE INTO drafts VALUES (?, ?)", (key, content and _packed(content)))
        self._mark([key])

    def set_copy_key(self, node: int, key: int, copy_key: int | None, defers: int) -> int | None:
        """Returns the key of the page that is indexed in its place, if there is one."""
        former = self.db.execute("SELECT copy_key FROM contents WHERE node = ?", (node,))
        before = {each: self._keeper_of(each) for each in {copy_key, *(k for (k,) in former)}}
        self.db.execute("DELETE FROM contents WHERE node = ?", (node,))
        if copy_key is not None:
            row = (node, key, copy_key, defers)
            self.db.execute("INSERT INTO contents VALUES (?, ?, ?, ?)", row)
        for each, keeper in before.items():
            if keeper not in (None, self._keeper_of(each)):
                self.db.execute("INSERT OR IGNORE INTO contested VALUES (?)", (each,))
        return None if (keeper := self._keeper_of(copy_key)) == key else keeper

    def contested(self) -> Iterator[list[int]]:
        """The nodes to read again, for one content after another."""
        while row := self.db.execute("SELECT copy_key FROM contested").fetchone():
            nodes = self.db.execute("SELECT node FROM contents WHERE copy_key = ?", row).fetchall()
            yield [node for (node,) in nodes]
            self.db.execute("DELETE FROM contested WHERE copy_key = ?", row)

    def count_stale(self) -> int:
        """Narrows them down to the pages that the index has to hear of."""
        for statement in _ADD_ANCHOR_CHANGES.split(";"):
            self.db.execute(statement)
        self.db.execute(
            "WITH RECURSIVE reached (key) AS "
            "(SELECT key FROM stale UNION SELECT target FROM aliases JOIN reached USING (key)) "
            "INSERT OR IGNORE INTO stale SELECT key FROM reached"
        )
        self.db.execute(
            "DELETE FROM stale "
            "WHERE key NOT IN (SELECT key FROM pages) AND key NOT IN (SELECT key FROM drafts)"
        )
        self.db.commit()
        return int(self.db.execute("SELECT count(*) FROM stale").fetchone()[0])

    def stale(self) -> Iterator[tuple[int, bool, int | None, Content | None]]:
        """The key, whether it is wanted, its digest and any new content. `settle` each in turn."""
        query = (
            "SELECT stale.key, pages.key IS NOT NULL, digest, content FROM stale "
            "LEFT JOIN pages USING (key) LEFT JOIN drafts USING (key) LIMIT 1"
        )
        while row := self.db.execute(query).fetchone():
            yield row[0], bool(row[1]), row[2], row[3] and Content(*_unpacked(row[3]))

    def settle(self, key: int, digest: int | None) -> None:
        self.db.execute("UPDATE pages SET digest = ? WHERE key = ?", (digest, key))
        self.db.execute("DELETE FROM drafts WHERE key = ?", (key,))
        self.db.execute("DELETE FROM stale WHERE key = ?", (key,))

    def anchors_to(self, key: int) -> list[str]:
        """The commonest. Each comes once more for each doubling of the pages that use it."""
        rows = self.db.execute(
            "WITH RECURSIVE names (target) AS "
            "(SELECT ? UNION SELECT key FROM aliases JOIN names USING (target)) "
            "SELECT text, sum(pages) FROM names CROSS JOIN anchors USING (target) "
            "GROUP BY text ORDER BY 2 DESC, text LIMIT ?",
            (key, MAX_ANCHORS),
        )
        return sorted(text for text, pages in rows for _ in range(pages.bit_length()))

    def _keeper_of(self, copy_key: int | None) -> int | None:
        query = "SELECT key FROM contents WHERE copy_key = ? ORDER BY defers, node LIMIT 1"
        return next((key for (key,) in self.db.execute(query, (copy_key,))), None)

    def _mark(self, keys: list[int]) -> None:
        self.db.executemany("INSERT OR IGNORE INTO stale VALUES (?)", zip(keys))


def _packed(value: object) -> bytes:
    return isal_zlib.compress(msgspec.msgpack.encode(value), 1)


def _unpacked(packed: bytes) -> Any:
    return msgspec.msgpack.decode(isal_zlib.decompress(packed))
