"""Hosts' queues, with their blocks, against a plain sorted list."""

import random
from collections import Counter
from dataclasses import dataclass

import pytest

from crawler.frontier import views
from crawler.frontier.inspection import read_records
from crawler.frontier.messages import Extra, Outcome, Result, UrlState
from crawler.state.refresh import RescoreScript
from tests.support.driver import Driver, node_of, node_url

NODES = 400
# With so low a limit, a frontier of more than ten URLs has blocks.
ROOMY = 1000


@dataclass
class Waiting:
    number: int
    score: float
    priority: int
    is_listed: bool

    @property
    def order(self):
        rank = 0 if self.is_listed else -(self.score + self.priority * 2**20)
        return self.is_listed, rank, self.number


class Model:
    """What the frontier is meant to do, by sorting all of its URLs each time."""

    def __init__(self, adds_up, limit):
        self.adds_up, self.limit = adds_up, limit
        self.waiting, self.done, self.known = {}, set(), 0

    def link(self, node, score, extra):
        is_listed, url = extra.role == "listed", self.waiting.get(node)
        if node in self.done:
            return
        if not url:
            self.waiting[node] = Waiting(self.known, score, extra.priority, is_listed)
            self.known += 1
        elif self.adds_up:
            url.score += score
        elif not is_listed:
            url.score = score if url.is_listed else max(url.score, score)
        if url and not is_listed:
            url.is_listed = False

    def shed(self):
        for node in self.in_order()[self.limit :]:
            del self.waiting[node]

    def in_order(self):
        return sorted(self.waiting, key=lambda node: self.waiting[node].order)


class Trial:
    def __init__(self, driver, seed, limit, scores, extras):
        self.driver, self.frontier, self.rng = driver, driver.frontier, random.Random(seed)
        self.model = Model(driver.job.merge == "cash", limit)
        self.score = lambda: scores(self.rng)
        self.extras = extras
        [self.partition] = self.frontier.partitions

    def url(self, node):
        return node_url(node, self.driver.hosts)

    async def start(self):
        await self.frontier.seed([self.url(0)], 1)
        self.model.link(0, 1, Extra())

    async def fetch(self, links):
        [lease] = await self.driver.claim()
        assert node_of(lease) == self.model.in_order()[0]
        if self.rng.random() < 0.1:
            await self.frontier.commit([Outcome(lease.key, lease.token, Result.RELEASED)])
            return
        del self.model.waiting[node_of(lease)]
        self.model.done.add(node_of(lease))
        nodes = self.rng.sample(range(NODES), links)
        scores, extras = [self.score() for _ in nodes], self.rng.choices(self.extras, k=links)
        outcome = Outcome(lease.key, lease.token, Result.DONE, links=[*map(self.url, nodes)])
        outcome.link_scores, outcome.extras = scores, dict(enumerate(extras))
        await self.frontier.commit([outcome])
        for link in zip(nodes, scores, extras, strict=True):
            self.model.link(*link)
        self.model.shed()

    async def rescore(self):
        scores = {node: self.score() for node in self.rng.sample(list(self.model.waiting), 5)}
        keys = [self.url(node).key for node in scores]
        await self.partition.run(RescoreScript(keys, list(scores.values())))
        for node, score in scores.items():
            self.model.waiting[node].score = score

    async def compare_views(self):
        order = [self.url(node) for node in self.model.in_order()]
        listed = [url.href async for urls in views.all_waiting(self.frontier) for url in urls]
        assert sorted(listed) == sorted(url.href for url in order)
        hosts = await views.top_hosts(self.frontier, 10)
        assert {each.host: each.waiting for each in hosts} == Counter(url.host for url in order)
        best = await views.best_waiting(self.frontier, 40)
        assert [each.url for each in best] == [url.href for url in order[:40]]
        place = self.rng.randrange(len(order))
        url = order[place]
        found = await views.look_up(self.frontier, [url.key], counts_ahead=True)
        assert found[url.key].ahead == sum(each.host == url.host for each in order[:place])

    async def in_blocks(self):
        return await self.partition.command("HLEN", "blocks")


def tied(rng):
    return rng.randrange(1, 6) / 8


MIXED = [Extra()] * 12 + [Extra(priority=1), Extra(priority=-1), *[Extra(role="listed")] * 4]


@pytest.mark.parametrize(
    ("strategy", "hosts", "scores", "extras"),
    [
        ("opic", 3, random.Random.random, MIXED),
        ("opic", 1, tied, [Extra()]),
        ("bfs", 2, tied, MIXED),
    ],
)
async def test_claims_are_in_the_order_of_a_sorted_list(
    connection, strategy, hosts, scores, extras
):
    driver = await Driver.create(connection, 1, strategy, hosts=hosts, max_waiting=ROOMY)
    trial = Trial(driver, hosts, ROOMY, scores, extras)
    await trial.start()
    for page in range(1, 61):
        await trial.fetch(links=20)
        if page % 10 == 0:
            await trial.rescore()
            await trial.compare_views()
    assert await trial.in_blocks() > 10
    while trial.model.waiting:
        await trial.fetch(links=0)
    assert not await driver.claim()
    for name in ("blocks", "block_tallies", "tails"):
        assert not await trial.partition.command("EXISTS", name)


@pytest.mark.parametrize("strategy", ["opic", "bfs"])
async def test_a_full_frontier_drops_exactly_its_worst(connection, strategy):
    driver = await Driver.create(connection, 1, strategy, hosts=3, max_waiting=200)
    trial = Trial(driver, 1, 200, random.Random.random, [Extra()])
    await trial.start()
    for _ in range(50):
        await trial.fetch(links=40)
    await trial.compare_views()
    assert len(trial.model.waiting) == 200 < trial.model.known / 3
    assert await trial.in_blocks() > 10


async def test_a_long_queue_is_listed_whole_and_estimates_a_place_far_back(connection):
    driver = await Driver.create(connection, 1, max_waiting=20_000)
    await driver.seed(*range(12_000))
    listed = [url.href async for urls in views.all_waiting(driver.frontier) for url in urls]
    assert sorted(listed) == sorted(node_url(node).href for node in range(12_000))
    near, far = node_url(450).key, node_url(10_000).key
    found = await views.look_up(driver.frontier, [near, far], counts_ahead=True)
    assert found[near].ahead == 450
    assert found[far].ahead == pytest.approx(10_000, rel=0.15)


@pytest.mark.parametrize(("hosts", "links"), [(40, 20), (1, 500)])
async def test_pages_that_are_committed_together_leave_the_order_exact(connection, hosts, links):
    size, rng = 600, random.Random(1)
    driver = await Driver.create(connection, 1, "opic", hosts=hosts, max_waiting=ROOMY)
    await driver.frontier.seed([node_url(node, hosts) for node in range(size)], 1)
    for _ in range(6):
        leases = await driver.claim(4)
        done = [driver.done(each, rng.sample(range(size), links)) for each in leases]
        await driver.frontier.commit(done)

    records = [record async for record in read_records(driver.frontier)]
    assert sum(record.score for record in records) == pytest.approx(size)
    queued = [record for record in records if record.state is UrlState.QUEUED]
    for record in sorted(queued, key=lambda each: (-each.score, each.number))[:100]:
        [lease] = await driver.claim()
        assert lease.key == record.key
        await driver.frontier.commit([driver.done(lease)])


async def test_a_job_of_format_1_gets_no_blocks(connection):
    driver = await Driver.create(connection, 1, max_waiting=ROOMY)
    [partition] = driver.frontier.partitions
    rules = await partition.command("HGET", "state", "rules")
    await partition.command("HSET", "state", "rules", rules.removeprefix(b"format 2 "))
    await driver.seed(*range(100))
    assert not await partition.command("EXISTS", "blocks")
    await partition.command("HSET", "state", "rules", rules)
    await driver.seed(*range(100, 200))
    assert await partition.command("EXISTS", "blocks")
    assert await driver.crawl(dict.fromkeys(range(200), ()), 10) == list(range(200))
