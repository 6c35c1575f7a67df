"""For tests that call `crawler.crawl`."""

import asyncio
import contextlib
import os

import psutil
from scrapy.exceptions import DropItem

from crawler.pipelines import Batch


def processes_in(folder):
    """The command lines of the workers, readers and private servers that work there."""
    found = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            line = " ".join(process.cmdline())
            is_ours = "crawler." in line or "/tmp/crawlrank-" in line
            if is_ours and process.pid != os.getpid() and process.cwd().startswith(str(folder)):
                found.append(line)
    return found


class SlowBatches:
    def __init__(self, crawler):
        self.batch = Batch(crawler, self.write, seconds=600)

    @classmethod
    def from_crawler(cls, crawler):
        return cls(crawler)

    async def write(self, rows):
        await asyncio.sleep(0.1)

    async def process_item(self, item):
        await self.batch.add(item)
        return item


class Censor:
    def process_item(self, item):
        if item["title"] == "/1":
            raise DropItem("Not this one.")
        return item | {"title": item["title"].upper(), "seen": True}
