"""Why a download failed, in a few words that can be counted."""

import gzip
import zlib
from typing import NamedTuple

from scrapy import exceptions
from twisted.internet.error import ConnectError, ConnectionClosed

from crawler.web.addresses import AddressRefused

IGNORED = "ignored by a middleware"


class TlsError(Exception):
    pass


class Cause(NamedTuple):
    reason: str
    is_silence: bool
    """Whether it counts against the host's health."""
    could_be_ours: bool
    """Whether a fault in our own network would look the same."""


_BAD_CODING = (gzip.BadGzipFile, zlib.error, EOFError)
_NO_ANSWER: list[tuple[type[BaseException] | tuple[type[BaseException], ...], str]] = [
    (exceptions.CannotResolveHostError, "DNS lookup failed"),
    (exceptions.DownloadConnectionRefusedError, "connection refused"),
    ((exceptions.DownloadTimeoutError, TimeoutError), "timeout"),
    (exceptions.ResponseDataLossError, "connection lost"),
    (
        (exceptions.DownloadFailedError, ConnectError, ConnectionClosed, OSError),
        "connection failed",
    ),
]


def cause_of(error: BaseException) -> Cause:
    message = str(error)
    if isinstance(error, AddressRefused):
        return Cause(message, False, False)
    if isinstance(error, TlsError):
        return Cause(f"TLS: {message}", True, False)
    if isinstance(error, exceptions.DownloadFailedError) and "OpenSSL" in message:
        return Cause("TLS: handshake failed", True, False)
    if isinstance(error, exceptions.DownloadCancelledError) or "DOWNLOAD_MAXSIZE" in message:
        return Cause("too large", False, False)
    if isinstance(error, _BAD_CODING):
        return Cause("cannot be decompressed", False, False)
    for kinds, reason in _NO_ANSWER:
        if isinstance(error, kinds):
            return Cause(reason, True, True)
    if isinstance(error, exceptions.IgnoreRequest):
        is_loop = "max redirections" in message
        return Cause("too many redirects" if is_loop else IGNORED, False, False)
    return Cause(f"download raised {type(error).__name__}", False, False)
