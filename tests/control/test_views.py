import random

import pytest

from crawler.frontier import views
from tests.support.driver import node_url


@pytest.mark.parametrize("seed", range(3))
async def test_the_top_is_the_best_of_all_hosts_resting_or_not(new_job, seed):
    driver, rng = await new_job("opic", hosts=7, delay=60), random.Random(seed)
    scores = {node_url(node, 7): rng.random() for node in range(60)}
    for url, score in scores.items():
        await driver.frontier.seed([url], score)
    leases = await driver.claim(4)
    await driver.frontier.commit([driver.done(lease, seen_ago=0) for lease in leases[:2]])
    waiting = scores.keys() - {lease.url for lease in leases}
    best = sorted(waiting, key=scores.get, reverse=True)[:15]
    top = await views.best_waiting(driver.frontier, 15)
    assert [(each.url, each.score) for each in top] == [(url.href, scores[url]) for url in best]
    hosts = await views.top_hosts(driver.frontier, 10)
    assert sum(host.waiting for host in hosts) == len(waiting)
    assert sorted(host.activity for host in hosts) == [
        *["delay"] * 2,
        *["fetching"] * 2,
        *["ready"] * 3,
    ]
