import random

import pytest

from crawler.results import known_nodes


@pytest.mark.parametrize("slots", [1, 7, 100_000])
def test_each_url_gets_its_own_node_however_few_the_slots(monkeypatch, slots):
    monkeypatch.setattr(known_nodes, "_LATEST", 2)
    nodes, asked = {"": 1, "data:": None} | {f"http://h/{n}": n + 2 for n in range(50)}, []
    look_up = known_nodes.remembering(lambda href: asked.append(href) or nodes[href], slots)
    hrefs = random.Random(0).choices(list(nodes), k=2000)
    assert list(map(look_up, hrefs)) == [nodes[href] for href in hrefs]
    assert (len(asked) < 500) == (slots > len(nodes))
