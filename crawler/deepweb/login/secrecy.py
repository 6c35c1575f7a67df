"""Takes the password and the session's cookies out of what a site sends back."""

import html
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator
from urllib.parse import quote, quote_plus, unquote

from scrapy.http import Response

from crawler.web.accounts import Account
from crawler.web.cookies import Cookie

REDACTED = b"REDACTED"
_IS_SESSION_NAME = re.compile("sess|sid|auth|token|login|remember|csrf|xsrf|key", re.I).search
_IS_TOKEN = re.compile(r"[A-Za-z\d]{16}|[\da-f]{8}-[\da-f]{4}-", re.I).search
_IS_PLAIN = re.compile(r"[A-Za-z]{0,11}|.{0,5}|(?:/|%2F|https?\W).*").fullmatch


def without_secrets(response: Response, account: Account, cookies: Iterable[Cookie]) -> Response:
    secrets = sorted({each.encode() for each in _secrets(account, cookies)}, key=len, reverse=True)

    def clean(data: bytes) -> bytes:
        for secret in secrets:
            data = data.replace(secret, REDACTED)
        return data

    for name, values in response.headers.items():
        if name != b"Set-Cookie":  # Which is never stored.
            response.headers.setlist(name, list(map(clean, values)))
    return response.replace(body=clean(response.body))


def basic_token(account: Account) -> str:
    return b64encode(f"{account.username}:{account.password}".encode()).decode()


def _secrets(account: Account, cookies: Iterable[Cookie]) -> Iterator[str]:
    """Not a plain word or a path: to take those out would spoil pages and their links."""
    values = [c.value.strip('"') for c in cookies if _IS_SESSION_NAME(c.name) or _IS_TOKEN(c.value)]
    for value in (account.password, *values):
        if not _IS_PLAIN(value) and value != account.username:
            yield from (value, unquote(value), html.escape(value), quote(value), quote_plus(value))
    if account.method == "basic":
        yield basic_token(account)
