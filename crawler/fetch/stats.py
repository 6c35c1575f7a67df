"""Scrapy's `downloader/` stats, without writing each request out to learn its size."""

from scrapy import Request
from scrapy.downloadermiddlewares.stats import DownloaderStats, get_status_size
from scrapy.http import Headers, Response

from crawler.fetch.documents import header_pairs

_AROUND_TARGET = len(" ") + len(" HTTP/1.1\r\n") + len("Host: \r\n") + len("\r\n")
_AROUND_HEADER = len(": \r\n")


class QuickDownloaderStats(DownloaderStats):
    def process_request(self, request: Request) -> None:  # type: ignore[override]
        add, method = self.stats.inc_value, request.method
        head = len(method) + len(request.url.partition("://")[2]) + _AROUND_TARGET
        add("downloader/request_count")
        add(f"downloader/request_method_count/{method}")
        add("downloader/request_bytes", head + _size_of(request.headers) + len(request.body))

    def process_response(self, request: Request, response: Response) -> Response:  # type: ignore[override]
        add = self.stats.inc_value
        head = get_status_size(response.status) + _size_of(response.headers) + len("\r\n")
        add("downloader/response_count")
        add(f"downloader/response_status_count/{response.status}")
        add("downloader/response_bytes", head + len(response.body))
        return response


def _size_of(headers: Headers) -> int:
    return sum([len(name + value) + _AROUND_HEADER for name, value in header_pairs(headers)])
