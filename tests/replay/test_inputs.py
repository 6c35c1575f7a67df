"""What `scrapy compare` makes of the files and budgets that it is given."""

import gzip

import pytest

from crawler.errors import CrawlError
from crawler.replay.changes import Changes, ChangingPage
from crawler.replay.freshness import FreshnessComparison
from crawler.replay.graph_files import read_graph

GRAPH = b"3\n1 2\n2\n\n"
DAY = 86400


def read(tmp_path, name, content):
    (path := tmp_path / name).write_bytes(content)
    return read_graph(path, None)


@pytest.mark.parametrize(
    ("name", "content"),
    [("graph.txt", b"\xef\xbb\xbf\r\n3\r\n1 2\r\n2\r\n\r\n"), ("GRAPH.GZ", gzip.compress(GRAPH))],
    ids=["from an editor", "gzipped"],
)
def test_a_graph_as_people_save_it(tmp_path, name, content):
    assert read(tmp_path, name, content).links == [[1, 2], [2], []]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b'{"source": 0, "target": 1}\n{"source": 1, "target": 0}\n', "links to no other"),
        (b"0 1\n1 2\n", "line 1, .* Give a line for each node"),
        (b'{"links": [1]}\n1\n', "line 2"),
        (GRAPH.decode().encode("utf-16"), "not text in UTF-8"),
    ],
)
def test_a_file_of_another_kind_is_refused(tmp_path, content, cause):
    with pytest.raises(CrawlError, match=cause):
        read(tmp_path, "graph.txt", content)


@pytest.mark.parametrize(
    ("days", "rates", "shown"),
    [
        (0.9, [100 / DAY, 500 / DAY], ["100/d", "500/d"]),
        (0.9, [5 / 3600], ["5/h"]),
        (30, [0.5 / DAY, 2 / DAY], ["0.5/d", "2/d"]),
    ],
)
def test_budgets_are_shown_as_round_numbers(days, rates, shown):
    changes = Changes("one", [ChangingPage("a", [1])], 0, days * DAY)
    assert FreshnessComparison(changes, rates).budgets == shown
