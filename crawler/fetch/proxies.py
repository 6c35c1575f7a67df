"""The proxies that the environment names, read as curl reads them."""

from base64 import b64encode
from urllib.parse import unquote
from urllib.request import getproxies

from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.httpproxy import HttpProxyMiddleware

from crawler.errors import CrawlError


def proxies_in_environment() -> dict[str, str]:
    """By the scheme of the URLs that each is for. `all_proxy` is for those that have none."""
    named = getproxies()
    chosen = {scheme: named.get(scheme) or named.get("all") for scheme in ("http", "https")}
    return {scheme: _with_scheme(proxy) for scheme, proxy in chosen.items() if proxy}


def use_proxies_in_environment(crawler: Crawler) -> None:
    """By itself, Scrapy passes over `all_proxy`, and speaks TLS to a bare `https_proxy`."""
    if not (middleware := crawler.get_downloader_middleware(HttpProxyMiddleware)):
        return
    for scheme, proxy in proxies_in_environment().items():
        kind, _, rest = proxy.partition("://")
        account, _, address = rest.rpartition("@")
        user, _, password = map(unquote, account.partition(":"))
        secret = f"{user}:{password}".encode(middleware.auth_encoding or "utf-8")
        url = f"{kind.lower()}://{address.partition('/')[0]}"
        middleware.proxies[scheme] = (b64encode(secret) if user else None, url)


def usable_proxy(proxy: str) -> str:
    """Raises CrawlError for a kind that we cannot speak, since going round it would be a leak."""
    proxy = _with_scheme(proxy)
    kind, _, rest = proxy.partition("://")
    if kind.lower() not in ("http", "https"):
        raise CrawlError(
            f"The proxy {kind}://{rest.rpartition('@')[2]} is no HTTP proxy. Name one in "
            "http_proxy and https_proxy, or list the hosts that need none in no_proxy."
        )
    return proxy


def _with_scheme(proxy: str) -> str:
    proxy = proxy.strip()
    return proxy if "://" in proxy else f"http://{proxy.removeprefix('//')}"
