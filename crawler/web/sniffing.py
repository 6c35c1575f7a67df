"""The type of a file whose server only says that it is to be saved."""

import re
from urllib.parse import parse_qsl, unquote, urlsplit

from crawler.web.media import HTML, PDF, type_by_name

is_vague = re.compile(
    r"(?:application|binary|unknown)/(?:x-)?"
    r"(?:octet-?stream|(?:force-?|ms)?download|unknown|binary|file|save(?:-as)?|pdf(?<=x-pdf))"
).fullmatch
"""Of a media type."""

_SIGNATURES = {
    re.compile(pattern, re.DOTALL): kind
    for pattern, kind in {
        rb"\s*%PDF-": PDF,
        rb"%!PS": "application/postscript",
        rb"\{\\rtf": "application/rtf",
        rb"\x89PNG\r\n": "image/png",
        rb"\xff\xd8\xff": "image/jpeg",
        rb"GIF8[79]a": "image/gif",
        rb"RIFF....WEBP": "image/webp",
        rb"....ftypavif": "image/avif",
    }.items()
}
# Several formats start like each of these, so a name says more.
_OFFICE = "application/vnd.openxmlformats-officedocument"
_CONTAINERS = {
    re.compile(pattern, re.DOTALL): kind
    for pattern, kind in {
        rb"PK\x03\x04.{26}mimetypeapplication/epub": "application/epub+zip",
        **{
            rb"PK\x03\x04.{26}mimetype[\w/.]+opendocument\.%b" % kind.encode(): (
                f"application/vnd.oasis.opendocument.{kind}"
            )
            for kind in ("text", "spreadsheet", "presentation")
        },
        rb"PK\x03\x04.*word/": f"{_OFFICE}.wordprocessingml.document",
        rb"PK\x03\x04.*xl/": f"{_OFFICE}.spreadsheetml.sheet",
        rb"PK\x03\x04.*ppt/": f"{_OFFICE}.presentationml.presentation",
        rb"PK\x03\x04": "application/zip",
        rb"\xd0\xcf\x11\xe0": "application/msword",
        rb"\x1f\x8b\x08": "application/gzip",
        rb"II\*\0|MM\0\*": "image/tiff",
        rb"ID3[\x02-\x04]|\xff[\xfb\xf3\xf2]": "audio/mpeg",
        rb"RIFF....WAVE": "audio/x-wav",
        rb"fLaC": "audio/flac",
        rb"OggS": "application/ogg",
        rb"....ftyp": "video/mp4",
        rb"\x1a\x45\xdf\xa3": "video/webm",
    }.items()
}
_FILE_NAME = re.compile(r"""filename\*?\s*=\s*(?:"([^"]*)|([^;]*))""", re.IGNORECASE)
_IS_HTML = re.compile(rb"\s*<(?:!doctype html|html)", re.IGNORECASE).match
_START_BYTES = 8192


def sniffed_type(href: str, disposition: str, body: bytes) -> str:
    """Empty if neither its first bytes nor its name tell. A download is never a page of HTML."""
    start = body[:_START_BYTES]
    if _IS_HTML(start):
        return ""
    if kind := _first_match(_SIGNATURES, start):
        return kind
    url = urlsplit(href)
    names = [quoted or bare for quoted, bare in _FILE_NAME.findall(disposition)]
    names += [unquote(url.path), *(value for _, value in parse_qsl(url.query))]
    for name in names:
        kind = type_by_name(name.strip().replace("#", "").replace("?", ""))
        if kind and not is_vague(kind) and kind not in HTML:
            return kind
    return _first_match(_CONTAINERS, start)


def _first_match(kinds: dict[re.Pattern[bytes], str], start: bytes) -> str:
    return next((kind for pattern, kind in kinds.items() if pattern.match(start)), "")
