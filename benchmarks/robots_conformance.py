"""Runs the cases of github.com/google/robotstxt-spec-test, and lists those that differ.

.venv/bin/python -m benchmarks.robots_conformance FOLDER_OF_TEXTPROTO_FILES
"""

import codecs
import re
import sys
from collections import Counter
from pathlib import Path

from crawler.web.robots import RobotsRules, robots_text
from crawler.web.urls import parse_url

STRING = rb'"(?:[^"\\]|\\.)*"'
FIELD = re.compile(rb"#.*|(\w+):\s*((?:%s\s*)+|[A-Z_]+)" % STRING)


def read_cases(path):
    cases, robots = [], b""
    for name, value in FIELD.findall(path.read_bytes()):
        parts = re.findall(STRING, value)
        value = b"".join(codecs.escape_decode(part[1:-1])[0] for part in parts) if parts else value
        if name == b"robotstxt":
            robots = value
        elif name == b"testurl":
            cases.append({"robots": robots, "url": value.decode(), "test_type": "STANDARD"})
        elif name in (b"useragent", b"expected_outcome", b"test_type"):
            cases[-1][name.decode()] = value.decode()
    return cases


def main(folder):
    tally = Counter()
    for path in sorted(Path(folder).glob("*.textproto")):
        for case in read_cases(path):
            rules = RobotsRules(robots_text(case["robots"]), case["useragent"])
            url = parse_url(case["url"])
            allowed = rules.allows(url.href if url else case["url"])
            agrees = allowed == (case["expected_outcome"] == "ALLOWED")
            tally[case["test_type"], "agree" if agrees else "differ"] += 1
            if not agrees:
                print(path.stem, case)
    for (kind, verdict), count in sorted(tally.items()):
        print(f"{kind}: {count} {verdict}")


if __name__ == "__main__":
    main(sys.argv[1])
