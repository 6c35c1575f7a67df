"""A page that has changed or gone leaves its place to the first of its copies."""

import itertools
import sqlite3

import msgspec

from crawler.results.entries import State, logged
from crawler.store.page_log import PageLine

# Each with the number of the version that it copied. The two may have been read in another order
# than they were fetched in, so times alone do not tell.
_ORPHANS = f"""
SELECT copy.original, (
    SELECT count(*) FROM versions WHERE node = copy.original AND is_page
    AND at <= substr(copy.precedence, 2)) AS version, copy.node, copy.line
FROM entries copy INDEXED BY copies JOIN entries original ON original.node = copy.original
WHERE copy.original IS NOT NULL AND copy.state = {State.PAGE:d} AND (
    original.state != {State.PAGE:d}
    OR {logged("original", "noindex")} OR {logged("original", "off_topic")}
    OR {logged("copy", "junk")} = 'duplicate'
        AND {logged("copy", "text_hash")} != {logged("original", "text_hash")}
        AND {logged("original", "change")} = 'changed'
    OR EXISTS (
        SELECT * FROM versions WHERE node = copy.original AND at > substr(copy.precedence, 2)
        AND (is_changed OR NOT is_page)))
ORDER BY copy.original, version, {logged("copy", "junk")}, copy.node
"""
_NOTE_HEIR = "REPLACE INTO heirs SELECT ?, max(at) FROM versions WHERE node = ?"
_UPDATE = "UPDATE entries SET line = ?, revision = ?, original = ? WHERE node = ?"


def free_copies(db: sqlite3.Connection, revision: int) -> None:
    """The other copies become the heir's."""
    for _, copies in itertools.groupby(db.execute(_ORPHANS).fetchall(), lambda row: row[:2]):
        heir, heirs_url = None, None
        for original, _, node, packed in copies:
            line = msgspec.json.decode(packed, type=PageLine)
            line.duplicate_of = heirs_url
            line.junk = line.junk if heir else None
            db.execute(_UPDATE, (msgspec.json.encode(line), revision, heir, node))
            if not heir:
                heir, heirs_url = node, line.url
                db.execute(_NOTE_HEIR, (node, original))
