"""Undoes HTTP's content codings, for a response as it arrives and as the archive gives it back.

It is as lenient as browsers and Scrapy are: a stream that is cut short gives what there is, unless
the whole is asked for; and gzip's checksums and whatever follows its last member are ignored.
"""

import io
import re
import sys
from collections.abc import Callable, Generator, Iterator, Sequence

import brotli
from isal import isal_zlib

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ACCEPTED = "gzip, deflate, br, zstd"
GZIP_MAGIC = b"\x1f\x8b"

# A decoder gives about so much at a time, so that a bomb is stopped before it fills the memory.
_OUTPUT_BYTES = 256 * 1024
# An inflater copies the input that it leaves over, so many small members must not each get it all.
_INPUT_BYTES = 32 * 1024

# Of a gzip member, from RFC 1952.
_HEADER_BYTES, _TRAILER_BYTES = 10, 8
_FHCRC, _FEXTRA, _FNAME, _FCOMMENT = 2, 4, 8, 16
_MEMBER = re.compile(rb"\0*+(?=\x1f\x8b\x08.{7})", re.DOTALL)
_ZERO_TERMINATED = re.compile(rb"\0|\Z")


class BadCoding(Exception):
    """The body is not in the coding that it is said to be in."""


class CutShort(BadCoding):
    """The stream breaks off."""

    def __init__(self, start: bytes) -> None:
        super().__init__("the compressed data ends too soon")
        self.start = start


class TooLarge(Exception):
    """Decoded, the body would have more bytes than were allowed."""

    def __init__(self, max_bytes: int, start: bytes) -> None:
        super().__init__(f"more than {max_bytes:,} bytes once decoded")
        self.start = start
        """Its first bytes, which show what kind of file it is."""


def decode_body(
    body: bytes, codings: Sequence[str], max_bytes: int | None = None, whole: bool = False
) -> bytes:
    """`codings` are the values of Content-Encoding, as they were sent.

    An unknown coding stays on, and so do those under it. Raises BadCoding and TooLarge; and
    CutShort if the `whole` is asked for.
    """
    for name in reversed(",".join(codings).lower().split(",")):
        coding = name.strip()
        if coding in ("", "identity"):
            continue
        if not body or coding not in _DECODERS:
            break
        try:
            body = _gather(_DECODERS[coding](body), max_bytes)
        except CutShort as cut:
            if whole:
                raise
            body = cut.start
        except (isal_zlib.error, brotli.error, zstd.ZstdError) as error:  # type: ignore[misc]
            raise BadCoding(f"bad {coding} data: {error}") from None
    return body


def decoded_start(start: bytes, codings: Sequence[str]) -> bytes:
    """As much as can be told of a body from its first bytes."""
    try:
        return decode_body(start, codings, _OUTPUT_BYTES)
    except TooLarge as error:
        return error.start
    except BadCoding:
        return b""


def _gather(chunks: Iterator[bytes], max_bytes: int | None) -> bytes:
    output = io.BytesIO()
    try:
        for chunk in chunks:
            output.write(chunk)
            if max_bytes is not None and output.tell() > max_bytes:
                raise TooLarge(max_bytes, output.getvalue()[:_OUTPUT_BYTES])
    except EOFError:
        raise CutShort(output.getvalue()) from None
    return output.getvalue()


def _gzip(body: bytes) -> Iterator[bytes]:
    # We read the framing: given it, an inflater withholds the data if its checksum is wrong.
    if not (member := _MEMBER.match(body)):
        raise BadCoding("bad gzip data: it has no gzip header")
    while member:
        end = yield from _inflate(body, _after_header(body, member.end()), -isal_zlib.MAX_WBITS)
        member = _MEMBER.match(body, end + _TRAILER_BYTES)


def _after_header(body: bytes, start: int) -> int:
    flags, at = body[start + 3], start + _HEADER_BYTES
    if flags & _FEXTRA:
        at += 2 + int.from_bytes(body[at : at + 2], "little")
    for text_field in (_FNAME, _FCOMMENT):
        if flags & text_field and (end := _ZERO_TERMINATED.search(body, at)):
            at = end.end()
    return at + 2 if flags & _FHCRC else at


def _deflate(body: bytes) -> Iterator[bytes]:
    """Servers send all three of deflate's framings under this name: zlib's, gzip's and none."""
    if body.startswith(GZIP_MAGIC):
        return _gzip(body)
    has_zlib_header = body[0] & 0x8F == isal_zlib.DEFLATED and int.from_bytes(body[:2]) % 31 == 0
    return _inflate(body, 0, isal_zlib.MAX_WBITS if has_zlib_header else -isal_zlib.MAX_WBITS)


def _inflate(body: bytes, at: int, wbits: int) -> Generator[bytes, None, int]:
    """Returns where the stream ends."""
    inflater = isal_zlib.decompressobj(wbits)
    while at < len(body) and not inflater.eof:
        piece = body[at : at + _INPUT_BYTES]
        at += len(piece)
        yield inflater.decompress(piece, _OUTPUT_BYTES)
        while not inflater.eof and (
            chunk := inflater.decompress(inflater.unconsumed_tail, _OUTPUT_BYTES)
        ):
            yield chunk
    if not inflater.eof:
        raise EOFError
    return at - len(inflater.unused_data)


def _brotli(body: bytes) -> Iterator[bytes]:
    decoder = brotli.Decompressor()
    yield decoder.process(body, output_buffer_limit=_OUTPUT_BYTES)
    while not decoder.is_finished() and (
        chunk := decoder.process(b"", output_buffer_limit=_OUTPUT_BYTES)
    ):
        yield chunk
    if not decoder.is_finished():
        raise EOFError


def _zstd(body: bytes) -> Iterator[bytes]:
    with zstd.ZstdFile(io.BytesIO(body)) as frames:
        while chunk := frames.read1(_OUTPUT_BYTES):
            yield chunk


# Each raises EOFError after what there is of a stream that breaks off.
_DECODERS: dict[str, Callable[[bytes], Iterator[bytes]]] = {
    "gzip": _gzip,
    "x-gzip": _gzip,
    "deflate": _deflate,
    "br": _brotli,
    "zstd": _zstd,
}
