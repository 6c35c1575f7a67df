"""The cookies that workers share, host by host."""

import re
import time
from collections.abc import Iterable
from http.cookiejar import http2time  # type: ignore[attr-defined]
from typing import NamedTuple

from crawler.web.hosts import site_of
from crawler.web.urls import Url

_PAIR = re.compile(r"([!-:<>-~]{1,200})\s*=\s*([^\0-\x1f\x7f]{0,4000})")
_NEVER = 2.0**40


class Cookie(NamedTuple):
    host: str
    jar: str
    path: str
    name: str
    value: str
    secure: bool
    expires: float

    def applies_to(self, url: Url, jar: str) -> bool:
        path = url.path.partition("?")[0]
        is_under = path == self.path or path.startswith(self.path.rstrip("/") + "/")
        is_safe = not self.secure or url.href.startswith("https:")
        return self.jar == jar and is_under and is_safe and self.expires > time.time()


def cookies_from(
    set_cookies: Iterable[str], url: Url, next_hosts: Iterable[str], jar: str = ""
) -> list[Cookie]:
    """For the host that set them, and for those of `next_hosts` that their Domain covers."""
    cookies, site = [], site_of(url.host)
    kin = [host for host in set(next_hosts) if site_of(host) == site]
    for header in set_cookies:
        first, *rest = header.split(";")
        if not (pair := _PAIR.fullmatch(first.strip())):
            continue
        attributes = {k.strip().lower(): v.strip() for k, _, v in (a.partition("=") for a in rest)}
        if not (path := attributes.get("path", "")).startswith("/"):
            path = url.path.partition("?")[0].rpartition("/")[0] or "/"
        hosts, domain = {url.host}, "." + attributes.get("domain", "").lower().lstrip(".")
        if f".{url.host}".endswith(domain):
            hosts.update(host for host in kin if f".{host}".endswith(domain))
        details = (jar, path, pair[1], pair[2], "secure" in attributes, _expiry(attributes))
        cookies += [Cookie(host, *details) for host in hosts]
    return cookies


def cookie_pairs(cookies: Iterable[Cookie], url: Url, jar: str = "") -> dict[str, str]:
    """By name; of two with one name, the one with the longer path."""
    ordered = sorted(cookies, key=lambda cookie: (len(cookie.path), cookie.name))
    return {cookie.name: cookie.value for cookie in ordered if cookie.applies_to(url, jar)}


def cookie_header(pairs: dict[str, str]) -> str:
    return "; ".join(f"{name}={value}" for name, value in pairs.items())


def _expiry(attributes: dict[str, str]) -> float:
    if re.fullmatch(r"-?\d{1,12}", max_age := attributes.get("max-age", "")):
        return time.time() + int(max_age)
    try:
        expires: float | None = http2time(attributes.get("expires", ""))
    except (ValueError, OverflowError):
        expires = None
    return _NEVER if expires is None else float(expires)
