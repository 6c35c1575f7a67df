"""Servers by which a worker can tell whether its own network is up."""

import math
import random

from crawler.frontier.frontier import Frontier
from crawler.frontier.partition import together
from crawler.web.urls import parse_url

# In a broad crawl, most hosts have not been asked yet.
HOSTS_DRAWN = 256


async def draw_witnesses(frontier: Frontier) -> list[str]:
    """Origins that have answered some worker and that this one may ask, in a random order."""
    count, label = math.ceil(HOSTS_DRAWN / len(frontier.partitions)), frontier.claimer.label
    draws = (each.run("witnesses", count=count, label=label) for each in frontier.side_partitions())
    urls = [parse_url(origin) for origins in await together(draws) for origin in origins]
    random.shuffle(urls)
    blocks = frontier.job.blocks
    return [url.origin for url in urls if url and not any(each.covers(url) for each in blocks)]
