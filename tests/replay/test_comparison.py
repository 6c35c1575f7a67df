"""Which strategy `scrapy compare` names for each measure."""

import json

from crawler.replay.comparison import Comparison
from crawler.replay.graph_files import read_graph
from crawler.replay.tables import as_data, as_text
from crawler.strategies import Options, load_strategy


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
