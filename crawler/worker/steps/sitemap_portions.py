"""How much of a long sitemap is queued at one reading.

The rest is not kept. The sitemap is queued again under another key, in the commit that adds its
portion. Each reading starts from the top, so nothing is missed if the sitemap has changed.
"""

from typing import NamedTuple

from crawler.frontier.job import Job
from crawler.frontier.messages import Lease
from crawler.web.urls import Url, make_key

PORTIONS = (1000, 8000)
"""The reading after these takes all."""


class Portion(NamedTuple):
    size: int
    next_reading: Url


def portion_of(lease: Lease, sitemap: Url, job: Job) -> Portion | None:
    """None if all is to be queued. `sitemap` has the key that a link to it would have."""
    limits = job.limits
    may_end_early = limits.max_pages or limits.max_host_pages or limits.max_time
    # Revisits need all of its dates, and a request of the user's cannot be made from its URL.
    if not (job.learns_groups and may_end_early) or job.recrawl.policy or lease.payload:
        return None
    key = sitemap.key
    for size in PORTIONS:
        next_key = make_key(sitemap.host, b"rest of " + key)
        # The frontier changes the last byte of a sitemap's key.
        if lease.key[:-1] == key[:-1]:
            return Portion(size, sitemap._replace(key=next_key))
        key = next_key
    return None
