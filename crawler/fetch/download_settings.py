"""Scrapy's download settings under `generic`: each is honoured, or refused by name."""

import socket
import ssl
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from scrapy.settings import BaseSettings, default_settings

from crawler.config import values
from crawler.errors import CrawlError

T = TypeVar("T")

# A broad crawl comes back to a host after many seconds, and a new TLS connection costs as much as a
# page. Scrapy's four minutes would outlast some NAT gateways, which drop a connection in silence.
KEEP_ALIVE_SECONDS = 60.0
_TLS_VERSIONS = {
    "TLSv1.0": ssl.TLSVersion.TLSv1,
    "TLSv1.1": ssl.TLSVersion.TLSv1_1,
    "TLSv1.2": ssl.TLSVersion.TLSv1_2,
    "TLSv1.3": ssl.TLSVersion.TLSv1_3,
}
# OpenSSL's own list. Python's lacks RSA key exchange and the CBC suites with SHA-1.
_CIPHERS = "DEFAULT"
# Lets in servers from before RFC 5746, as browsers do. Python names it from 3.12 on.
_LEGACY_SERVER_CONNECT = 0x4
_TLS_ADVICE = "Use DOWNLOAD_TLS_MIN_VERSION, DOWNLOAD_TLS_MAX_VERSION and the cipher setting."
_REFUSED = {
    "DOWNLOADER": "Use a downloader middleware.",
    "DOWNLOADER_CLIENTCONTEXTFACTORY": _TLS_ADVICE,
    "DOWNLOADER_CLIENT_TLS_METHOD": _TLS_ADVICE,
    "DNS_RESOLVER": "Use HOST_RESOLVER.",
    "TWISTED_DNS_RESOLVER": "Use HOST_RESOLVER.",
    "CONCURRENT_REQUESTS_PER_IP": "Use CONCURRENT_REQUESTS_PER_SITE.",
    "COMPRESSION_MAX_ENCODINGS": "DOWNLOAD_MAXSIZE bounds each layer of a body.",
}


@dataclass(frozen=True)
class DownloadSettings:
    bind_address: tuple[str, int] | None
    tls: ssl.SSLContext
    """Still without the certificates to trust, which are slow to load."""
    logs_tls: bool
    max_bytes: int
    warn_bytes: int
    fails_on_data_loss: bool
    keep_alive_seconds: float
    max_connections: int
    dns_timeout: float
    dns_cache_size: int


def read_download_settings(settings: BaseSettings) -> DownloadSettings:
    """Raises CrawlError."""

    def read(name: str, parser: Callable[[str], T]) -> T:
        return values.parse(name, settings[name], parser)

    def read_if_set(name: str, parser: Callable[[str], T], usual: T) -> T:
        return (
            read(name, parser)
            if settings.getpriority(name) and settings[name] is not None
            else usual
        )

    _refuse_the_rest(settings)
    caches_dns = read("DNSCACHE_ENABLED", values.flag)
    return DownloadSettings(
        bind_address=bind_address_of(settings),
        tls=_tls_context(settings, read("DOWNLOAD_VERIFY_CERTIFICATES", values.flag)),
        logs_tls=read("DOWNLOADER_CLIENT_TLS_VERBOSE_LOGGING", values.flag),
        max_bytes=read("DOWNLOAD_MAXSIZE", values.whole(0)),
        warn_bytes=read("DOWNLOAD_WARNSIZE", values.whole(0)),
        fails_on_data_loss=read("DOWNLOAD_FAIL_ON_DATALOSS", values.flag),
        keep_alive_seconds=read_if_set(
            "CONNECTION_KEEPALIVE_TIMEOUT", values.duration(), KEEP_ALIVE_SECONDS
        ),
        max_connections=read_if_set("CONCURRENT_CONNECTIONS_PER_HANDLER", values.whole(0), 0),
        dns_timeout=read("DNS_TIMEOUT", values.duration(0.001)),
        dns_cache_size=read("DNSCACHE_SIZE", values.whole(0)) if caches_dns else 0,
    )


def bind_address_of(settings: BaseSettings) -> tuple[str, int] | None:
    return bind_address_in(settings["DOWNLOAD_BIND_ADDRESS"], "DOWNLOAD_BIND_ADDRESS")


def bind_address_in(value: Any, name: str) -> tuple[str, int] | None:
    """An address, or one with a port. Raises CrawlError unless this machine has it."""
    if not value:
        return None
    try:
        host, port = (value, 0) if isinstance(value, str) else value
        family, kind, _, _, address = socket.getaddrinfo(host, 0, type=socket.SOCK_STREAM)[0]
        with socket.socket(family, kind) as trial:
            trial.bind(address)
        return str(address[0]), int(port)
    except (OSError, TypeError, ValueError):
        raise CrawlError(f"{name}={value!r} is no address of this machine.") from None


def _tls_context(settings: BaseSettings, verifies: bool) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.set_alpn_protocols(["http/1.1"])
    context.options |= _LEGACY_SERVER_CONNECT
    if not verifies:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    if oldest := _tls_version(settings, "DOWNLOAD_TLS_MIN_VERSION"):
        context.minimum_version = oldest
    if newest := _tls_version(settings, "DOWNLOAD_TLS_MAX_VERSION"):
        context.maximum_version = newest
        if newest < context.minimum_version:
            raise CrawlError("DOWNLOAD_TLS_MAX_VERSION is below DOWNLOAD_TLS_MIN_VERSION.")
    ciphers = settings["DOWNLOADER_CLIENT_TLS_CIPHERS"] or _CIPHERS
    try:
        context.set_ciphers(ciphers)
    except ssl.SSLError:
        raise CrawlError(f"DOWNLOADER_CLIENT_TLS_CIPHERS={ciphers!r} names none.") from None
    return context


def _tls_version(settings: BaseSettings, name: str) -> ssl.TLSVersion | None:
    if not (given := settings[name]):
        return None
    for spelling, version in _TLS_VERSIONS.items():
        if str(given).strip().lower() in (spelling.lower(), spelling.removeprefix("TLSv")):
            return version
    raise CrawlError(f"{name}={given!r} is none of {', '.join(_TLS_VERSIONS)}.")


def _refuse_the_rest(settings: BaseSettings) -> None:
    refused = {
        name: advice
        for name, advice in _REFUSED.items()
        if settings.getpriority(name)
        and str(settings[name]) != str(vars(default_settings).get(name, 0))
    }
    for name, advice in refused.items():
        raise CrawlError(f"`generic` cannot honour {name}. {advice}")
