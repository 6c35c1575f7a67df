"""Whose fault it is when a host does not answer."""

import socket
from functools import partial

import pytest
from msgspec.structs import replace

from crawler.fetch.network import NetworkWatch
from crawler.frontier.messages import FetchStatus
from crawler.frontier.probe_hosts import draw_probe_hosts
from crawler.scheduling.resolver import Resolver
from crawler.web.blocks import Block
from crawler.web.urls import parse_url
from tests.support.driver import Driver
from tests.support.sockets import unused_port


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setattr("crawler.fetch.proxies.getproxies", dict)


async def have_answered(driver, urls, status=200):
    await driver.frontier.seed([*map(parse_url, urls)], 0)
    leases = await driver.claim(len(urls))
    await driver.frontier.commit(
        [driver.done(each, fetch_status=FetchStatus(status)) for each in leases]
    )


async def resumed(connection, sites, first_leases):
    driver = await Driver.create(connection, 4)
    await have_answered(driver, [site.url for site in sites])
    watch = NetworkWatch(Resolver(), 3600)
    watch.draw_known_hosts = partial(draw_probe_hosts, driver.frontier)
    for site in sites[:first_leases]:
        watch.add_known_host(site.url)
    return watch


@pytest.mark.parametrize("first_leases", [1, 2])
async def test_a_resumed_worker_tells_dead_sites_from_an_outage(bench, connection, first_leases):
    *dead, live = sites = [bench.site({}) for _ in range(3)]
    watch = await resumed(connection, sites, first_leases)
    for site in dead:
        site.stop()
    assert not await watch.is_to_blame(dead[0].address) and not live.log


@pytest.mark.parametrize("first_leases", [1, 2])
async def test_in_an_outage_it_pauses_until_any_known_host_is_back(bench, connection, first_leases):
    sites = [bench.site({}) for _ in range(3)]
    watch = await resumed(connection, sites, first_leases)
    for site in sites:
        site.stop()
    assert await watch.is_to_blame(sites[0].address)
    await watch.check_recovery()
    assert watch.is_down
    sites[2].start()
    await watch.check_recovery()
    assert not watch.is_down


async def test_only_hosts_that_have_answered_and_may_be_asked_are_drawn(connection):
    driver = await Driver.create(connection, 4, pins=(("far.test", "far"),))
    frontier = driver.frontier
    frontier.claimer.label = "far"
    await have_answered(driver, ["http://silent.test/"], status=None)
    await have_answered(driver, ["https://a.test:8/", "http://far.test/", "http://blocked.test/"])
    frontier.job = replace(frontier.job, blocks=(Block("host", "blocked.test"),))
    assert sorted(await draw_probe_hosts(frontier)) == ["http://far.test", "https://a.test:8"]
    frontier.claimer.label = ""
    assert await draw_probe_hosts(frontier) == ["https://a.test:8"]


async def test_a_probe_leaves_from_the_bind_address():
    with socket.create_server(("127.0.0.1", 0)) as server:
        watch = NetworkWatch(Resolver(), 3600, ("127.0.0.77", unused_port()))
        watch.add_probe_host(f"http://127.0.0.1:{server.getsockname()[1]}/")
        assert not await watch.is_to_blame("gone.test")
        probe, (source, _) = server.accept()
        probe.close()
    assert source == "127.0.0.77"
