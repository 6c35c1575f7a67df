"""The worker process of a crawl from Python. Its arguments are a socket and its caller's id.

All else comes over the socket, since a command line is there for anyone to read.
"""

import contextlib
import gc
import os
import socket
import sys
import threading
import time
from pathlib import Path

from crawler import collector
from crawler.api.messages import LEAVING_SECONDS, STOPPED, Inbox, Order

LOOK_SECONDS = 0.25


def main(descriptor: int, caller: int) -> int:
    line = socket.socket(fileno=descriptor)
    line.set_inheritable(False)
    threading.Thread(target=_end_with, args=[caller, line], daemon=True).start()
    sys.path.append(str(Path.cwd()))  # For a user's own strategy.
    inbox = Inbox(line)
    while not (order := inbox.take()):
        if inbox.has_ended:
            return STOPPED
        inbox.read()
    return _crawl(order, line)


def _crawl(order: Order, line: socket.socket) -> int:
    collector.note_starting()
    # Not before the order has been read, since the caller waits for that.
    from scrapy.crawler import AsyncCrawlerProcess
    from scrapy.settings import Settings

    from crawler.api.handover import SOCKET, Handover
    from crawler.commands.crawl import check_logging
    from crawler.console.display import WORKER_NUMBER
    from crawler.spiders.generic import GenericSpider

    settings = Settings()
    settings.setmodule("crawler.settings", "project")
    for given in order.settings:
        settings.update(given, "cmdline")
    # Among EXTENSIONS it would count as a user's, which costs `generic` some of its short cuts.
    settings["EXTENSIONS_BASE"][Handover] = 0
    # With this number it reports to its parent, but does not number its feeds.
    settings.update({WORKER_NUMBER: "0", SOCKET: line.fileno()}, "cmdline")
    check_logging(settings)
    process = AsyncCrawlerProcess(settings)
    crawler = process.create_crawler(GenericSpider)
    gc.freeze()
    crawling = process.crawl(crawler, **order.arguments)
    process.start()
    if crawling.done() and not crawling.cancelled() and (error := crawling.exception()):
        sys.exit(f"Error: {type(error).__name__}: {error}")
    if process.bootstrap_failed or crawler.stats.get_value("finish_reason_error"):
        return 1
    handover = crawler.get_extension(Handover)
    return 0 if handover and handover.has_finished else STOPPED


def _end_with(caller: int, line: socket.socket) -> None:
    """The socket alone would not tell of the caller's death while a fork of the caller lives."""
    while os.getppid() == caller:
        time.sleep(LOOK_SECONDS)
    with contextlib.suppress(OSError):
        line.shutdown(socket.SHUT_RDWR)
    time.sleep(LEAVING_SECONDS)
    os._exit(1)


if __name__ == "__main__":
    status = main(*map(int, sys.argv[1:]))
    gc.freeze()  # The caller waits, and a last collection would take longer than stopping did.
    sys.exit(status)
