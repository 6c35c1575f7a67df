"""The pages of a finished job, as its crawl gave them."""

import itertools
import os
import warnings
from collections.abc import Container, Iterator, Mapping

from crawler.api.messages import ENDPOINT, Joined
from crawler.api.page import Page
from crawler.api.stored import Snapshot
from crawler.config.arguments import ARGUMENTS
from crawler.errors import CrawlError
from crawler.store.folder import bucket_of, job_id_of
from crawler.store.page_log import read_page_logs


def replayed(joined: Joined, arguments: Mapping[str, str], given: Container[str]) -> Iterator[Page]:
    """All but the URLs that have been `given`, and no more than the call's limits allow."""
    snapshot = _snapshot_of(joined)
    most, deepest = (
        ARGUMENTS[name].parse(arguments.get(name) or "none") for name in ("max_pages", "max_depth")
    )
    sources = (each for each in snapshot.sources() if deepest is None or each.depth <= deepest)
    for source in itertools.islice(sources, most):
        if source.url not in given:
            page = Page(item := source.item(), source)
            page.item = item
            yield page


def _snapshot_of(joined: Joined) -> Snapshot:
    job, folder = joined.job, joined.folder
    is_here = job_id_of(folder) == joined.job_id
    if is_here and bucket_of(folder) and joined.endpoint != os.environ.get(ENDPOINT):
        raise CrawlError(
            f"Job {job} has finished. To read its pages from {bucket_of(folder)}, this process "
            f"needs {ENDPOINT} in its environment, and not only in the crawl's settings."
        )
    snapshot = Snapshot(folder, joined.rules) if is_here else None
    if not (snapshot and (urls := snapshot.catalog.count())):
        raise CrawlError(
            f"Job {job} has finished, but its pages are not in {folder}. "
            "To crawl it afresh, add fresh=True."
        )
    # One URL can be done twice, as when it is fetched again with a cookie.
    lines = (line for line in read_page_logs(folder) if line.result == "done")
    if urls < joined.done and (stored := sum(1 for _ in lines)) < joined.done:
        warnings.warn(
            f"{folder} has {stored:,} of the {joined.done:,} URLs that job {job} has fetched. "
            "Workers elsewhere may have stored the rest.",
            RuntimeWarning,
            stacklevel=5,
        )
    return snapshot
