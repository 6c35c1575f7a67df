"""The versions of a job's pages: when each came, changed or went."""

from collections.abc import Iterator
from typing import NamedTuple

from crawler.results.catalog import Catalog
from crawler.store.page_log import Change

# A page that is stored twice after a crash has not changed.
_CHANGES = """
SELECT {name}, CASE WHEN NOT is_page THEN 'gone' WHEN was_page THEN 'changed' ELSE 'new' END,
    at, title
FROM (SELECT *, lag(is_page, 1, 0) OVER (PARTITION BY node ORDER BY at) AS was_page
      FROM versions WHERE {pages}) JOIN urls USING (node)
WHERE at >= ? AND (is_page != was_page OR is_page AND is_changed) ORDER BY at
"""


class Version(NamedTuple):
    url: str
    change: str
    at: str
    title: str | None


def changes_since(catalog: Catalog, since: str) -> Iterator[Version]:
    return map(
        Version._make, catalog.db.execute(_CHANGES.format(name="url", pages="true"), (since,))
    )


def changed_nodes(catalog: Catalog, since: str) -> Iterator[tuple[int, Change]]:
    """In the order of the changes."""
    rows = catalog.db.execute(_CHANGES.format(name="node", pages="true"), (since,))
    return ((node, Change(change)) for node, change, *_ in rows)


def heirs_since(catalog: Catalog, since: str) -> list[int]:
    """The copies that have taken the place of a page which has changed or gone."""
    return [
        node for (node,) in catalog.db.execute("SELECT node FROM heirs WHERE at >= ?", (since,))
    ]


def versions_of(catalog: Catalog, node: int) -> list[Version]:
    return list(
        map(
            Version._make,
            catalog.db.execute(_CHANGES.format(name="url", pages="node = ?"), (node, "")),
        )
    )
