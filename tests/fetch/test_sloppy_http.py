import itertools
import random

from crawler.fetch import sloppy_http
from crawler.fetch.sloppy_http import HeadMender, mend_head

SENT = b"HTTP/1.1 100 Go\n\nHTTP/1.1 200 OK\nno header\nContent-Length : 3, 3\n\ntea and more"
MENDED = b"HTTP/1.1 100 Go\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 3\r\n\r\ntea"


def test_a_head_is_mended_however_it_is_cut_into_packets():
    rng = random.Random(0)
    for _ in range(300):
        cuts = sorted(rng.sample(range(1, len(SENT)), rng.randrange(12)))
        mender = HeadMender()
        packets = (SENT[start:end] for start, end in itertools.pairwise([0, *cuts, None]))
        assert b"".join(piece for each in packets for piece in mender.feed(each)) == MENDED
        assert mender.has_surplus


def test_a_head_that_passes_for_sound_would_have_been_mended_to_the_same(monkeypatch):
    rng = random.Random(0)
    sound = [b"Content-Length: 3", b"Transfer-Encoding: chunked", b"A: b c", b"Date: 1"] * 3
    odd = [b"content-length: 4", b"TRANSFER-ENCODING: gzip", b"A: b ", b"A:  b", b" b", b"A : b"]
    fields = [*sound, *odd, b"A: \1", b"A: ", b"Content-Length: 3, 3", b"A: b\nC: d"]
    heads = [
        b"\r\n".join([b"HTTP/1.1 200 OK", *rng.choices(fields, k=rng.randrange(5))]) + b"\r"
        for _ in range(3000)
    ]

    def mended():
        return [(sorted(head.split(b"\r\n")), size) for head, size in map(mend_head, heads)]

    assert 200 < sum(map(bool, map(sloppy_http._SOUND_HEAD, heads))) < 2000
    quickly = mended()
    monkeypatch.setattr(sloppy_http, "_SOUND_HEAD", lambda _: None)
    assert quickly == mended()
