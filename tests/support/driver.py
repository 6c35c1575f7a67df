"""Drives a frontier over a graph in memory, with no HTTP."""

import random
import time

from crawler.frontier.frontier import Frontier
from crawler.frontier.job import Identity, Job, Limits, Politeness, Safeguards
from crawler.frontier.jobs import Jobs
from crawler.frontier.messages import Outcome, Result, Task
from crawler.strategies import GraphStrategy, Options, Parent, load_strategy
from crawler.strategies.steps import score_page
from crawler.web.urls import parse_url

UNHURRIED = {"delay": 0, "concurrency": 100, "site_concurrency": 100, "obey_robots": False}


def node_url(node, hosts=1):
    return parse_url(f"http://127.0.0.{node % hosts + 1}/{node}")


def node_of(lease):
    return int(lease.href.rpartition("/")[2])


def random_graph(seed, size=60):
    rng = random.Random(seed)
    graph = {n: rng.sample(range(size), rng.choice([0, 1, 2, 3, 7])) for n in range(size)}
    graph[0] = rng.sample(range(1, size), 4)
    return {node: [t for t in targets if t != node] for node, targets in graph.items()}


def distances(graph):
    found = {0: 0}
    for node in (queue := [0]):
        for target in graph[node]:
            if target not in found:
                found[target] = found[node] + 1
                queue.append(target)
    return found


class Driver:
    @classmethod
    async def create(cls, connection, partitions, strategy="bfs", name="job", hosts=1, **rules):
        self = cls()
        self.hosts, self.connection = hosts, connection
        self.strategy = load_strategy(strategy, Options())
        limits = Limits(**{k: v for k, v in rules.items() if k in Limits.__struct_fields__})
        polite = {k: v for k, v in rules.items() if k in Politeness.__struct_fields__}
        job = Job(
            name=name,
            identity=Identity("generic", strategy, "any"),
            limits=limits,
            politeness=Politeness(**UNHURRIED | polite),
            safeguards=Safeguards(rules.get("max_waiting", 10**6)),
            partitions=partitions,
            **{name: rules[name] for name in ("affinity", "pins") if name in rules},
            merge=self.strategy.merge,
            learns_groups=self.strategy.learns_groups,
            keep_graph=limits.max_depth is not None or isinstance(self.strategy, GraphStrategy),
        )
        self.jobs = Jobs(connection)
        await self.jobs.get(name)
        assert await self.jobs.put(job)
        self.job = await self.jobs.publish(job)
        self.frontier = await self.another_worker()
        return self

    @classmethod
    async def join(cls, connection, name="job"):
        self = cls()
        self.connection, self.job = connection, await Jobs(connection).get(name)
        self.strategy = load_strategy(self.job.identity.strategy, Options())
        self.frontier = await self.another_worker()
        return self

    async def another_worker(self, lease_seconds=30):
        frontier = Frontier(self.connection, self.job, lease_seconds)
        await frontier.refresh_status()
        return frontier

    async def seed(self, *nodes):
        urls = [node_url(node, self.hosts) for node in nodes]
        return await self.frontier.seed(urls, self.strategy.seed_score)

    async def claim(self, count=1, frontier=None, **options):
        """Leases for pages. Those for looking up a host are answered on the way."""
        frontier, pages = frontier or self.frontier, []
        while True:
            leases = await frontier.claim(count - len(pages), **options)
            prerequisites = [lease for lease in leases if lease.task is Task.RESOLVE]
            pages += [lease for lease in leases if lease not in prerequisites]
            await frontier.commit(
                [Outcome(e.key, e.token, Result.RELEASED, groups=[e.host]) for e in prerequisites]
            )
            # A host that has just been given download slots rests for a millisecond.
            has_more = prerequisites or frontier.claimer.wake_in < 0.002
            if len(pages) == count or frontier.out_of_time or not has_more:
                return pages

    def done(self, lease, targets=(), **details):
        links = [node_url(node, self.hosts) for node in targets]
        parent = Parent(lease.href, lease.depth, lease.score)
        row_time = time.time() if self.job.keep_graph else None
        link_scores, _, row = score_page(self.strategy, parent, links, False, row_time)
        details |= {"links": links, "link_scores": link_scores, "row": row}
        return Outcome(lease.key, lease.token, Result.DONE, **details)

    async def crawl(self, graph, at_a_time=1):
        order = []
        while leases := await self.claim(at_a_time):
            order += map(node_of, leases)
            await self.frontier.commit([self.done(each, graph[node_of(each)]) for each in leases])
        return order
