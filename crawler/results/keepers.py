"""Of a set of copies, the one to keep is that which the others name as `rel=canonical`.

A crawl can only take the first that it fetches for the original. The entries stay as it logged
them, and the table `keepers` has the sets in which another member takes the original's place.
"""

import itertools
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from crawler.results.entries import State, logged
from crawler.store.page_log import PageLine

_IS_WANTED = f"""first.state = {State.PAGE:d} AND first.original IS NULL
AND {logged("first", "noindex")} IS NULL AND {logged("first", "off_topic")} IS NULL"""
_COPIES = f"""
SELECT first.node, {logged("first", "canonical")}, copy.node, {logged("copy", "canonical")},
    {logged("copy", "url")}, {logged("copy", "junk")}
FROM entries copy INDEXED BY copies JOIN entries first ON first.node = copy.original
WHERE copy.original IS NOT NULL AND copy.state = {State.PAGE:d} AND {_IS_WANTED}
ORDER BY copy.original
"""
# So that the search index reads them again.
_TOUCH = "UPDATE entries SET revision = (SELECT revision FROM about) WHERE node = ? OR original = ?"


class Keeper(NamedTuple):
    original: int
    node: int
    url: str
    junk: str
    """How alike it and the original are."""


def choose_keepers(db: sqlite3.Connection, node_named: Callable[[str], int | None]) -> None:
    """`node_named` gives the node where a URL's redirects end."""
    if db.execute("SELECT 1 FROM about JOIN keepers_chosen USING (revision)").fetchone():
        return
    with db:
        db.execute("BEGIN")
        before = set(map(Keeper._make, db.execute("SELECT * FROM keepers")))
        now = set(_keepers(db, node_named))
        db.executemany("DELETE FROM keepers WHERE original = ?", [k[:1] for k in before - now])
        db.executemany("INSERT INTO keepers VALUES (?, ?, ?, ?)", now - before)
        db.executemany(_TOUCH, [(each.original, each.original) for each in before ^ now])
        db.execute("REPLACE INTO keepers_chosen SELECT 1, revision FROM about")


def defer_to(keeper: Keeper, node: int, line: PageLine) -> None:
    """Makes the line of a member of its set say so."""
    if node == keeper.node:
        line.junk = line.duplicate_of = None
    else:
        is_exact = line.junk in (None, "duplicate")
        line.junk, line.duplicate_of = keeper.junk if is_exact else line.junk, keeper.url


def _keepers(db: sqlite3.Connection, node_named: Callable[[str], int | None]) -> Iterator[Keeper]:
    for (first, its_canonical), rows in itertools.groupby(db.execute(_COPIES), lambda row: row[:2]):
        canonicals, copies = {first: its_canonical}, {}
        for _, _, node, canonical, url, junk in rows:
            canonicals[node], copies[node] = canonical, Keeper(first, node, url, junk)
        named = {node: node_named(href) for node, href in canonicals.items() if href}
        if (chosen := _most_named([first, *sorted(copies)], named)) != first:
            yield copies[chosen]


def _most_named(members: list[int], named: dict[int, int | None]) -> int:
    """Of those that are named equally often, one that names no other; or else the first."""
    votes = Counter(target for node, target in named.items() if target != node)
    most = max(votes[node] for node in members)
    tied = [node for node in members if votes[node] == most]
    return min(tied, key=lambda node: most > 0 and named.get(node, node) != node)
