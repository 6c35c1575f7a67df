import pytest

from crawler.errors import CrawlError
from crawler.strategies import Options, load_strategy, strategy_name
from crawler.strategies.steps import next_refresh


def test_names_are_forgiving():
    assert [strategy_name(typed) for typed in ("OPIC", "best_first", "a.b:C")] == [
        "opic",
        "best-first",
        "a.b.C",
    ]


@pytest.mark.parametrize(
    ("name", "weights", "cause"),
    [
        ("absent.Mine", {}, "No module named 'absent'"),
        ("json.loads", {}, "not a subclass"),
        ("crawler.strategies.GraphStrategy", {}, "rank, score_links"),
        ("shark", {}, "needs a topic"),
        ("hybrid", {"backlink": 1}, "Did you mean backlinks"),
        ("hybrid", {"similarity": 1}, "a topic"),
    ],
)
def test_what_is_wrong_with_a_strategy_is_named(name, weights, cause):
    with pytest.raises(CrawlError, match=cause):
        load_strategy(name, Options(weights=weights))


def test_refreshes_grow_apart_unless_their_interval_is_set():
    growing, fixed = (load_strategy("pagerank", Options(refresh_pages=k)) for k in (None, 7))
    assert [next_refresh(growing, n) for n in (0, 5000)] == [20, 5500]
    assert next_refresh(fixed, 5000) == 5007
