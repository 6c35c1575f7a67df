"""Traps are cut off, and what only looks like one is crawled whole."""

import random
from collections import Counter

import pytest

from crawler.strategies import BUILT_IN
from tests.support.bench import FAST
from tests.support.servers import html, prose

TEMPLATE = prose("template")
PAGES = 115  # A trap is cut after 100.


def wild_site(asked):
    kind, _, rest = asked.path[1:].partition("/")
    rng, n = random.Random(asked.path), int(rest) if rest.isdigit() else 0
    onward = [f"/{kind}/{n + 1}"] if n < PAGES else []
    match kind:
        case "forks":
            return html("/calendar/1", "/anything/x", "/same/1")
        case "chains":
            return html("/maze/", "/shop/?visit=a", "/catalogue/1", "/gallery/1")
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
            return html(text=f"Product {prose(n, 10)}")
        case "catalogue":
            return html(*onward, title=f"Product {n}", text=f"Product {n} {TEMPLATE}")
        case "gallery":
            return html(*onward, text=f'<img src="/{n}.jpg">')


def crawl_from(bench, start, **options):
    site = bench.site(wild_site)
    worker = bench.crawl(site.url + start, max_pages=3000, **options)
    return Counter(path.split("/")[1] for path in site.paths), worker.log


@pytest.mark.parametrize("strategy", BUILT_IN)
def test_in_any_order_traps_end_and_real_pages_are_all_fetched(bench, strategy):
    counts, log = crawl_from(bench, "forks", strategy=strategy, topic="product")
    assert counts["same"] == counts["item"] == PAGES and "trap (" in log
    # The first page and its four links precede the count, and what is leased at the cut goes on.
    most = 105 + 4 * FAST["CONCURRENT_REQUESTS_PER_DOMAIN"]
    assert 100 < counts["calendar"] <= most and 100 < counts["anything"] <= most


def test_endless_chains_end_and_long_ones_are_fetched_whole(bench):
    """A chain leaves a strategy no choice, so one will do."""
    counts, log = crawl_from(bench, "chains")
    assert counts["catalogue"] == counts["gallery"] == PAGES
    assert counts["maze"] == 4 and 100 < counts["shop"] < 125
    assert "repeating path (1)" in log and "trap (" in log


def test_cutting_can_be_turned_off(bench):
    site = bench.site(wild_site)
    bench.crawl(site.url + "calendar/1", cut_traps="false", max_pages=200)
    assert len(site.paths) == 200
