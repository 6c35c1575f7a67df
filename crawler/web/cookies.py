"""The cookies that workers share, by RFC 6265."""

import re
import time
from collections.abc import Iterable
from http.cookiejar import http2time  # type: ignore[attr-defined]
from typing import NamedTuple

from crawler.web.hosts import is_address, site_of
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
        is_alive = self.expires > time.time()
        return self.jar == jar and self.covers(url.host) and is_under and is_safe and is_alive


def cookies_from(set_cookies: Iterable[str], url: Url, jar: str = "") -> list[Cookie]:
    """Of the values of Set-Cookie headers, those that RFC 6265 lets `url` set."""
    cookies = []
    for header in set_cookies:
        first, *rest = header.split(";")
        if not (pair := _PAIR.fullmatch(first.strip())):
            continue
        attributes = {k.strip().lower(): v.strip() for k, _, v in (a.partition("=") for a in rest)}
        if not (owner := _owner_of(attributes.get("domain", ""), url.host)):
            continue
        if not (path := attributes.get("path", "")).startswith("/"):
            path = url.path.partition("?")[0].rpartition("/")[0] or "/"
        details = (jar, path, pair[1], pair[2], "secure" in attributes, _expiry(attributes))
        cookies.append(Cookie(owner, *details))
    return cookies


def _owner_of(written_domain: str, host: str) -> str | None:
    """None for another's domain, and for a public suffix."""
    domain = "." + written_domain.lower().lstrip(".")
    if domain == "." or (is_address(host) and domain[1:] == host):
        return host
    is_its_own = f".{host}".endswith(domain) and domain.endswith(f".{site_of(host)}")
    return domain if is_its_own else None


def with_new(cookies: Iterable[Cookie], new: Iterable[Cookie]) -> list[Cookie]:
    """A jar, after some more have been set."""
    jar = {(each.host.lstrip("."), each.path, each.name): each for each in (*cookies, *new)}
    return [each for each in jar.values() if each.expires > time.time()][-MOST_IN_A_JAR:]


def cookie_header(cookies: Iterable[Cookie], url: Url, jar: str = "", own: bytes = b"") -> bytes:
    """Those that apply, the longer paths first; and of the request's `own` header, other names."""
    applying = sorted(
        (cookie for cookie in cookies if cookie.applies_to(url, jar)),
        key=lambda cookie: (-len(cookie.path), cookie.name),
    )
    names = {cookie.name for cookie in applying}
    pairs = [pair for pair in own.decode("latin-1").split("; ") if pair]
    pairs = [pair for pair in pairs if pair.partition("=")[0] not in names]
    pairs += [f"{cookie.name}={cookie.value}" for cookie in applying]
    return "; ".join(dict.fromkeys(pairs)).encode("latin-1", "replace")


def _expiry(attributes: dict[str, str]) -> float:
    if re.fullmatch(r"-?\d{1,12}", max_age := attributes.get("max-age", "")):
        return time.time() + int(max_age)
    try:
        expires: float | None = http2time(attributes.get("expires", ""))
    except (ValueError, OverflowError):
        expires = None
    return NEVER if expires is None else float(expires)
