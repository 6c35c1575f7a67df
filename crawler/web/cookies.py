"""The cookies that a redirect sets. Some sites show nothing to a client that returns none."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from crawler.web.hosts import site_of

_PAIR = re.compile(r"([!-:<>-~]{1,200})\s*=\s*([ -:<-~]{0,4000})")


class Cookie(NamedTuple):
    host: str
    name: str
    value: str
    """Empty to delete it."""
    secure: bool


def cookies_from(headers: Iterable[str], host: str, target_host: str) -> list[Cookie]:
    """For the host that set them and, if their Domain covers it, the redirect's target."""
    cookies = []
    for header in headers:
        first, *rest = map(str.strip, header.split(";"))
        if not (pair := _PAIR.fullmatch(first)):
            continue
        attributes = {k.strip(): v.strip() for k, _, v in (a.lower().partition("=") for a in rest)}
        value = "" if re.fullmatch(r"0|-\d+", attributes.get("max-age", "")) else pair[2]
        domain = "." + attributes.get("domain", "").lstrip(".")
        hosts = {host}
        if site_of(host) == site_of(target_host) and f".{host}".endswith(domain):
            hosts |= {target_host} if f".{target_host}".endswith(domain) else set()
        cookies += [Cookie(each, pair[1], value, "secure" in attributes) for each in hosts]
    return cookies
