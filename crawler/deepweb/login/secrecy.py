"""Takes the password and the session's cookies out of what a site sends back."""

import re
from base64 import b64encode
from collections.abc import Iterable, Iterator
from functools import lru_cache
from html.entities import codepoint2name
from urllib.parse import unquote

from scrapy.http import Response

from crawler.web.accounts import Account
from crawler.web.cookies import Cookie

REDACTED = b"REDACTED"
_IS_SESSION_NAME = re.compile(
    r"sess|sid(?![a-z])|auth(?!or(?!iz))|token|remember|csrf|xsrf|jwt|logged|^_*id$", re.I
).search
_IS_TOKEN = re.compile(r"[A-Za-z\d]{16}|[\da-f]{8}-[\da-f]{4}-", re.I).search
_IS_PLAIN = re.compile(r"[A-Za-z]{0,11}|.{0,5}").fullmatch
_IS_PLACE = re.compile(r"/|%2F|https?\W").match
_QUOTE = rb"""(?:\\?["'`]|&quot;|&#0?3[49];|&#x2[27];|%2[27])"""
_STARTS_QUOTED = re.compile(_QUOTE).match
_ENDS_QUOTED = re.compile(_QUOTE + rb"\Z").search
_ENDS_IN_MARKUP = re.compile(
    rb"""\s(?:href|src|action|type|name|class|id|for|rel)=["']\Z""", re.IGNORECASE
).search
_ENDS_IN_LABEL = re.compile(
    rb"(?:pass(?:wor[dt]|wd|phrase|code)?|pwd?|secret|%s)(?: is| was)?"
    rb"(?:[\s:=\"'\\\]>]|&\w+;|%%3[AD]|\xef\xbc\x9a|</?(?!a\b)\w[^<>]*>)+\Z"
    rb"|(?:value=|<textarea[^<>]*>|://[^/\s:]+:)\Z" % "密码".encode(),
    re.IGNORECASE,
).search
_CONTEXT_BYTES = 120


def without_secrets(response: Response, account: Account, cookies: Iterable[Cookie]) -> Response:
    password = account.password
    is_a_word = _IS_PLAIN(password) or password == account.username
    secrets = {*_cookie_patterns(cookies)}
    if account.method == "basic":
        secrets.add(_spellings(basic_token(account)))
    if password and not is_a_word:
        secrets.add(_spellings(password))
    patterns = [re.compile(each) for each in sorted(secrets, key=len, reverse=True)]

    def clean(data: bytes) -> bytes:
        for pattern in patterns:
            data = pattern.sub(REDACTED, data)
        if password and is_a_word:
            data = re.sub(_spellings(password) + rb"(?![\w-])", _where_it_is_a_value, data)
        return data

    for name, values in response.headers.items():
        if name != b"Set-Cookie":  # Which is never stored.
            response.headers[name] = list(map(clean, values))
    return response.replace(body=clean(response.body))


def basic_token(account: Account) -> str:
    return b64encode(f"{account.username}:{account.password}".encode()).decode()


def _where_it_is_a_value(found: re.Match[bytes]) -> bytes:
    """To take a plain word out everywhere would spoil pages and their links."""
    before = found.string[max(found.start() - _CONTEXT_BYTES, 0) : found.start()]
    is_quoted = _STARTS_QUOTED(found.string, found.end()) and _ENDS_QUOTED(before)
    is_a_value = (is_quoted or _ENDS_IN_LABEL(before)) and not _ENDS_IN_MARKUP(before)
    return REDACTED if is_a_value else found[0]


def _cookie_patterns(cookies: Iterable[Cookie]) -> Iterator[bytes]:
    for cookie in cookies:
        value = cookie.value.strip('"')
        if _IS_PLAIN(value) or _IS_PLACE(value):
            continue
        for pattern in {_spellings(value), _spellings(unquote(value))}:
            if _IS_SESSION_NAME(cookie.name):
                yield pattern
            elif _IS_TOKEN(value):  # It may only name the page that was seen last.
                yield rb"(?<!/)" + pattern


@lru_cache(maxsize=1000)
def _spellings(secret: str) -> bytes:
    """A pattern for it, however it is escaped for JSON, a script, HTML or a URL."""
    return b"".join(map(_spellings_of_character, secret))


def _spellings_of_character(character: str) -> bytes:
    raw, code = character.encode(errors="replace"), ord(character)
    if raw.isalnum():
        return raw
    units = character.encode("utf-16-be", "replace").hex(" ", 2).split()
    escapes = [
        "".join(rf"\\{{1,2}}u{unit}" for unit in units),
        "".join(f"%(?:25)?{byte:02x}" for byte in raw),
        rf"\\x{code:02x}|%{code:02x}|&#0*{code};|&#x0*{code:x};",
        f"&{codepoint2name.get(code, 'apos')};" if code in codepoint2name or code == 39 else "",
        r"\+" * (character == " "),
    ]
    literals = {re.escape(raw), re.escape(character.encode("latin-1", "ignore") or raw)}
    escaped = "|".join(filter(None, escapes)).encode()
    return rb"(?:(?i:%s)|\\{0,3}(?:%s))" % (escaped, b"|".join(sorted(literals)))
