import asyncio
import random

import pytest

from crawler.fetch import body_memory
from crawler.fetch.body_memory import BodyMemory


@pytest.fixture(autouse=True)
def little_memory(monkeypatch):
    for name, value in {"MOST_BYTES": 1000, "SMALL_BYTES": 10, "OLDEST": 1}.items():
        monkeypatch.setattr(body_memory, name, value)


async def test_all_downloads_end_and_their_sum_stays_bounded():
    memory, rng, held, peaks = BodyMemory(), random.Random(0), {}, []

    async def download(chunks):
        async with asyncio.timeout(60) as deadline:
            with memory.lent_to(deadline):
                for number in range(chunks):
                    held[deadline] = 10 * (number + 1)
                    peaks.append(sum(held.values()))
                    await memory.take(deadline, 10)
                    await asyncio.sleep(0)
                del held[deadline]

    sizes = [rng.randint(1, 200) for _ in range(50)]
    await asyncio.gather(*map(download, sizes))
    assert len(peaks) == sum(sizes) and max(peaks) <= 1000 + 2000 + 50 * 20


async def test_waiting_for_memory_is_no_timeout():
    memory = BodyMemory()

    async def download(seconds, lasts):
        async with asyncio.timeout(seconds) as deadline:
            with memory.lent_to(deadline):
                await memory.take(deadline, 2000)
                if lasts:
                    await asyncio.sleep(lasts)
            return deadline.when()

    started = asyncio.get_running_loop().time()
    never, later = await asyncio.gather(download(None, 0.2), download(0.1, 0))
    assert never is None and later > started + 0.2
