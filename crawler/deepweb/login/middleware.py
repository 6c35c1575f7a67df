"""Lets a login see each exchange before anything else does, the archive above all."""

from typing import Protocol, Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from crawler.config.plan import argument_name
from crawler.deepweb.request_meta import UNSIGNED


class Signer(Protocol):
    async def sign(self, request: Request) -> None: ...

    async def check(self, request: Request, response: Response) -> Response: ...


class LoginMiddleware:
    def __init__(self) -> None:
        self.login: Signer | None = None
        """Given once the worker has joined its job."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if "login" not in map(argument_name, getattr(crawler.spider, "arguments", ())):
            raise NotConfigured
        return cls()

    async def process_request(self, request: Request) -> None:
        if self.login and UNSIGNED not in request.meta:
            await self.login.sign(request)

    async def process_response(self, request: Request, response: Response) -> Response:
        return await self.login.check(request, response) if self.login else response
