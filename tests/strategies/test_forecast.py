import numpy as np
import pytest

from crawler.strategies import Options, Parent, load_strategy
from crawler.strategies.forecast import imputed_ranks
from crawler.strategies.graph import Graph
from crawler.strategies.link_marks import Mark, mark_links
from crawler.strategies.row_format import URL_END
from crawler.strategies.rows import pack_row
from crawler.strategies.steps import rescore
from crawler.web.urls import Url, parse_url
from tests.support.driver import random_graph


def url(path):
    return Url(*parse_url(path if "://" in path else f"http://site{path}"))


def rows_of(strategy, links):
    return {
        url(path).key: pack_row(
            strategy, Parent(url(path).href, 0, 1.0), [*map(url, targets.split())], False, 0.0
        )
        for path, targets in links.items()
    }


def as_released(row, path):
    """0aafafb ended a row with its URL."""
    return row[: row.index(url(path).href.encode() + URL_END)] + url(path).href.encode()


@pytest.mark.parametrize(
    ("link", "marks"),
    [
        ("/a/b.html", 0),
        ("/a/b?next=/c/", 0),
        ("/a/index.php?title=B", 0),
        ("/a/Index.html", Mark.FRONT_PAGE),
        ("/a/b/", Mark.FRONT_PAGE | Mark.OTHER_FOLDER),
        ("http://other/a/b.html", Mark.OTHER_FOLDER),
    ],
)
def test_marks(link, marks):
    assert mark_links("http://site/a/page.html", [url(link)]) == bytes([marks])


@pytest.mark.parametrize("seed", range(5))
def test_the_walk_neither_makes_nor_loses_rank(seed):
    pages = list(random_graph(seed).items())
    links = {f"/{n}": " ".join(f"/{t}" for t in to) for n, to in pages[: len(pages) // 3]}
    ranks = imputed_ranks(Graph(rows_of(load_strategy("hybrid", Options()), links)))
    assert ranks.min() > 0 and np.isclose(ranks.mean(), 1)


@pytest.mark.parametrize("weights", [{}, {"importance": 1, "location": 0.01}], ids=str)
def test_rows_without_marks_rank_beside_rows_with_them(weights):
    strategy = load_strategy("hybrid", Options(weights=weights))
    rows = rows_of(strategy, {"/": "/old /new", "/old": "/a /b/", "/new": "/c /d/"})
    for path in ("/", "/old"):
        rows[url(path).key] = as_released(rows[url(path).key], path)
    scores = dict(zip(*rescore(strategy, rows), strict=True))
    a, b, c, d = (scores[url(path).key] for path in ("/a", "/b/", "/c", "/d/"))
    assert a == pytest.approx(b) == pytest.approx(c) and d > 1.1 * c
