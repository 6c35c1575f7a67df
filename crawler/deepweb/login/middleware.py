"""Lets a login see each exchange before anything else does, the archive above all."""

from typing import Protocol, Self
from weakref import WeakKeyDictionary

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from crawler.config.arguments import argument_name
from crawler.deepweb.request_meta import IS_HELD, UNSIGNED

_SECRET = ("Authorization", "Cookie")


class Signer(Protocol):
    async def sign(self, request: Request) -> None: ...

    async def check(self, request: Request, response: Response) -> Response: ...


class LoginMiddleware:
    def __init__(self) -> None:
        self.login: Signer | None = None
        """Given once the worker has joined its job."""
        self._own_headers: WeakKeyDictionary[Request, dict[str, list[bytes]]] = WeakKeyDictionary()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if "login" not in map(argument_name, getattr(crawler.spider, "arguments", ())):
            raise NotConfigured
        return cls()

    async def process_request(self, request: Request) -> None:
        if self.login and UNSIGNED not in request.meta:
            self._own_headers[request] = {name: request.headers.getlist(name) for name in _SECRET}
            await self.login.sign(request)

    async def process_response(self, request: Request, response: Response) -> Response:
        try:
            return await self.login.check(request, response) if self.login else response
        finally:
            self._unsign(request)

    def process_exception(self, request: Request, exception: Exception) -> None:
        self._unsign(request)

    def _unsign(self, request: Request) -> None:
        """A retry, or a request that the spider makes from this one, is stored in Redis."""
        request.meta.pop(IS_HELD, None)
        for name, values in self._own_headers.pop(request, {}).items():
            request.headers.pop(name, None)
            if values:
                request.headers[name] = values
