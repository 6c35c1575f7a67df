"""Which strategy `scrapy compare` names for each measure."""

import json

from crawler.replay.comparison import Comparison
from crawler.replay.graph_files import read_graph
from crawler.replay.tables import as_data, as_text
from crawler.strategies import Options, load_strategy
from tests.support.servers import prose


def compared(tmp_path, nodes, *names):
    (path := tmp_path / "graph.jsonl").write_text("\n".join(map(json.dumps, nodes)))
    comparison = Comparison(read_graph(path, None))
    comparison.run({name: load_strategy(name, Options()) for name in names}, lambda name: None)
    return comparison


def test_the_best_is_the_earliest_and_never_the_oracle(tmp_path):
    # Both end with everything, but only `dfs` goes straight to the pair that holds the rank.
    nodes = [{"links": links} for links in ([1, 2, 3, 4], [5], [], [], [], [6], [5])]
    comparison = compared(tmp_path, nodes, "bfs", "dfs")
    assert as_data(comparison)["best"] == {"pagerank": ["dfs"]}
    assert as_text(comparison).endswith("Best for PageRank: dfs")


def test_none_is_named_if_all_are_level(tmp_path):
    comparison = compared(tmp_path, [{"links": [1]}, {"links": [2]}, {}], "bfs", "dfs")
    assert as_data(comparison)["best"] == {"pagerank": []}
    assert "Best" not in as_text(comparison)


def test_none_is_named_for_a_lead_too_small_to_matter(tmp_path):
    # Page 1 has no text. `bfs` takes it early and `dfs` late, which puts `dfs` one page ahead.
    texts = [{"text": prose(f"page {number}", 200)} for number in range(200)]
    nodes = [{"links": [2, 1]}, {}, {"links": list(range(3, 203))}, *texts]
    comparison = compared(tmp_path, nodes, "bfs", "dfs")
    orders = as_data(comparison)["orders"]
    assert orders["dfs"]["means"]["content"] > orders["bfs"]["means"]["content"]
    assert as_data(comparison)["best"]["content"] == []
    assert "Best for new content" not in as_text(comparison)


def test_a_text_is_new_content_only_where_an_order_first_meets_it(tmp_path):
    one, other = prose("one", 200), prose("other", 200)
    nodes = [{"links": [1, 2]}, {"links": [3], "text": one}, {"text": one}, {"text": other}]
    comparison = compared(tmp_path, nodes, "bfs", "dfs")
    found = {curve.name: curve.values["content"].tolist() for curve in comparison.curves}
    assert (found["bfs"], found["dfs"]) == ([0, 0, 1, 1, 2], [0, 0, 1, 2, 2])
    assert "Best for new content: dfs" in as_text(comparison)
