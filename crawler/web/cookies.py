"""The cookies that workers share, by RFC 6265."""

import re
import time
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import NamedTuple

from crawler.web.hosts import is_address, is_public_suffix, site_of
from crawler.web.urls import Url

NEVER = 2.0**40
MOST_IN_A_JAR = 300
# As in browsers: of a name with its value, and of an attribute.
MAX_COOKIE_BYTES, MAX_ATTRIBUTE_BYTES = 4096, 1024

# Python's own `strip` would also take the last byte of some characters in UTF-8.
_BLANKS = " \t"
_HAS_CONTROL = re.compile(r"[\0-\x08\x0a-\x1f\x7f]").search
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
_DATE_TOKENS = re.compile(r"[^\t -/;-@\[-`{-~]+").findall
_DATE_PARTS = {
    "time": re.compile(r"\d\d?:\d\d?:\d\d?(?!\d)").match,
    "day": re.compile(r"\d\d?(?!\d)").match,
    "month": re.compile("|".join(_MONTHS)).match,
    "year": re.compile(r"\d{2,4}(?!\d)").match,
}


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
        name, value = _pair_in(first)
        is_valid = name and "=" in first and not _HAS_CONTROL(first)
        if not is_valid or len(name) + len(value) > MAX_COOKIE_BYTES:
            continue
        attributes = {k.lower(): v for k, v in map(_pair_in, rest) if len(v) <= MAX_ATTRIBUTE_BYTES}
        if not (owner := _owner_of(attributes.get("domain", ""), url.host)):
            continue
        if not (path := attributes.get("path", "")).startswith("/"):
            path = url.path.partition("?")[0].rpartition("/")[0] or "/"
        details = (jar, path, name, value, "secure" in attributes, _expiry(attributes))
        cookies.append(Cookie(owner, *details))
    return cookies


def _pair_in(text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    return name.strip(_BLANKS), value.strip(_BLANKS)


def _owner_of(written_domain: str, host: str) -> str | None:
    """None for another's domain, and for a public suffix."""
    domain = "." + written_domain.lower().lstrip(".")
    if domain == "." or (domain[1:] == host and (is_address(host) or is_public_suffix(host))):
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
        return time.time() + int(max_age) if int(max_age) > 0 else 0.0
    return _time_in(attributes["expires"]) if "expires" in attributes else NEVER


def _time_in(date: str) -> float:
    """By section 5.1.1. NEVER for what is no date."""
    parts: dict[str, str] = {}
    for token in _DATE_TOKENS(date.lower()):
        for part, match in _DATE_PARTS.items():
            if part not in parts and (found := match(token)):
                parts[part] = found[0]
                break
    try:
        year, month, day = int(parts["year"]), _MONTHS.index(parts["month"]) + 1, int(parts["day"])
        year += 2000 if year < 70 else 1900 if year < 100 else 0
        hour, minute, second = map(int, parts["time"].split(":"))
        moment = datetime(year, month, day, hour, minute, second, tzinfo=UTC)
    except (KeyError, ValueError):
        return NEVER
    return moment.timestamp() if year > 1600 else NEVER
