"""Whether a corpus has a forum. Elsewhere `forum` learns nothing, and is the slowest to replay."""

import random
from collections import defaultdict

from crawler.replay.corpus import Corpus, Kind
from crawler.strategies.forum.survey import Sighting, Survey, host_of
from crawler.strategies.forum.verdicts import judge

SAMPLE = 1000
"""The most pages of a host that are looked at."""


def has_forum(corpus: Corpus) -> bool:
    by_host = defaultdict(list)
    for node, url in enumerate(corpus.urls):
        if corpus.kinds[node] is Kind.PAGE:
            by_host[host_of(url.href)].append(node)
    return any(_shows_threads(corpus, _sample(nodes)) for nodes in by_host.values())


def _sample(nodes: list[int]) -> list[int]:
    """Half are the first to be found, for the indexes that give threads their names."""
    early, later = nodes[: SAMPLE // 2], nodes[SAMPLE // 2 :]
    return early + random.Random(0).sample(later, min(len(later), SAMPLE // 2))


def _shows_threads(corpus: Corpus, nodes: list[int]) -> bool:
    survey, seeds = Survey(), set(corpus.seeds)
    for node in nodes:
        href, targets = corpus.urls[node].href, list(corpus.links[node])
        seen = Sighting.of(href, corpus.read_page(node), [corpus.urls[each] for each in targets])
        # Whether there are threads depends on which pages are seeds, and on no other depth.
        survey.add(node, href, int(node not in seeds), seen, targets)
    survey.sort()
    kinds = judge(survey)
    survey.close()
    return bool(kinds)
