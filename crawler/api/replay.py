"""The pages of a finished job, as its crawl gave them."""

import itertools
import warnings
from collections.abc import Container, Iterator, Mapping

from crawler.api.messages import Joined
from crawler.api.page import Page
from crawler.api.stored import Snapshot
from crawler.config.arguments import ARGUMENTS
from crawler.errors import CrawlError
from crawler.store.folder import read_marker


def replayed(joined: Joined, arguments: Mapping[str, str], given: Container[str]) -> Iterator[Page]:
    """All but the URLs that have been `given`, and no more than the call's limits allow."""
    snapshot = Snapshot(joined.folder, joined.rules) if read_marker(joined.folder) else None
    if not snapshot or not (stored := snapshot.catalog.count()):
        raise CrawlError(
            f"Job {joined.job} has finished, but its pages are not in {joined.folder}. "
            "To crawl it afresh, add fresh=True."
        )
    if stored < joined.done:
        warnings.warn(
            f"{joined.folder} has {stored:,} of the {joined.done:,} URLs that job {joined.job} "
            "has fetched. Workers elsewhere may have stored the rest.",
            RuntimeWarning,
            stacklevel=4,
        )
    most, deepest = (
        ARGUMENTS[name].parse(arguments.get(name) or "none") for name in ("max_pages", "max_depth")
    )
    sources = (each for each in snapshot.sources() if deepest is None or each.depth <= deepest)
    for source in itertools.islice(sources, most):
        if source.url not in given:
            page = Page(item := source.item(), source)
            page.item = item
            yield page
