"""Runs web-platform-tests' URL cases and html5lib's encoding cases, and lists those that differ.

.venv/bin/python -m benchmarks.web_conformance urltestdata.json FOLDER_OF_DAT_FILES
"""

import json
import re
import sys
from collections import Counter
from pathlib import Path

from frostwork.encoding import resolve_label

from crawler.pages.document import Document
from crawler.web.urls import USUAL_CANONICALIZER, LinkResolver, Url, parse_url

HTTP = ("http:", "https:")


def url_cases(path):
    for case in json.loads(path.read_text()):
        if isinstance(case, str):
            continue
        base, expected = case["base"], None
        if case.get("protocol") in HTTP:
            # What goes out has no fragment and no credentials.
            target = case["href"].split("/", 3)[3].partition("#")[0]
            expected = f"{case['protocol']}//{case['host']}/{target}"
        if base and base.startswith(HTTP):
            url = LinkResolver(parse_url(base).href).resolve(case["input"])
        else:
            url = USUAL_CANONICALIZER.read(case["input"], base)
        kind = "http(s) URLs" if expected else "invalid or other URLs"
        yield kind, (case["input"], base), url.href if isinstance(url, Url) else None, expected


def encoding_cases(folder):
    url = parse_url("http://example.org/")
    for path in sorted(folder.glob("*.dat")):
        for body, label in re.findall(rb"#data\n(.*?)\n#encoding\n(\S+)", path.read_bytes(), re.S):
            found, expected = (
                Document(url, "text/html", body).encoding,
                resolve_label(label.decode()),
            )
            if found != expected and body.decode(found, "replace") == body.decode(expected):
                yield f"encodings, {found} for {expected} with the same text", body, True, True
            else:
                yield "encodings", body[:200], found, expected


def main(urls, encodings):
    tally = Counter()
    for kind, case, found, expected in [*url_cases(Path(urls)), *encoding_cases(Path(encodings))]:
        tally[kind, "agree" if found == expected else "differ"] += 1
        if found != expected:
            print(f"{case!r}: {found!r}, not {expected!r}")
    for (kind, verdict), count in sorted(tally.items()):
        print(f"{kind}: {count} {verdict}")


if __name__ == "__main__":
    main(*sys.argv[1:])
