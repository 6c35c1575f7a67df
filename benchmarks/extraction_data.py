"""Pages with their main text, split by site into a part to fit to and a part to measure on."""

import json
import lzma
import re
from collections import Counter

from xxhash import xxh32_intdigest

HELD_OUT = 0.3
_OWN_ADDRESS = re.compile(r"<(?:link[^<>]*canonical|meta[^<>]*og:url)[^<>]*>")
_HOST = re.compile(r"//(?:www\.)?([\w.-]+)")


def read_cases(folder):
    """Each has `kind`, `html`, `text` and `is_held_out`."""
    cases = []
    for path in sorted(folder.glob("*.jsonl.xz")):
        with lzma.open(path, "rt", encoding="utf-8") as lines:
            cases += map(json.loads, lines)
    if not cases:
        raise SystemExit(f"There is no *.jsonl.xz with pages in {folder}.")
    for case in cases:
        address = _OWN_ADDRESS.search(case["html"])
        host = address and _HOST.search(address[0])
        site = host[1] if host else case["html"]
        case["is_held_out"] = xxh32_intdigest(site.encode(errors="replace")) < HELD_OUT * 2**32
    return cases


def words_of(text):
    return re.findall(r"\w+", text.lower())


def word_f1(text, truth):
    got, wanted = Counter(words_of(text)), Counter(words_of(truth))
    return 2 * (got & wanted).total() / (got.total() + wanted.total()) if got or wanted else 1
