"""Where a job may go: its scope, the addresses open to it, and what counts as one URL."""

from collections.abc import Iterable

from crawler.frontier.frontier import Frontier
from crawler.state.moved_seeds import note_moves
from crawler.web.addresses import AddressGuard, Network
from crawler.web.scope import Scope
from crawler.web.urls import Url, UrlCanonicalizer

# The networks that seeds are on are stored among the prefixes, and so reach all workers with them.
_NETWORK_MARK = "@"
# So are the seeds' hosts whose names were too slow to wait for.
_UNRESOLVED_MARK = "?"


class CrawlScope:
    """It only grows. What one worker adds, the others learn before their next leases start."""

    def __init__(self, frontier: Frontier) -> None:
        job, self._frontier = frontier.job, frontier
        self.rules = Scope(job.identity.scope, job.identity.allow, job.identity.deny)
        self.guard = AddressGuard(job.safeguards.allow_networks)
        self.canonicalizer = UrlCanonicalizer(
            job.ignored_parameters, job.url_edition, bool(job.identity.render)
        )
        self.unresolved_seed_hosts: set[str] = set()
        self._unshared: list[str] = []
        self._unshared_moves: dict[str, str | None] = {}

    def widen(self, prefixes: Iterable[str]) -> None:
        """At once for this worker, and for the others after `share`."""
        self._unshared += (prefixes := list(dict.fromkeys(prefixes)))
        self._learn(prefixes)

    def note_seed_networks(self, networks: Iterable[Network]) -> None:
        self.widen(_NETWORK_MARK + network for network in networks)

    def note_unresolved(self, seed_hosts: Iterable[str]) -> None:
        self.widen(_UNRESOLVED_MARK + host for host in seed_hosts)

    def note_move(self, seed: Url, target: Url | None) -> None:
        """None if its redirects have come back."""
        self._unshared_moves[seed.href] = target.href if target else None

    async def share(self) -> None:
        if self._unshared_moves:
            moves = dict(self._unshared_moves)
            await note_moves(self._frontier, moves)
            self._unshared_moves = dict(self._unshared_moves.items() - moves.items())
        if prefixes := list(self._unshared):
            await self._frontier.widen_scope(prefixes)
            shared = set(prefixes)
            self._unshared = [prefix for prefix in self._unshared if prefix not in shared]

    async def catch_up(self) -> list[str]:
        """Learn what other workers have shared. Returns the new prefixes."""
        return self._learn(await self._frontier.new_scope_prefixes())

    def _learn(self, entries: list[str]) -> list[str]:
        prefixes = [entry for entry in entries if entry[0] not in (_NETWORK_MARK, _UNRESOLVED_MARK)]
        self.unresolved_seed_hosts.update(e[1:] for e in entries if e[0] == _UNRESOLVED_MARK)
        self.rules.widen(prefixes)
        marks = (entry for entry in entries if entry.startswith(_NETWORK_MARK))
        self.guard.seed_networks.update(Network(mark[1:]) for mark in marks)
        networks = self.guard.seed_networks
        self.rules.seeds_are_inner = bool(networks) and Network.PUBLIC not in networks
        return prefixes
