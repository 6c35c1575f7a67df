"""The CDXJ index, by which a replay tool finds a URL's records."""

import hashlib
import itertools
import json
import re
from collections.abc import Iterable, Iterator
from urllib.parse import quote_from_bytes, unquote_to_bytes, urlsplit

from isal import isal_zlib

from crawler.store.warc_scan import Record
from crawler.web.media import media_type

LINES_PER_BLOCK = 1024
_UNESCAPED = bytes(range(33, 127)).translate(None, b"#%")
_DEFAULT_PORTS = {"http": 80, "https": 443}
# Replay tools take these sessions out of a URL before they look it up, so we must as well.
_SESSIONS_IN_PATH = [
    re.compile(rf"(.*/)\({session}\)/([^?]+\.aspx.*)")
    for session in (r"(?:[a-z]\([0-9a-z]{24}\))+", "[0-9a-z]{24}")
]
_SESSIONS_IN_QUERY = [
    re.compile(rf"(.*){session}(?:&(.*))?")
    for session in (
        *(f"{name}=[0-9a-z]{{32}}" for name in ("jsessionid", "phpsessid", "sid")),
        "aspsessionid[a-z]{8}=[a-z]{24}",
        "cfid=[^&]+&cftoken=[^&]+",
    )
]


def search_key(url: str) -> str:
    """The URL's SURT form, as pywb works it out: `org,example)/a?b=1`."""
    parts = urlsplit(url)
    host = re.sub(r"^www\d*\.", "", (parts.hostname or "").strip("."))
    port = f":{parts.port}" if parts.port not in (None, _DEFAULT_PORTS.get(parts.scheme)) else ""
    segments: list[str] = []
    for segment in _plain(parts.path).split("/")[1:]:
        if segment == ".." and segments:
            segments.pop()
        elif segment != ".":
            segments.append(segment)
    path = _without(_SESSIONS_IN_PATH, "/" + "/".join(filter(None, segments)))
    pairs = _without(_SESSIONS_IN_QUERY, _plain(parts.query)).split("&")
    query = "&".join(sorted(pairs, key=lambda pair: pair.split("=", 1)))
    return f"{','.join(reversed(host.split('.')))}{port}){path}{'?' if query else ''}{query}"


def line_of(record: Record, filename: str, offset: int) -> str:
    fields, url = record.fields, record.fields["warc-target-uri"]
    is_revisit = fields["warc-type"] == "revisit"
    about = {
        # First, so that a page sorts before an error that came in the same second.
        "status": record.first_line[1] if record.http_head else "200",
        "url": url,
        "mime": "warc/revisit" if is_revisit else _type_of(record),
        "digest": fields["warc-payload-digest"],
        "length": str(record.length),
        "offset": str(offset),
        "filename": filename,
    }
    time = re.sub(r"\D", "", fields["warc-date"])[:14]
    return f"{search_key(url)} {time} {json.dumps(about)}\n"


def blocks_of(sorted_lines: Iterable[str], filename: str) -> Iterator[tuple[bytes, str]]:
    """The index as gzip members, each with what the `.idx` file says of it."""
    lines, offset = iter(sorted_lines), 0
    yield b"", f"!meta 0 {json.dumps({'format': 'cdxj-gzip-1.0', 'filename': filename})}\n"
    while block := list(itertools.islice(lines, LINES_PER_BLOCK)):
        member = isal_zlib.compress("".join(block).encode(), wbits=31)
        digest = f"sha256:{hashlib.sha256(member).hexdigest()}"
        key, time, _ = block[0].split(" ", 2)
        place = json.dumps({"offset": offset, "length": len(member), "digest": digest})
        yield member, f"{key} {time} {place}\n"
        offset += len(member)


def _type_of(record: Record) -> str:
    return media_type(record.headers.get("content-type", "")) or "unk"


def _plain(text: str) -> str:
    """In lower case, and escaped once however often it was."""
    raw = text.encode()
    while (unescaped := unquote_to_bytes(raw)) != raw:
        raw = unescaped
    return quote_from_bytes(raw, _UNESCAPED).lower()


def _without(sessions: list[re.Pattern[str]], text: str) -> str:
    for session in sessions:
        if found := session.fullmatch(text):
            text = "".join(found.groups(""))
    return text
