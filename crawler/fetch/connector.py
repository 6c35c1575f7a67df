"""aiohttp's connections, with a protocol of our own. No other module touches its private names.

aiohttp has no public way to choose the protocol, so this subclasses its `ResponseHandler` and gives
that to the connector as `_factory`.
"""

import asyncio
import time
from functools import partial
from typing import Any

import aiohttp
from aiohttp.client_proto import ResponseHandler

from crawler.errors import CrawlError
from crawler.fetch.sloppy_http import HeadMender
from crawler.processes import most_requests

MOST_KEPT_ALIVE = 2500


async def check_aiohttp() -> None:
    """Raises unless this aiohttp can be given our protocol."""
    async with aiohttp.TCPConnector(resolver=aiohttp.ThreadedResolver()) as usual:
        is_known = getattr(getattr(usual, "_factory", None), "func", None) is ResponseHandler
    if not is_known or not hasattr(ResponseHandler, "set_response_params"):
        raise CrawlError(
            f"Crawlrank does not work with aiohttp {aiohttp.__version__}: its connector takes no "
            "other protocol. Install a version that `pip check` accepts."
        )


class TolerantConnector(aiohttp.TCPConnector):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._factory: Any = partial(TolerantProtocol, loop=asyncio.get_running_loop())


class TolerantProtocol(ResponseHandler):
    """Mends heads; and stays open for another request only while there are not too many."""

    _open = 0
    _mender: HeadMender | None = None
    _is_reused = False
    _heard_at: float | None = None
    """When a byte of the current response last came."""
    was_cut = False
    """Whether a reset has ended a body whose end only the closing could show."""

    @property
    def was_stale(self) -> bool:
        return self._is_reused and self._heard_at is None

    def is_connected(self) -> bool:
        """Asked before it is used again, which must not be just when the server closes it."""
        limit = self._mender.keep_alive_seconds if self._mender else None
        if limit is not None and self._heard_at:
            margin = min(limit / 2, 1)
            if time.monotonic() - self._heard_at >= limit - margin:
                return False
        return super().is_connected()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        TolerantProtocol._open += 1
        super().connection_made(transport)
        if TolerantProtocol._open > min(MOST_KEPT_ALIVE, most_requests()):
            self.force_close()

    def connection_lost(self, exc: BaseException | None) -> None:
        TolerantProtocol._open -= 1
        self.was_cut = bool(exc and self._mender and self._mender.ends_by_closing)
        super().connection_lost(exc)

    def set_response_params(self, **options: Any) -> None:
        self._is_reused = self._mender is not None
        self._mender, self._heard_at = HeadMender(), None
        super().set_response_params(**options)

    def data_received(self, data: bytes) -> None:
        if not self._mender or not data:
            super().data_received(data)
            return
        self._heard_at = time.monotonic()
        pieces = self._mender.feed(data)
        if self._mender.has_surplus:
            self.force_close()
        for piece in pieces:
            super().data_received(piece)
