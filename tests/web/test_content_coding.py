import gzip
import io
import random
import sys
import tracemalloc
import zlib

import brotli
import pytest
from scrapy import Request
from scrapy.downloadermiddlewares.httpcompression import HttpCompressionMiddleware
from scrapy.http import Response
from scrapy.utils.defer import ensure_awaitable
from scrapy.utils.test import get_crawler

from crawler.web.content_coding import ACCEPTED, BadCoding, TooLarge, decode_body

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


def text(size, seed=0):
    chance = random.Random(seed)
    words = [chance.randbytes(chance.randint(1, 6)).hex().encode() for _ in range(500)]
    return b" ".join(chance.choices(words, k=size // 3 + 1))[:size]


def raw_deflate(data):
    return zlib.compress(data, wbits=-15)


def named_gzip(data):
    with gzip.GzipFile("page.html", "wb", fileobj=(packed := io.BytesIO())) as file:
        file.write(data)
    return packed.getvalue()


def gzip_with_every_field(data):
    header = b"\x1f\x8b\x08\x1e\0\0\0\0\0\3" + b"\3\0a\0b" + b"name\0" + b"comment\0" + b"\0\0"
    return header + gzip.compress(data)[10:]


PAGE = text(600_000)
HEAD, TAIL = PAGE[:1000], PAGE[1000:]
PACKERS = {
    "gzip": [gzip.compress, named_gzip, gzip_with_every_field],
    "deflate": [zlib.compress, raw_deflate],
    "br": [lambda data: brotli.compress(data, quality=1)],
    "zstd": [zstd.compress],
}
SENT = {
    "two members": (["gzip"], gzip.compress(HEAD) + named_gzip(TAIL)),
    "padded members": (["x-gzip"], gzip.compress(HEAD) + bytes(9) + gzip.compress(TAIL)),
    "junk after gzip": (["GZip"], gzip.compress(PAGE) + b"<!-- 0.2 s -->"),
    "wrong checksum": (["gzip"], gzip.compress(PAGE)[:-8] + b"12345678"),
    "no trailer": (["gzip"], gzip.compress(PAGE)[:-8]),
    "junk after deflate": (["deflate"], raw_deflate(PAGE) + b"junk" * 20_000),
    "gzip called deflate": (["deflate"], gzip.compress(PAGE)),
    "two frames": (["zstd"], zstd.compress(HEAD) + zstd.compress(TAIL)),
    "in one header": (["deflate , gzip"], gzip.compress(zlib.compress(PAGE))),
    "in two headers": (["gzip", "zstd"], zstd.compress(gzip.compress(PAGE))),
    "identity": (["gzip, identity", ""], gzip.compress(PAGE)),
    "unknown": (["UTF-8"], PAGE),
    "under an unknown one": (["br, rot13, gzip"], gzip.compress(PAGE)),
    "none": ([], PAGE),
}


@pytest.mark.parametrize("case", SENT)
def test_what_servers_send_is_decoded_whole(case):
    codings, body = SENT[case]
    assert decode_body(body, codings) == PAGE


@pytest.mark.parametrize("coding", ACCEPTED.split(", "))
def test_a_body_in_another_coding_is_refused_but_an_empty_one_is_not(coding):
    assert decode_body(b"", [coding]) == b""
    with pytest.raises(BadCoding, match=coding):
        decode_body(b"Not packed at all, whatever the header says.", [coding])


@pytest.mark.parametrize("coding", PACKERS)
def test_the_limit_is_exact_and_a_bomb_is_not_inflated(coding):
    pack = PACKERS[coding][0]
    assert decode_body(pack(PAGE), [coding], len(PAGE)) == PAGE
    with pytest.raises(TooLarge):
        decode_body(pack(PAGE), [coding], len(PAGE) - 1)
    bomb = pack(bytes(50_000_000))
    tracemalloc.start()
    try:
        with pytest.raises(TooLarge):
            decode_body(bomb, [coding], 100_000)
        assert tracemalloc.get_traced_memory()[1] < 3_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("coding", PACKERS)
async def test_it_takes_all_that_scrapy_takes(coding):
    scrapys = HttpCompressionMiddleware.from_crawler(get_crawler())
    request, chance, compared = Request("http://h/"), random.Random(coding), 0
    for seed in range(200):
        parts = [
            text(chance.choice([0, 1, 50, 5000, 150_000]), seed) * chance.choice([1, 1, 4])
            for _ in range(chance.choice([1, 1, 2, 3]))
        ]
        body = b"".join(chance.choice(PACKERS[coding])(part) for part in parts)
        cut = chance.choice([len(body), len(body) - chance.randrange(12), chance.randrange(9999)])
        is_cut = cut < len(body)
        body = body[:cut] if is_cut else body + chance.choice([b"", b"\0\0", b"\njunk"])
        response = Response(request.url, headers={"Content-Encoding": coding}, body=body)
        try:
            expected = (await ensure_awaitable(scrapys.process_response(request, response))).body
        except Exception:  # Which it raises depends on its version. The count below is the check.
            continue
        decoded = decode_body(body, [coding])
        # Of a stream that breaks off, isal may keep back the last bytes that zlib gives.
        assert decoded.startswith(expected[:-2] if is_cut else expected), seed
        assert b"".join(parts).startswith(decoded), seed
        compared += 1
    assert compared > 50
