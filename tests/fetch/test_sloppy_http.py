import itertools
import random

from crawler.fetch.sloppy_http import HeadMender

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
