"""One job's frontier, as one worker sees it."""

import itertools
import random
import secrets
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

from crawler.frontier.budget import share_budget
from crawler.frontier.claiming import NO_REPORT, Claimer, Report
from crawler.frontier.counts import Counts
from crawler.frontier.job import Job
from crawler.frontier.jobs import Jobs
from crawler.frontier.keys import Keys
from crawler.frontier.messages import Ending, Extra, Lease, Outcome, RequestSent
from crawler.frontier.partition import Partition, together
from crawler.frontier.roster import Roster
from crawler.frontier.scripts import (
    CommitScript,
    RenewScript,
    RetimeScript,
    ReviveScript,
    SeedScript,
    SetAside,
    StatusScript,
    TouchScopeScript,
    WidenScript,
)
from crawler.frontier.shared_pace import SharedPace
from crawler.redis_io.connection import Connection
from crawler.web.urls import Url

T = TypeVar("T")

# The most that one script is given, so that none runs for long.
URLS_PER_SCRIPT = 1000
LINKS_PER_SCRIPT = 4000


def in_slices(items: Iterable[T], size: int = URLS_PER_SCRIPT) -> Iterator[list[T]]:
    iterator = iter(items)
    while batch := list(itertools.islice(iterator, size)):
        yield batch


class Frontier:
    """What a worker asks for URLs, and tells what became of them.

    `claim` gives out leases, best URL first and within the job's limits and each host's delay.
    `commit` ends them and adds their links, and `renew` keeps them meanwhile. A URL is leased to
    one worker at a time, and comes back if that one dies. Every call is safe to repeat.

    `counts`, `total` and `out_of_time` cost nothing: they read the statuses that came with the last
    replies. Call `look` before the first use, and when they must be fresh.
    """

    def __init__(self, connection: Connection, job: Job, lease_seconds: float = 30) -> None:
        self.job = job
        self.keys = Keys(job.name, job.id)
        self.worker = secrets.token_hex(4)
        self.lease_seconds = lease_seconds
        self.connection = connection
        self.roster = Roster(connection, self.keys)
        self.partitions = [Partition(connection, self.keys, n) for n in range(job.partitions)]
        self.claimer = Claimer(self)
        self.shared_pace = SharedPace(self)
        self._scope_read = 0
        self._scope_version: int | None = None

    async def refresh_status(self) -> None:
        """Bring the status of all partitions up to date."""
        await together(partition.run(StatusScript()) for partition in self.partitions)

    async def seed(
        self, urls: Sequence[Url], score: float, extras: Mapping[bytes, Extra] | None = None
    ) -> int:
        """Add URLs at depth 0, and return how many were new. `extras` go by key."""
        added, extras = 0, extras or {}
        for partition, own in self.by_partition(urls, lambda url: url.key).items():
            for batch in in_slices(own):
                carried = {n: extras[url.key] for n, url in enumerate(batch) if url.key in extras}
                added += await partition.run(SeedScript(batch, carried, score), durably=True)
        return added

    async def claim(
        self, count: int, takes_suspect: bool = True, after: Report = NO_REPORT
    ) -> list[Lease]:
        """Commit `after`, then lease up to `count` of the best URLs that may be fetched now."""
        await self.shared_pace.keep_up()
        self.shared_pace.note(after)
        # Where the order need not be exact, one script can do both.
        is_light = sum(map(_weight_of, after.outcomes)) <= LINKS_PER_SCRIPT
        if not (is_light and self.claimer.has_no_choice and self.claimer.lag):
            await self._commit(after)
            after = NO_REPORT
        leases = await self.claimer.claim(count, takes_suspect, after)
        ledger = self.keys.shared("ledger")
        if await share_budget(ledger, self.partitions, self.claimer.lanes) and not leases:
            leases = await self.claimer.claim(count, takes_suspect)
        leases, sent_back = await self.shared_pace.admit(leases)
        if sent_back:
            await self._commit(Report(sent_back))
        return leases

    async def commit(
        self,
        outcomes: Sequence[Outcome],
        requests_sent: Sequence[RequestSent] = (),
        files: Mapping[str, bytes] | None = None,
    ) -> int:
        """End the outcomes' leases, and return how many of them were still held."""
        self.shared_pace.note(report := Report(outcomes, requests_sent, files or {}))
        accepted = await self._commit(report)
        await self.shared_pace.post()
        return accepted

    async def note_files(self, files: Mapping[str, bytes]) -> None:
        for batch in in_slices(files.items()):
            await self.connection.command(
                "HSET", self.keys.shared("files"), *itertools.chain(*batch)
            )

    async def _commit(self, report: Report) -> int:
        await self.note_files(report.files)
        ended = self.by_partition(report.outcomes, lambda each: each.key)
        sent = self.by_partition(report.requests_sent, lambda each: each.key)

        async def commit_to(partition: Partition) -> int:
            accepted = 0
            for batch in _by_weight(ended[partition]):
                script = CommitScript(batch, sent.pop(partition, ()), random.getrandbits(31))
                accepted += await partition.run(script)
            return accepted

        return sum(await together(map(commit_to, {*ended, *sent})))

    async def renew(self, leases: Sequence[Lease]) -> None:
        held = self.by_partition(((each.key, each.token) for each in leases), lambda pair: pair[0])
        await together(
            partition.run(RenewScript(own, self.lease_seconds)) for partition, own in held.items()
        )

    async def set_aside(self, among: SetAside, reason: str = "") -> AsyncIterator[list[bytes]]:
        """The keys of those whose reason holds `reason`, in slices."""
        for partition in self.partitions:
            async for found in partition.scan(among):
                yield [key for key, why in found.items() if reason.lower() in why.decode().lower()]

    async def revive(self, keys: Sequence[bytes], among: SetAside) -> int:
        groups = self.by_partition(keys, lambda key: key).items()
        revivals = (each.run(ReviveScript(own, among), durably=True) for each, own in groups)
        return sum(await together(revivals))

    async def revive_all(self, among: SetAside, reason: str = "") -> int:
        return sum([await self.revive(keys, among) async for keys in self.set_aside(among, reason)])

    async def retime(self, host: Url, delay_before: float | None) -> None:
        """Call after a host's delay has been changed, to move the end of its present rest."""
        await self.partition_of(host.key).run(RetimeScript(host.host, delay_before))

    async def follow_job(self) -> None:
        """Take up changes to the job's record. Costs nothing unless there are some."""
        if any(each.status.revision > self.job.revision for each in self.partitions):
            self.job = await Jobs(self.connection).current(self.job)

    async def widen_scope(self, prefixes: Sequence[str]) -> None:
        for batch in in_slices(prefixes):
            await self.connection.run(WidenScript(batch), [self.keys.shared("scope")], durably=True)
        await together(each.run(TouchScopeScript(), durably=True) for each in self.partitions)

    async def new_scope_prefixes(self) -> list[str]:
        """The scope prefixes added since the last call. Costs nothing unless there are some."""
        version = sum(each.status.scope_version for each in self.partitions)
        if version == self._scope_version:
            return []
        if version < (self._scope_version or 0):  # Redis has gone back to an earlier state.
            self._scope_read = 0
        prefixes: list[str] = []
        while batch := await self.partitions[0].command(
            "ZRANGE", "job:scope", self._scope_read, self._scope_read + 10 * URLS_PER_SCRIPT
        ):
            prefixes += [prefix.decode() for prefix in batch]
            self._scope_read += len(batch)
        self._scope_version = version
        return prefixes

    async def robots_text(self, lease: Lease) -> str:
        text = await self.partition_of(lease.key).command("HGET", "robots", lease.url.origin)
        if text is None:
            await self.refresh_status()  # Raises if the reason is that the job has gone.
        return str((text or b"").decode())

    @property
    def counts(self) -> Counts:
        names = {"processing": "leased", "too_deep": "held"}
        return Counts(
            *(int(self.total(names.get(name, name))) for name in Counts.__struct_fields__)
        )

    def total(self, field: str) -> float:
        """Of a field of the partitions' last statuses."""
        total: float = sum(getattr(each.status, field) for each in self.partitions)
        return total

    @property
    def out_of_time(self) -> bool:
        statuses = (each.status for each in self.partitions)
        return all(s.max_time is not None and s.elapsed >= s.max_time for s in statuses)

    async def ending(self) -> Ending | None:
        """Why the job is over, if two passes over all partitions agree that it is."""
        if (ending := self._apparent_ending()) in (None, Ending.MAX_TIME):
            return ending
        before = [each.status.changes for each in self.partitions]
        loading = (await self.roster.presence()).loading
        await self.refresh_status()
        if loading and ending != Ending.MAX_PAGES:
            return None
        if before != [each.status.changes for each in self.partitions]:
            return None
        return self._apparent_ending()

    async def tally(self, name: str) -> Counter[str]:
        """`failures` by reason, `drops` by rule, or `junk` by kind."""
        total: Counter[str] = Counter()
        for counts in await together(each.command("HGETALL", name) for each in self.partitions):
            total.update({reason.decode(): int(count) for reason, count in counts.items()})
        return total

    def partition_of(self, key: bytes) -> Partition:
        return self.partitions[key[0] % len(self.partitions)]

    def by_partition(
        self, items: Iterable[T], key_of: Callable[[T], bytes]
    ) -> dict[Partition, list[T]]:
        groups = defaultdict(list)
        for item in items:
            groups[self.partition_of(key_of(item))].append(item)
        return groups

    def _apparent_ending(self) -> Ending | None:
        if self.job.is_rebuilding:
            return None
        statuses, counts = [each.status for each in self.partitions], self.counts
        is_scheduled = any(status.revisit_in is not None for status in statuses)
        revisits = is_scheduled and (self.job.recrawl.once or self.total("scheduled"))
        if self.out_of_time and (counts.waiting or counts.processing or revisits):
            return Ending.MAX_TIME
        if revisits or any(status.leased or status.outbox for status in statuses):
            return None
        budget = statuses[0].max_pages
        if any(status.has_work for status in statuses):
            is_used_up = budget is not None and self.total("budget_used") >= budget
            return Ending.MAX_PAGES if is_used_up and not self.total("budget_pending") else None
        if any(status.capped_hosts for status in statuses):
            is_dry = self.job.limits.until_dry and counts.has_run_dry
            return Ending.UNTIL_DRY if is_dry else Ending.MAX_HOST_PAGES
        if counts.waiting:
            return Ending.MIN_SCORE
        return Ending.MAX_DEPTH if counts.too_deep else Ending.COMPLETE


def _by_weight(outcomes: Sequence[Outcome]) -> Iterable[list[Outcome]]:
    batch: list[Outcome] = []
    weight = 0
    for outcome in outcomes:
        if batch and weight + _weight_of(outcome) > LINKS_PER_SCRIPT:
            yield batch
            batch, weight = [], 0
        batch.append(outcome)
        weight += _weight_of(outcome)
    yield batch


def _weight_of(outcome: Outcome) -> int:
    return len(outcome.links) + len(outcome.embeds) + 10
