"""The encoding of a document and its text, as a browser would find them."""

from frostwork.encoding import decode, detect_encoding

BOM = "\ufeff"
# Browsers know UTF-16 only by its BOM or its header.
_UTF_16_TAGS = {b"<\0": "utf-16le", b"\0<": "utf-16be"}


def encoding_of(body: bytes, label: str | None = None, url: str | None = None) -> str:
    # frostwork 0.2.2 panics on a body that ends in "<meta", and no handler would catch that.
    return detect_encoding(body + b"\n", _UTF_16_TAGS.get(body[:2]) or label, url=url)


def decode_text(body: bytes) -> str:
    """Of a file that came with no label. Without its byte order mark."""
    return decode(body, encoding_of(body)).removeprefix(BOM)
