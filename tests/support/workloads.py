"""Seeded change histories, each of the kind that one revisit policy is for."""

import random

from crawler.replay.changes import Changes, ChangingPage

DAY = 86400


def poisson(chance, rate, seconds):
    times = [chance.expovariate(rate)]
    while times[-1] < seconds:
        times.append(times[-1] + chance.expovariate(rate))
    return times[:-1]


def mixed(pages, days, seed=0, weighted=False):
    """Steady rates, from daily to once in three years. Weights follow Zipf's law."""
    chance, made = random.Random(seed), []
    for n in range(pages):
        times = poisson(chance, 10 ** chance.uniform(-3, 0) / DAY, days * DAY)
        made.append(ChangingPage(f"http://site.test/{n}", times, 1 / (n + 1) if weighted else 1))
    return Changes("mixed", made, 0, days * DAY)


def sections(pages, days, seed=0):
    """A site's pages change at about the rate of their section, and most are in quiet ones."""
    days_between = {"news": 5, "shop": 20, "docs": 200, "blog": 500, "archive": 2000}
    chance, made = random.Random(seed), []
    for n in range(pages):
        section = chance.choices(list(days_between), (1, 1, 2, 2, 4))[0]
        rate = chance.lognormvariate(0, 0.3) / days_between[section] / DAY
        made.append(
            ChangingPage(f"http://site.test/{section}/{n}", poisson(chance, rate, days * DAY))
        )
    return Changes("sections", made, 0, days * DAY)
