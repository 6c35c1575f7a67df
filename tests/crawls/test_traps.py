"""Traps are cut off, and what only looks like one is crawled whole."""

import random
from collections import Counter

import pytest

from crawler.strategies import BUILT_IN
from tests.support.servers import html, prose

TEMPLATE = prose("template")
PAGES = 130


def wild_site(asked):
    kind, _, rest = asked.path[1:].partition("/")
    rng, n = random.Random(asked.path), int(rest) if rest.isdigit() else 0
    onward = [f"/{kind}/{n + 1}"] if n < PAGES else []
    match kind:
        case "":
            starts = ["calendar", "same", "catalogue", "gallery"]
            return html("/maze/", "/anything/x", "/shop/?visit=a", *(f"/{s}/1" for s in starts))
        case "maze":
            return html("deeper/", text=prose(rest))
        case "calendar":
            days = [f"/calendar/{rng.randrange(10**6)}" for _ in range(3)]
            return html(
                f"/calendar/{n + 1}", *days, text=f"Day {n}: free. Printed 10:{n % 50 + 10}:00"
            )
        case "anything":
            return html(*(f"{rng.random()}" for _ in range(4)), text=f"Welcome to {asked.path}")
        case "shop":
            return html(f"/shop/?visit={rng.random()}", text=prose("shop"))
        case "same":  # Every page of this list reads the same, and its items come after "next".
            return html(*onward, f"/item/{n}", text=TEMPLATE)
        case "item":
            return html(text=prose(n, 10))
        case "catalogue":
            return html(*onward, title=f"Product {n}", text=f"Product {n} {TEMPLATE}")
        case "gallery":
            return html(*onward, text=f'<img src="/{n}.jpg">')


@pytest.mark.parametrize("strategy", BUILT_IN)
def test_traps_end_and_real_pages_are_all_fetched(bench, strategy):
    site = bench.site(wild_site)
    worker = bench.crawl(site.url, strategy=strategy, topic="product", max_pages=3000)
    counts = Counter(path.split("/")[1] for path in site.paths)
    assert [counts[kind] for kind in ("same", "item", "catalogue", "gallery")] == [PAGES] * 4
    assert counts["maze"] == 4 and all(counts[k] < 125 for k in ("calendar", "anything", "shop"))
    assert "repeating path (1)" in worker.log
    assert "trap (" in worker.log


def test_cutting_can_be_turned_off(bench):
    site = bench.site(wild_site)
    bench.crawl(site.url + "calendar/1", cut_traps="false", max_pages=200)
    assert len(site.paths) == 200
