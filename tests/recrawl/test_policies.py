"""The revisit policies' arithmetic, and what it achieves on generated changes."""

import math
import random
from statistics import mean

import pytest

from crawler.recrawl import POLICIES, load_policy
from crawler.recrawl.base import LEAST_SHARE, MOST_SHARE, Budget, Observation
from crawler.recrawl.optimum import best_share
from crawler.replay.changes import Changes, ChangingPage
from crawler.replay.revisits import RevisitReplay
from crawler.web.urls import parse_url
from tests.support.workloads import DAY, mixed, sections

URL = parse_url("http://site.test/a")
BUDGET = Budget(100, 100)


def verdict_after(name, visits, budget=BUDGET):
    policy = load_policy(name)
    verdict = policy.verdict_on(Observation(URL), budget)
    for interval, changed in visits:
        verdict = policy.verdict_on(Observation(URL, interval, changed, verdict.history), budget)
    return verdict


def stale(changes, name, a_day):
    return RevisitReplay(changes, load_policy(name), a_day / DAY).run()


@pytest.mark.parametrize("name", POLICIES)
def test_an_unknown_page_has_share_1(name):
    assert verdict_after(name, [], Budget(100, 30)).share == 1


@pytest.mark.parametrize("name", POLICIES)
def test_any_visits_give_a_usable_verdict(name):
    chance, policy, history, totals = random.Random(1), load_policy(name), b"odd", ()
    for _ in range(1500):
        mean_interval = 10 ** chance.uniform(-3, 9)
        budget = Budget(mean_interval, mean_interval * chance.uniform(LEAST_SHARE, 8))
        interval = chance.choice([None, 0, -1, *[10 ** chance.uniform(-6, 10)] * 9])
        weight = chance.choice([0, 1e-9, 1, 1e9])
        seen = Observation(URL, interval, chance.random() < 0.5, history, weight, totals)
        share, rate, history, evidence, keep = policy.verdict_on(seen, budget)
        assert LEAST_SHARE <= share <= MOST_SHARE and 0 < rate < math.inf and len(history) <= 12
        if evidence:
            totals = [t * keep + e for t, e in zip(totals or [0] * 4, evidence, strict=True)]


@pytest.mark.parametrize("rate", [0.002, 0.01, 0.02])
def test_the_rate_is_found_from_uneven_visits(rate):
    chance, found = random.Random(2), []
    for _ in range(60):
        intervals = [chance.choice([10, 50, 250]) for _ in range(60)]
        visits = [(each, chance.expovariate(rate) < each) for each in intervals]
        found.append(verdict_after("uniform", visits).rate)
    assert mean(found) == pytest.approx(rate, rel=0.25)


def test_uniform_learns_for_a_later_policy():
    kept = verdict_after("uniform", [(100, False)] * 10)
    seen = Observation(URL, 100, False, kept.history)
    assert kept.share == 1 and load_policy("history").verdict_on(seen, BUDGET).share < 0.25


def test_shares_are_those_of_the_optimum():
    def gain(changes, weight):
        z = changes / best_share(changes, weight, BUDGET)
        return weight * (1 - math.exp(-z) * (1 + z)) / changes

    for changes, weight in [(0.01, 1), (0.3, 1), (1.2, 1), (5, 20), (0.1, 0.2)]:
        assert gain(changes, weight) == pytest.approx(0.5, rel=0.01)


@pytest.mark.parametrize("scale", [1e-3, 1e6])
def test_the_time_scale_does_not_matter(scale):
    visits = [(80, True), (30, False), (200, True), (120, False)]
    scaled = [(interval * scale, changed) for interval, changed in visits]
    share = verdict_after("history", scaled, Budget(100 * scale, 100 * scale)).share
    assert share == pytest.approx(verdict_after("history", visits).share, rel=0.01)


def test_changing_pages_are_preferred_within_a_few_rounds():
    pages = [ChangingPage(str(n), [*range(1, 32, 2)] * (n < 6)) for n in range(61)]
    replay = RevisitReplay(Changes("quick", pages, 0, 18), load_policy("history"), 15, least=0.5)
    replay.run()
    assert min(replay.shares[:6]) > 3 * max(replay.shares[6:])


@pytest.mark.parametrize("name", ["history", "cluster"])
@pytest.mark.parametrize("slower", [1, 1000])
def test_shares_keep_their_scale_even_if_politeness_is_the_limit(name, slower):
    """The policy is told of a budget that is `slower` times what the pages really get."""

    class Hurried(type(load_policy(name))):
        def judge(self, seen, budget):
            return super().judge(seen, Budget(budget.mean_interval / slower, budget.pace / slower))

    hot = [ChangingPage(f"http://a.test/hot/{n}", [*range(n, 16000, 10)]) for n in range(2)]
    cold = [ChangingPage(f"http://a.test/cold/{n}") for n in range(6)]
    replay = RevisitReplay(Changes("long", hot + cold, 0, 16000), Hurried(), 1)
    replay.run()
    assert 0.2 < mean(replay.shares) < 2
    assert min(replay.visits[:2]) > 4 * max(replay.visits[2:]) > 500


def test_history_beats_uniform_and_impact_beats_both_where_weights_differ():
    changes = mixed(150, 200, weighted=True)
    uniform, history, impact = (stale(changes, name, 15) for name in list(POLICIES)[:3])
    assert history.plain < uniform.plain
    assert impact.weighted < 0.85 * min(uniform.weighted, history.weighted)


def test_cluster_beats_both_where_sections_differ_and_visits_are_few():
    changes = sections(600, 150)
    uniform, history, cluster = (stale(changes, n, 20) for n in ("uniform", "history", "cluster"))
    assert cluster.plain < min(0.9 * uniform.plain, history.plain)


def test_cluster_samples_a_group_and_lends_its_rate():
    policy, totals, sampled = load_policy("cluster"), [0.0] * 4, []
    for n in range(400):
        seen = Observation(parse_url(f"http://site.test/{n}"), 100, False, b"", 1, totals)
        verdict = policy.verdict_on(seen, BUDGET)
        sampled.append(bool(verdict.evidence))
        assert verdict.history == b""
        if verdict.evidence:
            totals = [t * verdict.keep + e for t, e in zip(totals, verdict.evidence, strict=True)]
    assert all(sampled[:20]) and 0.1 < mean(sampled[100:]) < 0.4
    assert policy.verdict_on(Observation(URL, group_totals=totals), BUDGET).share < 0.2


def test_groups_follow_pattern_type_and_size():
    def group(path, content_type="text/html", size=9000):
        return load_policy("cluster").group_of(
            parse_url(f"http://a.test{path}"), content_type, size
        )

    assert group("/news/1") == group("/news/other", "text/html; charset=utf-8", 11000)
    others = group("/docs/1"), group("/news/1", "application/pdf"), group("/news/1", size=900000)
    assert len({group("/news/1"), *others}) == 4


def test_a_page_too_fast_to_keep_fresh_gets_less():
    assert best_share(8, 1, BUDGET) < best_share(1, 1, BUDGET) / 4
