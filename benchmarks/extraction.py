"""Word F1 and CPU time of the main content, beside trafilatura's if that is installed.

python -m benchmarks.extraction FOLDER
"""

import argparse
import time
from collections import defaultdict
from importlib.util import find_spec
from pathlib import Path
from statistics import mean

from benchmarks.extraction_data import read_cases, word_f1
from crawler.pages.content import read_content
from crawler.pages.document import Document
from crawler.web.urls import parse_url

URL = parse_url("http://example.org/")


def extractors():
    """Each takes a page's bytes, as a crawl has them."""
    found = {
        "Crawlrank": lambda body: read_content(Document(URL, "text/html; charset=utf-8", body)).text
    }
    if find_spec("trafilatura"):
        import trafilatura

        found["trafilatura"] = lambda body: trafilatura.extract(body.decode()) or ""
    return found


def measure(cases):
    """They take turns page by page, so that a busy machine slows them alike."""
    tools, scores, seconds = extractors(), defaultdict(lambda: defaultdict(list)), defaultdict(list)
    for case in cases:
        body = case["html"].encode(errors="replace")
        rows = [f"held out: {case['kind']}", "held out"] if case["is_held_out"] else ["fitted to"]
        for name, extract in tools.items():
            started = time.process_time()
            text = extract(body)
            seconds[name].append(time.process_time() - started)
            for row in [*rows, "all"]:
                scores[row][name].append(word_f1(text, case["text"]))
    return scores, seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with *.jsonl.xz of `kind`, `html` and `text`")
    scores, seconds = measure(read_cases(parser.parse_args().folder))
    print(f"{'Word F1':<26}{'pages':>6}" + "".join(f"{name:>13}" for name in seconds))
    for row, by_tool in sorted(scores.items()):
        figures = "".join(f"{mean(each):>13.3f}" for each in by_tool.values())
        print(f"{row:<26}{len(by_tool['Crawlrank']):>6}{figures}")
    times = "".join(f"{mean(each) * 1000:>13.1f}" for each in seconds.values())
    print(f"{'CPU ms a page':<32}{times}")


if __name__ == "__main__":
    main()
