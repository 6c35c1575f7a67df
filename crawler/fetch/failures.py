"""Why a download failed, in a few words that can be counted."""

import gzip
import re
import traceback
import zlib
from typing import NamedTuple

from scrapy import Request, exceptions
from scrapy.http import TextResponse
from scrapy.spidermiddlewares.httperror import HttpError
from twisted.internet.error import ConnectError, ConnectionClosed

from crawler.web.addresses import AddressRefused
from crawler.web.content_coding import BadCoding, CutShort, TooLarge

IGNORED = "ignored by a middleware"
TOO_LARGE = "too large"


class TlsError(Exception):
    pass


class PartialContent(exceptions.ResponseDataLossError):
    """A 206 for a request that named no range."""


class Cause(NamedTuple):
    reason: str
    is_silence: bool = False
    """Whether it counts against the host's health."""
    could_be_ours: bool = False
    """Whether a fault in our own network would look the same."""


_BAD_CODING = (BadCoding, gzip.BadGzipFile, zlib.error, EOFError)
_NO_ANSWER: list[tuple[type[Exception] | tuple[type[Exception], ...], str]] = [
    (exceptions.CannotResolveHostError, "DNS lookup failed"),
    (exceptions.DownloadConnectionRefusedError, "connection refused"),
    ((exceptions.DownloadTimeoutError, TimeoutError), "timeout"),
    (exceptions.ResponseDataLossError, "connection lost"),
    (
        (exceptions.DownloadFailedError, ConnectError, ConnectionClosed, OSError),
        "connection failed",
    ),
]
_ERROR_OF = {
    reason: kinds[0] if isinstance(kinds, tuple) else kinds for kinds, reason in _NO_ANSWER
}
_STATUS_IN = re.compile(r"(?:host keeps answering|robots\.txt:) HTTP ([45]\d\d)").match
_MIDDLEWARE_METHODS = ("process_request", "process_response", "process_exception")


def cause_of(error: BaseException) -> Cause:
    return own_cause_of(error, is_of_download=True) or Cause(middleware_fault(error))


def own_cause_of(error: BaseException, is_of_download: bool) -> Cause | None:
    """None unless a request or its answer is to blame. A middleware's OSError is no silence."""
    message = str(error)
    if isinstance(error, TooLarge | exceptions.DownloadCancelledError):
        return Cause(TOO_LARGE)
    if isinstance(error, exceptions.IgnoreRequest):
        if "DOWNLOAD_MAXSIZE" in message:
            return Cause(TOO_LARGE)
        return Cause("too many redirects" if "max redirections" in message else IGNORED)
    if isinstance(error, CutShort):
        return Cause("compressed body cut short")
    if isinstance(error, PartialContent):
        return Cause("partial content (HTTP 206)")
    # Scrapy's own error for it came with 2.20.
    if isinstance(error, _BAD_CODING) or type(error).__name__ == "DecompressionError":
        return Cause("cannot be decompressed")
    if not is_of_download:
        return None
    if isinstance(error, AddressRefused):
        return Cause(message)
    if isinstance(error, TlsError):
        return Cause(f"TLS: {message}", is_silence=True)
    if isinstance(error, exceptions.DownloadFailedError) and "OpenSSL" in message:
        return Cause("TLS: handshake failed", is_silence=True)
    for kinds, reason in _NO_ANSWER:
        if isinstance(error, kinds):
            return Cause(reason, is_silence=True, could_be_ours=True)
    return None


def error_for_unsent(request: Request, reason: str) -> Exception:
    """For the errback: what Scrapy would have met, where a host has been given up for `reason`."""
    message = f"Not sent, since its host has been given up: {reason}."
    if kind := _ERROR_OF.get(reason):
        return kind(message)
    if reason.startswith("TLS: "):
        return exceptions.DownloadFailedError(message)
    if status := _STATUS_IN(reason):
        return HttpError(TextResponse(request.url, status=int(status[1]), request=request), message)
    return exceptions.IgnoreRequest(reason)


def middleware_fault(error: BaseException) -> str:
    """Names the middleware in the error's traceback, if there is one."""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        if frame.f_code.co_name in _MIDDLEWARE_METHODS and "self" in frame.f_locals:
            culprit = type(frame.f_locals["self"]).__name__
            return f"middleware {culprit} raised {type(error).__name__}"
    return f"download raised {type(error).__name__}"
