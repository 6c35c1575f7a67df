"""A login file: TOML for a form or for basic authentication, or a browser's cookies.txt.

No message from here quotes a value, since any may be a secret.
"""

import os
import re
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from crawler.errors import CrawlError, unknown
from crawler.web.cookies import NEVER, Cookie
from crawler.web.seeds import parse_seed
from crawler.web.text_files import read_text, read_toml
from crawler.web.urls import Url

_KEYS = "method url username password cookies fields username_field logged_out logout".split()
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_COOKIE_LINE = re.compile(r"^\S+[ \t]+(?:TRUE|FALSE)[ \t]+/", re.IGNORECASE | re.MULTILINE)
_FLAGS = {"TRUE": True, "FALSE": False}
# A spreadsheet may have grouped the digits.
_EXPIRY = re.compile(r"(\d{1,3}(?:[.,' ]\d{3}){2,}|-?\d*)(?:[.,]\d+)?")


@dataclass(frozen=True)
class Account:
    method: Literal["form", "basic", "cookies"]
    url: Url | None = None
    username: str = ""
    password: str = field(default="", repr=False)
    fields: dict[str, str] = field(default_factory=dict, repr=False)
    cookie_file: Path | None = None
    username_field: str | None = None
    logged_out: re.Pattern[str] | None = None
    logout: re.Pattern[str] | None = None

    @property
    def label(self) -> str:
        return f"{self.method} at {self.url.host}" if self.url else self.method


def read_account(path: Path) -> Account:
    if _COOKIE_LINE.search(read_text(path)) or path.suffix.lower() == ".txt":
        read_cookie_file(path)
        return Account("cookies", cookie_file=path)
    given = {key.lower(): value for key, value in read_toml(path).items()}
    try:
        return _account(given, path.expanduser().parent)
    except CrawlError as error:
        raise CrawlError(f"{path}: {error}") from None


def read_cookie_file(path: Path) -> list[Cookie]:
    """In Netscape's format. A host that starts with a dot stands for its subdomains too."""
    cookies: list[Cookie] = []
    for number, line in enumerate(re.split(r"\r\n?|\n", read_text(path)), 1):
        line = line.strip().removeprefix("#HttpOnly_")
        is_title = not cookies and "\t" not in line and not _COOKIE_LINE.match(line)
        if not line or line.startswith("#") or is_title:
            continue
        if not (cookie := _cookie_in(line)):
            raise CrawlError(
                f"Line {number} of {path} is not a cookie in Netscape's format: host, TRUE or "
                "FALSE, path, TRUE or FALSE, expiry in seconds, name and value, with tabs between."
            )
        cookies.append(cookie)
    if not (live := [cookie for cookie in cookies if cookie.expires > time.time()]):
        problem = "has only cookies that have expired" if cookies else "is not a cookies.txt"
        raise CrawlError(f"{path} {problem}. Export one from your browser, in Netscape's format.")
    return live


def _cookie_in(line: str) -> Cookie | None:
    cells = line.split("\t") if line.count("\t") in (5, 6) else line.split(maxsplit=6)
    if len(cells) < 6:
        return None
    host, is_wide, folder, is_secure, expires, name, value = map(str.strip, [*cells, ""][:7])
    if not {is_wide.upper(), is_secure.upper()} <= _FLAGS.keys() or not folder.startswith("/"):
        return None
    expiry = _EXPIRY.fullmatch(expires)
    if not expiry or not host.strip(".") or re.search(r"[\0-\x1f]", name + value):
        return None
    seconds = float(re.sub(r"[^-\d]|-$", "", expiry[1]) or 0)
    host = "." * _FLAGS[is_wide.upper()] + host.lower().lstrip(".")
    is_https = _FLAGS[is_secure.upper()]
    return Cookie(host, "", folder, name, value, is_https, min(seconds or NEVER, NEVER))


def _account(given: dict[str, Any], folder: Path) -> Account:
    for key in given.keys() - _KEYS:
        raise unknown("key", key, _KEYS)
    if not isinstance(fields := given.pop("fields", {}), dict):
        raise CrawlError("fields is a table, headed [fields].")
    texts = {key: _text(key, value) for key, value in given.items()}
    method = texts.get("method", "cookies" if "cookies" in texts else "form").lower()
    if method not in ("form", "basic", "cookies"):
        raise CrawlError("method is one of form, basic and cookies.")
    for key in ["cookies"] if method == "cookies" else ["url", "username", "password"]:
        if not texts.get(key):
            raise CrawlError(f"A login by {method} needs `{key}`.")
    url = parse_seed(texts["url"].strip()) if "url" in texts else None
    if "url" in texts and not url:
        raise CrawlError("url is not an http(s) URL.")
    if cookie_file := folder / Path(texts["cookies"]).expanduser() if method == "cookies" else None:
        read_cookie_file(cookie_file)
    return Account(
        "form" if method == "form" else "basic" if method == "basic" else "cookies",
        *(url, texts.get("username", ""), texts.get("password", "")),
        {name: _text(name, value) for name, value in fields.items()},
        cookie_file,
        texts.get("username_field"),
        _pattern("logged_out", texts),
        _pattern("logout", texts),
    )


def _text(key: str, value: object) -> str:
    if not isinstance(value, str | int) or isinstance(value, bool):
        raise CrawlError(f"Put the value of {key} in quotes.")
    if not (variable := _VARIABLE.fullmatch(str(value))):
        return str(value)
    if not os.environ.get(variable[1]):
        raise CrawlError(f"{key} is to come from the environment, but {variable[1]} is not set.")
    return os.environ[variable[1]]


def _pattern(key: str, texts: dict[str, str]) -> re.Pattern[str] | None:
    try:
        return re.compile(texts[key]) if texts.get(key) else None
    except (re.error, OverflowError, RecursionError) as error:
        raise CrawlError(f"{key} is not a regular expression ({error}).") from None
