"""Kinds of server, as how long their answers take. The clock is simulated; the frontier is real."""

import random

from crawler.frontier.messages import FetchStatus


class Server:
    """Each request needs `work(number, rng)` seconds. With `workers`, only so many get on at once:
    the first to come, or with `shares` all of them, each more slowly.
    """

    def __init__(self, work, workers=1000, shares=False, seed=0):
        self.work, self.workers, self.shares = work, workers, shares
        self.now, self.loads, self.latencies = 0.0, [], []
        self._rng, self._requests = random.Random(seed), {}

    async def serve(self, driver, answers):
        """Keeps as many requests under way as the frontier allows."""
        for _ in range(answers):
            for lease in await driver.claim(100):
                number = len(self.loads) + len(self._requests)
                self._requests[lease] = [self.work(number, self._rng), self.now]
            if not self._requests:
                return
            self.loads.append(len(self._requests))
            lease, latency = self._next_answer()
            self.latencies.append(latency)
            status = FetchStatus(200, latency)
            await driver.frontier.commit([driver.done(lease, fetch_status=status, seen_ago=0)])

    def _next_answer(self):
        served = list(self._requests)[: None if self.shares else self.workers]
        first = min(served, key=lambda lease: self._requests[lease][0])
        work = self._requests[first][0]
        for lease in served:
            self._requests[lease][0] -= work
        self.now += work * max(len(served) / self.workers, 1)
        return first, self.now - self._requests.pop(first)[1]


def steady(seconds, noise=0.0):
    return lambda number, rng: seconds * rng.lognormvariate(0, noise)


def sections(*latencies, length, noise=0.0):
    """They take turns, each for `length` requests."""

    def work(number, rng):
        return latencies[number // length % len(latencies)] * rng.lognormvariate(0, noise)

    return work
