"""How the scope follows a seed that redirects."""

from collections.abc import Sequence

from crawler.frontier.messages import Lease, Role
from crawler.pages.page import Page
from crawler.web.hosts import site_of, without_www
from crawler.web.moves import ROOT, Move
from crawler.web.sign_in import is_sign_in_page, is_sign_in_url
from crawler.web.urls import Url
from crawler.worker.context import JobContext

KEY_BYTES = 9
# Ends the chain of redirects that have come from a revisit to a seed.
_REVISITED = bytes(KEY_BYTES)
_SCHEMES = ("http", "https")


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
    is_from_seed = lease.depth == 0 and lease.role in (None, Role.DETOUR)
    return b"".join([*keys, _REVISITED] if is_from_seed and _is_of_revisit(lease) else keys)


def _is_of_revisit(seed: Lease) -> bool:
    return seed.is_revisit or seed.redirect_chain.endswith(_REVISITED)


class SeedMoves:
    """A seed's redirects are followed wherever they lead. The scope grows only where they end."""

    def __init__(self, context: JobContext) -> None:
        self._context, self._rules = context, context.scope.rules
        self._parse = context.scope.canonicalizer.parse

    def follow(self, lease: Lease, target: Url, is_permanent: bool) -> bool:
        """Whether a seed may go on to there."""
        # Nobody is watching by now, and an outage or a lapsed domain must not change the job.
        is_safe = is_permanent and site_of(lease.host) == site_of(target.host)
        if _is_of_revisit(lease) and not (is_safe or self._rules.covers(target)):
            return False
        seed = self._seed_of(lease)
        has_left = not self._rules.is_within_area_of(seed, target)
        if has_left or lease.seed:
            self._context.scope.note_move(seed, target if has_left else None)
        return True

    def settle(self, lease: Lease, page: Page, markup: bytes) -> bool:
        """At the page where a seed's redirects have ended. Returns whether its host is new."""
        if self._rules.covers(lease.url) or lease.is_revisit:
            return False
        if is_sign_in_page([page.title, *page.headings], page.text, markup):
            return False
        move = self._move_to(lease, page.links)
        if lease.seed:
            return self._widen(move, move.folder_for(self._rules.folder_of(move.seed)))
        # The first release did not note the seed, and left only a folder's move unsettled.
        folder = lease.url.path.partition("?")[0].rpartition("/")[0] + "/"
        is_too_wide = folder == ROOT and self._rules.covers_host(lease.url)
        return self._widen(move, None if is_too_wide else folder)

    def settle_on_sitemap(self, lease: Lease) -> None:
        if lease.is_revisit:
            return
        move = self._move_to(lease, ())
        if not self._rules.covers(lease.url):
            # One at the top of its host speaks for all of it.
            is_at_top = "/" not in lease.url.path.strip("/")
            self._widen(move, ROOT if is_at_top else move.folder_for(ROOT))
        elif move.seed.href.endswith("/") and not _is_of_revisit(lease):
            self._widen(move, ROOT)  # A seed such as /feed/ is no folder of pages.

    def _move_to(self, lease: Lease, links: Sequence[Url]) -> Move:
        passed, address = keys_in_chain(lease), without_www(lease.url.origin.partition("//")[2])
        origins = [f"{scheme}://{www}{address}" for scheme in _SCHEMES for www in ("", "www.")]

        def has_passed(path: str) -> bool:
            urls = (self._parse(origin + path) for origin in origins)
            return any(url and url.key in passed for url in urls)

        return Move(self._seed_of(lease), lease.url, links, has_passed)

    def _seed_of(self, lease: Lease) -> Url:
        return (lease.seed and self._parse(lease.seed)) or lease.url

    def _widen(self, move: Move, folder: str | None) -> bool:
        is_only_seed = self._context.frontier.counts.seeds == 1
        # In a list, one parked domain must not bring a whole stranger's site into the crawl.
        if not folder or not (is_only_seed or move.keeps_owner):
            return False
        has_moved = move.target.key != move.seed.key
        if has_moved and is_sign_in_url(move.target, move.seed):
            return False
        is_new_host = not self._rules.covers_host(move.target)
        self._context.scope.widen([area := self._rules.area_at(move.target, folder)])
        if is_only_seed and has_moved:
            self._context.note(f"The seed has moved, so {area} is in scope too.")
        return is_new_host
