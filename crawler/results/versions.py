"""The versions of a job's pages: when each came, changed or went."""

from collections.abc import Iterator
from typing import NamedTuple

from crawler.results.catalog import Catalog

# A page that is stored twice after a crash has not changed.
_CHANGES = """
SELECT url, CASE WHEN NOT is_page THEN 'gone' WHEN was_page THEN 'changed' ELSE 'new' END, at, title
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
    return map(Version._make, catalog.db.execute(_CHANGES.format(pages="true"), (since,)))


def versions_of(catalog: Catalog, node: int) -> list[Version]:
    return list(
        map(Version._make, catalog.db.execute(_CHANGES.format(pages="node = ?"), (node, "")))
    )
