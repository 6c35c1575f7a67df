"""The cookies that workers share, host by host."""

import re
import time
from collections.abc import Iterable
from http.cookiejar import http2time  # type: ignore[attr-defined]
from typing import NamedTuple

from crawler.web.hosts import site_of
from crawler.web.urls import Url

_PAIR = re.compile(r"([!-:<>-~]{1,200})\s*=\s*([^\0-\x1f\x7f]{0,4000})")
NEVER = 2.0**40
MOST_IN_A_JAR = 300


class Cookie(NamedTuple):
    host: str
    jar: str
    path: str
    name: str
    value: str
    secure: bool
    expires: float

    def covers(self, host: str) -> bool:
        """One whose host starts with a dot is for a whole domain."""
        return host == self.host or (self.host[0] == "." and f".{host}".endswith(self.host))

    def applies_to(self, url: Url, jar: str) -> bool:
        path = url.path.partition("?")[0]
        is_under = path == self.path or path.startswith(self.path.rstrip("/") + "/")
        is_safe = not self.secure or url.href.startswith("https:")
        return self.jar == jar and is_under and is_safe and self.expires > time.time()


def cookies_from(
    set_cookies: Iterable[str], url: Url, next_hosts: Iterable[str], jar: str = ""
) -> list[Cookie]:
    """For the host that set them, and for those of `next_hosts` that their Domain covers."""
    hosts = {url.host, *next_hosts}
    cookies = domain_cookies_from(set_cookies, url, jar)
    return [each._replace(host=host) for each in cookies for host in hosts if each.covers(host)]


def domain_cookies_from(set_cookies: Iterable[str], url: Url, jar: str = "") -> list[Cookie]:
    cookies = []
    for header in set_cookies:
        first, *rest = header.split(";")
        if not (pair := _PAIR.fullmatch(first.strip())):
            continue
        attributes = {k.strip().lower(): v.strip() for k, _, v in (a.partition("=") for a in rest)}
        if not (path := attributes.get("path", "")).startswith("/"):
            path = url.path.partition("?")[0].rpartition("/")[0] or "/"
        domain = "." + attributes.get("domain", "").lower().lstrip(".")
        is_its_own = f".{url.host}".endswith(domain) and domain.endswith(f".{site_of(url.host)}")
        details = (jar, path, pair[1], pair[2], "secure" in attributes, _expiry(attributes))
        cookies.append(Cookie(domain if is_its_own else url.host, *details))
    return cookies


def with_new(cookies: Iterable[Cookie], new: Iterable[Cookie]) -> list[Cookie]:
    """A jar, after some more have been set."""
    jar = {(each.host.lstrip("."), each.path, each.name): each for each in (*cookies, *new)}
    return [each for each in jar.values() if each.expires > time.time()][-MOST_IN_A_JAR:]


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
    return NEVER if expires is None else float(expires)
