"""How the scope follows a seed that redirects."""

from crawler.frontier.messages import Lease
from crawler.web.hosts import site_of
from crawler.web.urls import Url
from crawler.worker.context import JobContext

KEY_BYTES = 9
# Ends the chain of redirects that have come from a revisit to a seed.
_REVISITED = bytes(KEY_BYTES)


def is_seed(lease: Lease) -> bool:
    """Or what a seed redirects to."""
    return lease.depth == 0 and not lease.role


def keys_in_chain(lease: Lease) -> list[bytes]:
    """Of the URLs that have redirected to it, the first first."""
    chain = lease.redirect_chain
    keys = (chain[at : at + KEY_BYTES] for at in range(0, len(chain), KEY_BYTES))
    return [key for key in keys if key != _REVISITED]


def chain_after(lease: Lease, keys: list[bytes]) -> bytes:
    """The redirect chain for the target of this lease's redirect."""
    return b"".join([*keys, _REVISITED] if is_seed(lease) and _is_of_revisit(lease) else keys)


def _is_of_revisit(seed: Lease) -> bool:
    return seed.is_revisit or seed.redirect_chain.endswith(_REVISITED)


class SeedMoves:
    def __init__(self, context: JobContext) -> None:
        self._context, self._rules = context, context.scope.rules

    def follow(self, seed: Lease, target: Url, is_permanent: bool) -> bool:
        """Whether the seed may move there. If so, a whole host in scope moves with it."""
        if not self._may_move(seed, target, is_permanent):
            return False
        if self._rules.covers_whole_host(seed.url) and not self._rules.covers(target):
            self._widen(self._rules.whole_area_of(target))
        return True

    def settle(self, seed: Lease, refresh: Url | None) -> None:
        """Where a seed's folder has moved to is known only once its redirects have ended."""
        url = refresh if refresh and self.follow(seed, refresh, is_permanent=False) else seed.url
        if not self._rules.covers(url):
            prefix = self._rules.folder_area_of(url)
            # A folder that redirects to /login has not become the whole host.
            if prefix != self._rules.whole_area_of(url) or not self._rules.covers_host(url):
                self._widen(prefix)

    def settle_on_sitemap(self, seed: Lease) -> None:
        """A seed such as /feed/ is no folder of pages."""
        if seed.href.endswith("/") and not _is_of_revisit(seed):
            self._context.scope.widen([self._rules.whole_area_of(seed.url)])

    def _may_move(self, seed: Lease, target: Url, is_permanent: bool) -> bool:
        if self._rules.covers(target):
            return True
        is_same_site = site_of(seed.host) == site_of(target.host)
        # Nobody is watching by now, and an outage or a lapsed domain must not change the job.
        if _is_of_revisit(seed):
            return is_same_site and is_permanent
        # In a list, one parked domain must not bring a whole stranger's site into the crawl.
        return is_same_site or self._is_only_seed

    def _widen(self, prefix: str) -> None:
        self._context.scope.widen([prefix])
        if self._is_only_seed:
            self._context.note(f"The seed has moved, so {prefix} is in scope too.")

    @property
    def _is_only_seed(self) -> bool:
        return self._context.frontier.counts.seeds == 1
