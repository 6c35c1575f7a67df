"""Slots that are freed while a claim is under way are filled by a second one."""

import asyncio
from types import SimpleNamespace
from unittest.mock import AsyncMock, Mock

import pytest

from crawler.frontier.messages import FetchStatus, Outcome, Result
from crawler.frontier.scripts import ClaimScript
from crawler.pipelines import Batches
from crawler.worker.worker import FREE_SLOTS_WORTH_A_ROUND as CAP
from crawler.worker.worker import Worker
from tests.support.driver import Driver


class Scene:
    """A worker whose pages go on when they are told to, with a first claim on its way."""

    @classmethod
    async def create(cls, connection, capacity, concurrency):
        self = cls()
        self.driver = driver = await Driver.create(connection, 1, concurrency=concurrency)
        await driver.seed(*range(10 * CAP))
        await driver.frontier.commit([driver.done(*await driver.claim())])
        context = Mock(frontier=driver.frontier, scope=AsyncMock())
        context.output = SimpleNamespace(batches=Batches(), tasks_with_items=())
        processor = SimpleNamespace(context=context, capacity=capacity, process=self._process)
        self.worker = Worker(processor, Mock(is_asked_for=lambda _: False), Mock(has_begun=False))
        self.pages, self.claims = {}, []
        await self.worker.claim()
        await asyncio.sleep(0)
        self._evaluate, connection.evaluate = connection.evaluate, self._evaluate_twice
        self.has_run, self.may_answer = asyncio.Event(), asyncio.Event()
        return self

    async def _process(self, slot):
        self.pages[slot] = asyncio.get_running_loop().create_future()
        return await self.pages[slot]

    async def _evaluate_twice(self, script, *rest):
        """The first claim's reply is lost, and it is sent again after any other."""
        if not isinstance(script, ClaimScript):
            return await self._evaluate(script, *rest)
        self.claims.append(script)
        reply = await self._evaluate(script, *rest)
        if script is not self.claims[0]:
            self.may_answer.set()
            return reply
        self.has_run.set()
        await self.may_answer.wait()
        return await self._evaluate(script, *rest)

    async def end(self, slot, outcome=None):
        self.pages.pop(slot).set_result(outcome or self.driver.done(slot.lease))
        await self.worker.wait(claiming=False)

    async def answer_during_claim(self, slots, is_refilled):
        claiming = asyncio.create_task(self.worker.claim())
        await self.has_run.wait()
        for slot in slots:
            slot.free()
        if not is_refilled:
            self.may_answer.set()
        await claiming
        await asyncio.sleep(0)
        assert len(self.claims) == 1 + is_refilled
        await self.driver.frontier.refresh_status()
        assert self.driver.frontier.counts.processing == len(self.pages)

    async def close(self):
        self.worker.abandon()
        while not self.worker.is_idle:
            await self.worker.wait(claiming=False)
            await self.worker.commit()


@pytest.mark.parametrize(("capacity", "concurrency"), [(CAP + 2, 100), (100, CAP + 2)])
async def test_both_claims_keep_to_the_cap_and_can_be_repeated(connection, capacity, concurrency):
    scene = await Scene.create(connection, capacity, concurrency)
    *answered, _, finished = scene.pages
    finished.free()
    await scene.end(finished)
    await scene.answer_during_claim(answered, is_refilled=True)
    assert sum(not slot.is_free for slot in scene.pages) == CAP + 2
    assert len({slot.lease.key for slot in scene.pages}) == 2 * CAP + 2
    await scene.close()


async def test_no_claim_goes_ahead_of_a_refusal(connection):
    scene = await Scene.create(connection, 100, CAP + 1)
    *answered, refused = scene.pages
    lease = refused.lease
    await scene.end(
        refused, Outcome(lease.key, lease.token, Result.RETRY, fetch_status=FetchStatus(429))
    )
    await scene.answer_during_claim(answered, is_refilled=False)
    assert [*scene.pages] == answered
    await scene.close()
