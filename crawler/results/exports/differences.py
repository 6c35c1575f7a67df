"""How a job's pages differ from what they were at some time."""

from collections.abc import Iterator

from crawler.results.catalog import Catalog
from crawler.results.entries import Entry
from crawler.results.versions import changed_nodes, heirs_since
from crawler.store.page_log import Change


class Differences:
    """Each URL comes once, however often it has changed."""

    def __init__(self, catalog: Catalog, since: str, takes_copies: bool) -> None:
        self._catalog = catalog
        self._changes: dict[int, Change] = {}
        self._may_be_known: set[int] = set()
        """To whoever has had an export before."""
        for node, change in changed_nodes(catalog, since):
            if node in self._changes or change is not Change.NEW:
                self._may_be_known.add(node)
            self._changes.setdefault(node, Change.NEW if change is Change.NEW else Change.CHANGED)
        # To an export without copies, one is new when it takes its original's place.
        for node in () if takes_copies else heirs_since(catalog, since):
            self._changes.setdefault(node, Change.NEW)

    def __contains__(self, node: object) -> bool:
        return node in self._changes

    def take(self, node: int) -> Change:
        """For a page that is exported."""
        self._may_be_known.discard(node)
        return self._changes[node]

    def gone(self) -> Iterator[Entry]:
        """Once all are exported. So also those that have changed into what is left out."""
        entries = filter(None, map(self._catalog.entry, sorted(self._may_be_known)))
        # A page may also be missing because its record could not be read.
        return (each for each in entries if not (self._catalog.unreadable and each.is_wanted))
