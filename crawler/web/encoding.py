"""The encoding of a document and its text, as a browser would find them."""

from frostwork.encoding import decode, detect_encoding

# Browsers know UTF-16 only by its BOM or its header.
_UTF_16_TAGS = {b"<\0": "utf-16le", b"\0<": "utf-16be"}


def encoding_of(body: bytes, label: str | None = None, url: str | None = None) -> str:
    # frostwork 0.2.2 panics on a body that ends in "<meta", and no handler would catch that.
    return detect_encoding(body + b"\n", _UTF_16_TAGS.get(body[:2]) or label, url=url)


def decode_text(body: bytes, encoding: str | None = None) -> str:
    """Without a byte order mark. The encoding is detected if it is not given."""
    return decode(body, encoding or encoding_of(body)).removeprefix("\ufeff")
