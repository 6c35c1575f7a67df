"""Probe hosts: servers by which a worker can tell whether its own network is up."""

import math
import random

from crawler.frontier.frontier import Frontier
from crawler.frontier.partition import together
from crawler.redis_io.scripts import Script
from crawler.web.urls import parse_url

# In a broad crawl, most hosts have not been asked yet.
HOSTS_DRAWN = 256


class ProbeHostsScript(Script[list[str]], frozen=True):
    file = "frontier/lua/probe_hosts.lua"

    count: int
    """Of hosts to draw."""
    label: str


async def draw_probe_hosts(frontier: Frontier) -> list[str]:
    """Origins that have answered some worker and that this one may ask, in a random order."""
    count = math.ceil(HOSTS_DRAWN / len(frontier.partitions))
    script = ProbeHostsScript(count, frontier.claimer.label)
    draws = (each.run(script) for each in frontier.partitions)
    urls = [parse_url(origin) for origins in await together(draws) for origin in origins]
    random.shuffle(urls)
    blocks = frontier.job.blocks
    return [url.origin for url in urls if url and not any(each.covers(url) for each in blocks)]
