"""The address guard, with a stub resolver and a mock connector: nothing here opens a connection."""

import socket

import aiohappyeyeballs
import pytest
from scrapy import Request, exceptions
from scrapy.crawler import Crawler
from scrapy.spiders import Spider

from crawler.fetch.dns import CachingResolver
from crawler.fetch.handler import HttpHandler
from crawler.jobs.scope import CrawlScope
from crawler.jobs.seeding import Seeder
from crawler.scheduling.resolver import Resolver
from crawler.web.addresses import AddressGuard, AddressRefused, Network
from crawler.web.urls import parse_url

PUBLIC, PRIVATE = "93.184.216.34", "10.0.0.1"


class StubResolver(Resolver):
    """Gives each name's answers in turn, and then keeps to the last."""

    def __init__(self, answers):
        super().__init__()
        self.answers = answers

    async def addresses(self, host):
        if host not in self.answers:
            return await super().addresses(host)
        turns = self.answers[host]
        return turns.pop(0) if len(turns) > 1 else turns[0]

    async def look_up(self, host):
        raise socket.gaierror(socket.EAI_NONAME, host)


@pytest.fixture
async def fetch(monkeypatch):
    """Fetches as a crawl of the public web would. Returns the error, and where it would connect."""

    async def fetch(url, answers=None, **meta):
        resolver, dialled = StubResolver(answers or {}), []
        resolver.guard = AddressGuard()
        resolver.guard.seed_networks = {Network.PUBLIC}

        async def connect(addr_infos, socket_factory=None, **_):
            for target in addr_infos:
                try:
                    if socket_factory:
                        socket_factory(target).close()
                except OSError:
                    continue
                dialled.append(target[4][0])
            raise ConnectionRefusedError

        monkeypatch.setattr(aiohappyeyeballs, "start_connection", connect)
        monkeypatch.setattr(CachingResolver, "of", lambda _: resolver)
        handler = HttpHandler(Crawler(Spider))
        with pytest.raises((AddressRefused, exceptions.DownloadConnectionRefusedError)) as caught:
            await handler.download_request(Request(parse_url(url).href, meta=meta))
        await handler.close()
        return caught.type, set(dialled)

    return fetch


async def test_a_public_address_is_dialled(fetch):
    assert (await fetch("http://name.test/", {"name.test": [[PUBLIC]]}))[1] == {PUBLIC}


@pytest.mark.parametrize(
    "host",
    [
        "127.0.0.1",
        "2130706433",
        "0x7f.1",
        "[::1]",
        "[::ffff:a00:1]",
        "169.254.1.1",
        "0",
        "name.test",
    ],
)
async def test_inner_addresses_are_refused_however_they_are_written(fetch, host):
    assert await fetch(f"http://{host}/", {"name.test": [[PRIVATE]]}) == (AddressRefused, set())


async def test_of_mixed_answers_only_the_public_one_is_dialled(fetch):
    assert (await fetch("http://name.test/", {"name.test": [[PRIVATE, PUBLIC]]}))[1] == {PUBLIC}


async def test_an_answer_that_changes_just_before_the_connection_is_caught(fetch):
    assert (await fetch("http://name.test/", {"name.test": [[PUBLIC], [PRIVATE]]}))[1] == set()


async def test_a_proxy_may_be_private_but_what_it_is_asked_for_may_not(fetch):
    proxy = f"http://{PRIVATE}:3128"
    assert (await fetch(f"http://{PUBLIC}/", proxy=proxy))[1] == {PRIVATE}
    assert await fetch("http://10.0.0.2/", proxy=proxy) == (AddressRefused, set())


@pytest.mark.parametrize(
    ("batches", "admits_private"),
    [
        (["wiki.corp 10.0.0.9"], True),
        (["wiki.corp gone.corp"], True),
        (["wiki.corp example.org"], False),
        (["wiki.corp gone.example.com"], False),
        (["wiki.corp 127.0.0.1"], False),
        (["wiki.corp", "example.org"], False),
        ([" ".join(["wiki.corp 10.0.0.9"] * 50) + " example.org"], False),
    ],
    ids=lambda value: str(value)[:40],
)
async def test_all_workers_admit_a_network_only_if_all_seeds_are_on_it(
    new_job, batches, admits_private
):
    driver = await new_job()
    resolver = StubResolver({"wiki.corp": [[PRIVATE]], "example.org": [[PUBLIC]]})
    seeder = Seeder(driver.frontier, CrawlScope(driver.frontier), resolver, 1)
    for hosts in batches:
        await seeder.load([parse_url(f"http://{host}/") for host in hosts.split()])
    others = CrawlScope(await driver.another_worker())
    await others.catch_up()
    assert others.guard.admits("10.9.9.9") is admits_private
