import asyncio
import random

import pytest

from crawler.frontier import claiming
from crawler.frontier.affinity import owner_of
from crawler.frontier.messages import Ending
from crawler.web.urls import parse_url
from tests.support.driver import node_of


@pytest.mark.parametrize("size", [2, 5, 10])
def test_one_of_n_workers_moves_about_one_nth_and_only_its_own(size):
    rng, moved = random.Random(size), []
    for _ in range(50):
        newcomer, *others = (rng.randbytes(4).hex() for _ in range(size))
        pairs = [(owner_of(n, others), owner_of(n, [*others, newcomer])) for n in range(64)]
        assert {after for before, after in pairs if after != before} <= {newcomer}
        moved += (after != before for before, after in pairs)
    assert sum(moved) / len(moved) == pytest.approx(1 / size, rel=0.15)


async def test_hosts_stay_with_their_worker_until_it_has_no_room(new_job, monkeypatch):
    monkeypatch.setattr(claiming, "UNTENDED_SECONDS", 60)
    driver = await new_job(hosts=12, affinity=True)
    workers = {name: await driver.another_worker() for name in ("ann", "bob")}
    for name, worker in workers.items():
        worker.worker = name
        worker.claimer.divide_among(dict.fromkeys(workers, ""))
        await worker.claim(1)
    await driver.seed(*range(48))
    for name, worker in workers.items():
        leases = await driver.claim(100, worker)
        assert all(owner_of(worker.partition_of(e.key).number, workers) == name for e in leases)
        await worker.commit([driver.done(lease) for lease in leases])
    assert await worker.ending() is Ending.COMPLETE

    monkeypatch.setattr(claiming, "UNTENDED_SECONDS", 0.05)
    await driver.seed(*range(48, 96))
    await asyncio.sleep(0.06)
    idle = workers[owner_of(0, workers)]
    assert sorted(map(node_of, await driver.claim(100, idle))) == list(range(48, 96))


async def test_pinned_hosts_wait_for_their_label(new_job):
    driver = await new_job(pins=(("*.de", "eu"), ("shop-*.test", "eu"), ("example.cn", "asia")))
    hosts = ["a.de", "shop-1.test", "www.example.cn", "myexample.cn", "a.dev", "shops.test"]
    await driver.frontier.seed([parse_url(f"http://{host}/0") for host in hosts], 0)
    for label, own in (("", hosts[3:]), ("eu", hosts[:2]), ("asia", hosts[2:3])):
        worker = await driver.another_worker()
        worker.claimer.label = label
        assert not await worker.ending()
        leases = await driver.claim(10, worker)
        assert {lease.host for lease in leases} == set(own) and worker.claimer.wake_in > 0
        await worker.commit([driver.done(lease) for lease in leases])
    assert await worker.ending() is Ending.COMPLETE
