"""The gaps between a fault run's requests at each server, and what lay behind the short ones."""

import itertools
import socket
import time
from collections import Counter, defaultdict
from typing import NamedTuple

from tests.support.sockets import next_arrival, stamp_arrivals

# How far back a fault may be the cause: a failover, and then a lease.
RECENT_SECONDS = 8
JUST_RESUMED_SECONDS = 0.25
STALL, PAUSE, OTHER = "a stall of the server", "a worker's pause", "something else"


class Listener(socket.socket):
    """Keeps, by a client's address, when the kernel got that client's latest bytes."""

    def __init__(self, address):
        super().__init__()
        self.arrivals = {}
        stamp_arrivals(self)
        self.bind(address)

    def accept(self):
        plain, client = super().accept()
        connection = _Connection(fileno=plain.detach())
        connection.arrivals, connection.client = self.arrivals, client
        return connection, client


class _Connection(socket.socket):
    def recv(self, size):
        self.arrivals[self.client] = next_arrival(self) or time.monotonic()
        return super().recv(size)


class Request(NamedTuple):
    arrived: float
    """At the server's machine."""
    read: float
    """By the server's program, which may have been kept from running."""
    worker: int
    url: str


class Fault(NamedTuple):
    at: float
    what: str
    worker: int | None


class Timeline:
    def __init__(self, delay):
        self._delay, self._began = delay, time.monotonic()
        self._requests, self._faults = defaultdict(list), []

    def note_request(self, host, arrived, worker, url):
        self._requests[host].append(Request(arrived, time.monotonic(), worker, url))

    def note_fault(self, what, worker=None):
        self._faults.append(Fault(time.monotonic(), what, worker))

    def report(self):
        """Prints each short gap. Returns whether all of them have a cause that is allowed."""
        by_host = map(sorted, self._requests.values())
        pairs = sorted(pair for requests in by_host for pair in itertools.pairwise(requests))
        causes = Counter()
        for first, second in pairs:
            if min(second.arrived - first.arrived, second.read - first.read) < self._delay:
                cause = self._cause_of(first, second)
                causes[cause] += 1
                self._explain(first, second, cause)
        counts = ", ".join(f"{causes[cause]} from {cause}" for cause in (STALL, PAUSE, OTHER))
        print(f"gaps under {self._delay} s, of {len(pairs):,}: {counts}")
        smallest = min(second.arrived - first.arrived for first, second in pairs)
        print(f"smallest gap between arrivals: {smallest:.4f} s")
        return not causes[OTHER]

    def _cause_of(self, first, second):
        if second.arrived - first.arrived >= self._delay:
            return STALL
        return PAUSE if any(map(self._follows_a_pause, (first, second))) else OTHER

    def _follows_a_pause(self, request):
        return any(
            (fault.what, fault.worker) == ("resumed", request.worker)
            and 0 <= request.arrived - fault.at < JUST_RESUMED_SECONDS
            for fault in self._faults
        )

    def _explain(self, first, second, cause):
        arrived, read = second.arrived - first.arrived, second.read - first.read
        print(f"Requests arrived {arrived:.3f} s apart and were read {read:.3f} s apart: {cause}")
        events = [
            (at, what if worker is None else f"worker {worker} is {what}")
            for at, what, worker in self._faults
            if first.arrived - RECENT_SECONDS < at < second.arrived
        ]
        for each in (first, second):
            late = each.read - each.arrived
            text = f"worker {each.worker} asks for {each.url}, which is read {late:.3f} s later"
            events.append((each.arrived, text))
        for at, text in sorted(events):
            print(f"  {at - self._began:8.3f}  {text}")
