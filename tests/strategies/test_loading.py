import pytest

from crawler.errors import CrawlError
from crawler.strategies import Options, load_strategy, strategy_name


def test_names_are_forgiving():
    assert [strategy_name(typed) for typed in ("OPIC", "best_first", "a.b:C")] == [
        "opic",
        "best-first",
        "a.b.C",
    ]


@pytest.mark.parametrize(
    ("name", "topic", "cause"),
    [
        ("absent.Mine", None, "No module named 'absent'"),
        ("json.loads", None, "not a subclass"),
        ("crawler.strategies.GraphStrategy", None, "rank, score_links"),
        ("best-first", "the ...", "no word"),
    ],
)
def test_what_is_wrong_with_a_strategy_is_named(name, topic, cause):
    with pytest.raises(CrawlError, match=cause):
        load_strategy(name, Options(topic))


def test_refreshes_grow_apart_unless_their_interval_is_set():
    growing, fixed = (load_strategy("pagerank", Options(refresh_pages=k)) for k in (None, 7))
    assert [growing.pages_until_refresh(n) for n in (0, 5000)] == [20, 500]
    assert fixed.pages_until_refresh(5000) == 7
