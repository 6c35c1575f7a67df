"""The frontier under `content`, on random sites, with no HTTP."""

import random

import pytest

from crawler.frontier import views
from crawler.frontier.messages import Outcome, Result
from crawler.pages.page import Page, Place, Sample
from crawler.replay.content_order import ContentReplay
from crawler.replay.corpus import Corpus, Kind
from crawler.strategies import Options, load_strategy
from crawler.strategies.content.messages import LinkGroup, PageSample
from crawler.worker.done_urls import DoneUrls
from tests.support.cash import total_cash
from tests.support.driver import Driver, distances, node_of, node_url, random_graph

MOST_GROUPS = 127


def random_page(node, targets, hosts, kinds):
    """A node's kind gives the place of the links to it, and how often its lines are new."""
    rng = random.Random(node)
    share_new = random.Random(node % kinds).choice([0, 0, 0.3, 1])
    lines = {rng.getrandbits(32) if rng.random() < share_new else n for n in range(6)}
    places = {node_url(t, hosts).key: Place(f"p.k{t % kinds} a", "", "") for t in targets}
    return Page(places=places, sample=Sample(sorted(lines), [150] * len(lines), True))


async def crawl(driver, graph, kinds, at_a_time=1, mishaps=None, done_urls=None):
    order, placed = [], set()
    await driver.seed(0)
    while leases := await driver.claim(at_a_time):
        outcomes = []
        for lease in leases:
            if mishaps and mishaps.random() < 0.1:
                outcomes.append(Outcome(lease.key, lease.token, Result.RELEASED))
                continue
            order.append(node := node_of(lease))
            page = random_page(node, graph[node], driver.hosts, kinds)
            page.places = {key: at for key, at in page.places.items() if key not in placed}
            placed.update(page.places)
            outcome = driver.done(lease, graph[node], seen_ago=0.0)
            if done_urls:
                done_urls.sift(outcome)
            outcome.link_groups = driver.strategy.groups_of(page, outcome.links)
            outcome.sample = PageSample.of(lease.url, page)
            outcomes.append(outcome)
        await driver.frontier.commit(outcomes)
    return order


@pytest.mark.parametrize(
    "seed, hosts, kinds, has_blocks",
    [(1, 1, 5, False), (2, 3, 12, False), (3, 1, 400, False), (4, 1, 3, True)],
)
async def test_a_replay_has_the_frontiers_order(connection, seed, hosts, kinds, has_blocks):
    graph = random_graph(seed, 250)
    if kinds > MOST_GROUPS or has_blocks:
        graph[0] = list(range(1, 150))
    corpus = Corpus(
        "random",
        [node_url(node, hosts) for node in graph],
        list(graph.values()),
        [Kind.PAGE] * len(graph),
        [0],
        lambda node: random_page(node, graph[node], hosts, kinds),
    )
    limit = 1000 if has_blocks else 10**6  # See WAITING_BEFORE_BLOCKS in host_queues.lua.
    driver = await Driver.create(connection, 1, "content", hosts=hosts, max_waiting=limit)
    replay = ContentReplay(corpus, load_strategy("content", Options()))
    assert await crawl(driver, graph, kinds) == list(replay.order())
    [partition] = driver.frontier.partitions
    assert await partition.command("HEXISTS", "state", "blocks") == has_blocks


@pytest.mark.parametrize("seed", [5, 6])
async def test_leaving_out_links_to_done_pages_changes_no_order_and_loses_no_cash(connection, seed):
    graph = random_graph(seed, 150)
    whole = await Driver.create(connection, 1, "content", "whole")
    sifted = await Driver.create(connection, 1, "content", "sifted")
    assert await crawl(sifted, graph, 5, done_urls=DoneUrls()) == await crawl(whole, graph, 5)
    assert await total_cash(sifted.frontier) == pytest.approx(1)


async def test_every_url_is_fetched_once_however_many_groups_there_are(new_job):
    graph = random_graph(4, 500) | {0: list(range(1, 400))}
    driver = await new_job("content", hosts=2, max_pages=600)
    order = await crawl(driver, graph, 1000, 16, random.Random(4))
    assert sorted(order) == sorted(distances(graph))
    await driver.frontier.refresh_status()
    counts = driver.frontier.counts
    assert (counts.waiting, counts.appraised) == (0, len(order))
    assert counts.fertile_hosts == counts.dry_hosts == 0


async def test_a_host_keeps_a_bounded_number_of_groups(connection):
    driver = await Driver.create(connection, 1, "content")
    await driver.seed(0)
    [seed] = await driver.claim()
    groups = {n: LinkGroup(f"/kind{n}", "a", 1.0) for n in range(300)}
    await driver.frontier.commit([driver.done(seed, range(1, 301), link_groups=groups)])
    keys = [node_url(node).key for node in range(1, 301)]
    found = await views.look_up(driver.frontier, keys, seed.host)
    assert len({view.group.shape for view in found.values()}) == MOST_GROUPS


async def test_a_full_frontier_sheds_the_least_promising_group(connection):
    driver = await Driver.create(connection, 1, "content", max_waiting=10)
    await driver.seed(0)
    [seed] = await driver.claim()
    odd, even = LinkGroup("/N", "p a", 1.0), LinkGroup("/N", "footer a", 0.3)
    groups = dict(enumerate([odd, even] * 10))
    await driver.frontier.commit([driver.done(seed, range(1, 21), link_groups=groups)])
    assert sorted(await driver.crawl(dict.fromkeys(range(21), ()))) == list(range(1, 21, 2))
    assert await driver.frontier.tally("drops") == {"frontier full": 10}


async def test_a_group_gains_when_what_it_led_to_proves_better_than_promised(connection):
    driver = await Driver.create(connection, 1, "content")
    await driver.seed(0)

    async def fetch(targets=(), group=None, **details):
        [lease] = await driver.claim()
        groups = dict.fromkeys(range(len(targets)), group)
        await driver.frontier.commit([driver.done(lease, targets, link_groups=groups, **details)])
        [view] = (await views.look_up(driver.frontier, [node_url(2).key], lease.host)).values()
        return node_of(lease), view.group.value

    await fetch([1, 2], LinkGroup("/folder/*", "a.folder", 1.0))
    _, before = await fetch([3, 4, 5], LinkGroup("/file/*", "a.file", 1.0))
    node, after = await fetch(sample=PageSample([7], [2000], 1.0, True))
    assert node == 3 and after > before


@pytest.mark.parametrize("max_pages, at_once", [(50, 4), (5000, 16)])
async def test_a_tight_budget_is_not_staked_on_many_guesses_at_once(connection, max_pages, at_once):
    driver = await Driver.create(connection, 1, "content", max_pages=max_pages)
    await driver.seed(0)
    [seed] = await driver.claim()
    groups = {n: LinkGroup(f"/kind{n}", "footer a", 0.5) for n in range(30)}
    await driver.frontier.commit([driver.done(seed, range(1, 31), link_groups=groups)])
    assert len(await driver.claim(16)) == at_once
