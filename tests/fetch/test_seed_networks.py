"""Which networks the seeds are on, when a name is slow to resolve."""

import asyncio

import pytest

from crawler.jobs import seed_networks
from crawler.jobs.seed_networks import NetworkSurvey
from crawler.web.addresses import Network


class StubResolver:
    """`slow` names get no answer before `release` is set."""

    def __init__(self, quick, slow):
        self.quick, self.slow, self.release = quick, slow, asyncio.Event()

    async def addresses(self, host):
        if host in self.slow:
            await self.release.wait()
        return [(self.quick | self.slow)[host]]


@pytest.fixture(autouse=True)
def little_patience(monkeypatch):
    monkeypatch.setattr(seed_networks, "PATIENCE_SECONDS", 0.01)


async def test_a_slow_name_is_left_for_later_and_still_counts_then():
    resolver = StubResolver({"crm.corp.test": "10.0.0.1"}, {"old.corp.test": "8.8.8.8"})
    survey = NetworkSurvey(resolver)
    await asyncio.wait_for(survey.run(["old.corp.test", "crm.corp.test"]), 30)
    assert (survey.found, survey.unanswered) == ({Network.PRIVATE}, {"old.corp.test"})
    resolver.release.set()
    await survey.look_up("old.corp.test")
    assert (survey.found, survey.unanswered) == ({Network.PRIVATE, Network.PUBLIC}, set())


async def test_nothing_is_left_for_later_once_a_seed_is_public():
    survey = NetworkSurvey(StubResolver({"a.org": "8.8.8.8"}, {"b.org": "10.0.0.1"}))
    await asyncio.wait_for(survey.run(["b.org", "a.org"]), 30)
    assert (survey.found, survey.unanswered) == ({Network.PUBLIC}, set())


async def test_an_inner_address_does_not_go_ahead_of_slow_public_names():
    resolver = StubResolver({"10.0.0.1": "10.0.0.1"}, {"tea.org": "8.8.8.8"})
    survey = NetworkSurvey(resolver)
    running = asyncio.create_task(survey.run(["10.0.0.1", "tea.org"]))
    assert not (await asyncio.wait([running], timeout=0.1))[0]
    resolver.release.set()
    await running
    assert Network.PUBLIC in survey.found
