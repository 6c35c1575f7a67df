"""Undoes a response's content coding with the decoder that the archive's readers use."""

from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.retry import get_retry_request
from scrapy.exceptions import NotConfigured
from scrapy.http import Response
from scrapy.responsetypes import responsetypes

from crawler.fetch.documents import header_values
from crawler.web.content_coding import ACCEPTED, BadCoding, CutShort, TooLarge, decode_body


class CompressionMiddleware:
    """In the place of Scrapy's, for `generic`."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler, self._stats = crawler, crawler.stats
        self._retries = crawler.settings.getbool("RETRY_ENABLED")
        self._max_bytes = crawler.settings.getint("DOWNLOAD_MAXSIZE")

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not crawler.settings.getbool("COMPRESSION_ENABLED"):
            raise NotConfigured
        return cls(crawler)

    def process_request(self, request: Request) -> None:
        request.headers.setdefault("Accept-Encoding", ACCEPTED)

    def process_response(self, request: Request, response: Response) -> Response | Request:
        try:
            return self.decoded(request, response)
        except CutShort as cut:
            # Scrapy retries only what the download itself raises.
            may_retry = self._retries and not request.meta.get("dont_retry")
            assert self._crawler.spider
            if may_retry and (
                retry := get_retry_request(request, spider=self._crawler.spider, reason=cut)
            ):
                return retry
            raise

    def decoded(self, request: Request, response: Response) -> Response:
        """Raises BadCoding and TooLarge."""
        if b"Content-Encoding" not in response.headers or request.method == "HEAD":
            return response
        max_bytes = request.meta.get("download_maxsize", self._max_bytes) or None
        codings = header_values(response.headers, "Content-Encoding")
        try:
            body = decode_body(response.body, codings, max_bytes, whole=True)
        except (BadCoding, TooLarge) as error:
            if isinstance(error, CutShort) and self._may_keep(error.start, request):
                body = error.start
            elif response.status >= 300:
                body = b""  # The status says all that matters.
            else:
                raise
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

    def _may_keep(self, start: bytes, request: Request) -> bool:
        """Some servers never finish the stream, though they have sent all of the page."""
        is_strict = self._crawler.settings.getbool("DOWNLOAD_FAIL_ON_DATALOSS")
        has_its_end = start[-1000:].rstrip().lower().endswith(b"</html>")
        return has_its_end or not request.meta.get("download_fail_on_dataloss", is_strict)
