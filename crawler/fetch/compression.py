"""Undoes a response's content coding with the decoder that the archive's readers use."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy.responsetypes import responsetypes

from crawler.fetch.documents import header_values
from crawler.web.content_coding import ACCEPTED, BadCoding, TooLarge, decode_body


class CompressionMiddleware:
    """In the place of Scrapy's, for `generic`."""

    def __init__(self, crawler: Crawler) -> None:
        self._stats = crawler.stats
        self._max_bytes = crawler.settings.getint("DOWNLOAD_MAXSIZE")

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not crawler.settings.getbool("COMPRESSION_ENABLED"):
            raise NotConfigured
        return cls(crawler)

    def process_request(self, request: Request) -> None:
        request.headers.setdefault("Accept-Encoding", ACCEPTED)

    def process_response(self, request: Request, response: Response) -> Response:
        if b"Content-Encoding" not in response.headers or request.method == "HEAD":
            return response
        max_bytes = request.meta.get("download_maxsize", self._max_bytes) or None
        try:
            body = decode_body(
                response.body, header_values(response.headers, "Content-Encoding"), max_bytes
            )
        except (BadCoding, TooLarge):
            if response.status < 300:
                raise
            body = b""  # The status says all that matters.
        self._stats.inc_value("httpcompression/response_bytes", len(body))
        self._stats.inc_value("httpcompression/response_count")
        headers = response.headers.copy()
        del headers["Content-Encoding"]
        kind = responsetypes.from_args(headers, response.url, body=body)
        return kind(
            response.url,
            status=response.status,
            headers=headers,
            body=body,
            flags=response.flags,
            request=response.request,
            certificate=response.certificate,
            ip_address=response.ip_address,
            protocol=response.protocol,
        )
