"""No one page may take the memory that a job's search and exports need."""

import json
import random
import subprocess
import sys

import pytest

from crawler.pages import lines, pieces
from crawler.pages.document import Document
from crawler.pages.reader import PageReader
from crawler.results.reading import parse
from crawler.web.urls import parse_url
from tests.support.exporting import StoredJob

PARTS = (
    "<p>word{n} <b>bo</b>ld</p>",
    "<table><tr><td>cell{n}</td><td>next</td></tr><tr><td>a</td><td>b</td></tr></table>",
    "<ul><li><a href=link{n}>anchor{n}</a></li></ul>",
    "<script>if (a<b) write('<p>code{n}</p>')</script>",
    "<nav><p>menu{n}</p><p>more</p></nav>",
    "<!-- <p>remark{n}</p> -->",
)
# ru_maxrss would start from that of the process which ran this one.
READING = """
import json, sys
from pathlib import Path
from crawler.results.search import open_index
hits = open_index(Path(sys.argv[1])).search("last").total
status = Path("/proc/self/status").read_text()
print(json.dumps([hits, int(status.partition("VmHWM:")[2].split()[0])]))
"""


def test_a_page_in_pieces_reads_as_it_does_whole():
    chance, reader = random.Random(1), PageReader(anchors=True)
    body = "".join(chance.choice(PARTS).format(n=n) for n in range(45_000))
    source = f"<title>Large</title><base href=/base/><h1>Heading</h1>{body}"
    document = Document(parse_url("http://h/"), "text/html", source.encode())
    assert pieces.is_too_large_for_a_tree(source)
    whole, pieced = reader.read(document), parse(document, reader)
    for field in ("title", "text", "headings", "links", "anchors"):
        assert getattr(pieced, field) == getattr(whole, field), field


def test_a_long_text_is_tidied_like_a_short_one():
    words = "".join(random.Random(2).choices(["a", "bc", " ", "\n "], k=1_500_000))
    assert lines.tidy(words) == " ".join(words.split())


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_large_table_is_searched_to_its_end_in_little_memory(tmp_path):
    job = StoredJob(tmp_path / "crawls/job")
    job.add("http://h/", f"<table>{'<tr><td>a<td>b<td>c' * 100_000}<tr><td>last</table>")
    command = [sys.executable, "-c", READING, tmp_path / "crawls/job"]
    hits, kilobytes = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert hits == 1
    assert kilobytes < 250_000
