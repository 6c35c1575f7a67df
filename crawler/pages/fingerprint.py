"""A page's text in a few bytes, such that copies and near-copies can be looked up."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_digest

from crawler.pages.page import Page

# Less text than this says too little about whether two pages are nearly the same.
LEAST_SHINGLES = 30
_SAMPLED_SHINGLES = 400
_HASHES, _BANDS, _BAND_ROWS = 128, 6, 5
_TITLE_PARTS = re.compile(r"\s+[-|:·»–—]\s+|[|_]")


def _odd_numbers(name: str, count: int) -> NDArray[np.uint64]:
    # Not from a random generator, whose numbers could change between versions.
    digests = b"".join(xxh3_64_digest(f"{name} {n}".encode()) for n in range(count))
    numbers: NDArray[np.uint64] = np.frombuffer(digests, "<u8") | np.uint64(1)
    return numbers


_MIXERS = _odd_numbers("mixer", 3)
_PERMUTATIONS = _odd_numbers("permutation", _HASHES).astype(np.uint32)[:, None]


class Shingles(NamedTuple):
    distinct: NDArray[np.uint64]
    """Their hashes, in order."""
    total: int


class Fingerprint(NamedTuple):
    exact: bytes
    title: bytes
    sketch: bytes = b""
    """128 MinHashes of four bits each."""
    name: bytes = b""
    """Near-copies share it, and almost surely a band."""
    bands: tuple[bytes, ...] = ()
    shard: int = 0
    """A byte that its copies share."""


def shingles_of(text: str) -> Shingles:
    """The 16 bytes from the start of each word, or of each character in scripts like Chinese."""
    data = f" {text}".encode(errors="replace")
    octets = np.frombuffer(data, np.uint8)
    is_space = octets == 0x20
    starts = np.flatnonzero((is_space[:-1] > is_space[1:]) | (octets[1:] >= 0xE0)) + 1
    words = np.ndarray((len(data) + 8,), "<u8", data + bytes(16), strides=(1,))
    hashes = words[starts] * _MIXERS[0]
    hashes = (hashes ^ (hashes >> np.uint64(32)) ^ words[starts + 8]) * _MIXERS[1]
    hashes = np.sort((hashes ^ (hashes >> np.uint64(32))) * _MIXERS[2])
    is_new = np.ones(len(hashes), bool)
    is_new[1:] = hashes[1:] != hashes[:-1]
    return Shingles(hashes[is_new], len(hashes))


def fingerprint_of(
    page: Page, shingles: Shingles, body: bytes, pictures: str = "", lead: str = ""
) -> Fingerprint:
    """Copies have the same `pictures`, and near-copies the same `lead` too."""
    title = xxh3_64_digest(page.title.encode(errors="replace"))[:4]
    if len(shingles.distinct) < LEAST_SHINGLES:
        # With hardly any text, a page is its pictures and its links.
        return Fingerprint(exact := xxh3_64_digest(body), title, shard=exact[0])
    sample = (shingles.distinct[:_SAMPLED_SHINGLES] >> np.uint64(16)).astype(np.uint32)
    least = (_PERMUTATIONS * (sample | np.uint32(1))).min(axis=1)
    nibbles = ((least >> 1) & 15).astype(np.uint8)
    name = _name_of(page) + (pictures + lead).encode(errors="replace")
    rows = least[: _BANDS * _BAND_ROWS].astype("<u4").reshape(_BANDS, _BAND_ROWS)
    return Fingerprint(
        xxh3_64_digest(title + (page.text + pictures).encode(errors="replace")),
        title,
        (nibbles[::2] << 4 | nibbles[1::2]).tobytes(),
        xxh3_64_digest(name)[:5],
        tuple(xxh3_64_digest(name + row.tobytes())[:5] for row in rows),
        xxh3_64_digest(name)[0],
    )


def _name_of(page: Page) -> bytes:
    """What the page calls itself. Products that share a long template differ in this."""
    shown = [part for part in _TITLE_PARTS.split(page.title)[:8] if part and part in page.text]
    return "\n".join(sorted({*page.headings, *shown})).encode(errors="replace")
