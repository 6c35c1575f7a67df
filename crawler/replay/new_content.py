"""Which pages give new content, as frontier/lua/lib/rewards.lua judges it in a crawl."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import islice

import numpy as np

from crawler.pages.document import Document
from crawler.pages.page import Page
from crawler.pages.sample import sample_of
from crawler.replay.corpus import Corpus, Kind
from crawler.replay.seen_marks import SeenMarks
from crawler.replay.spool import spooled
from crawler.strategies.content.messages import PageSample, reward_for
from crawler.web.hosts import site_of

LEAST_REWARD = 0.4
_PROBED = 1000


def sample_in(corpus: Corpus, node: int, page: Page) -> PageSample | None:
    if node in corpus.junk:
        return None
    if page.text and not page.sample:  # A graph's node has no markup.
        page.sample = sample_of(Document(corpus.urls[node], "text/plain", b""), page)
    return PageSample.of(corpus.urls[node], page)


def reward_of(sample: PageSample | None, seen: SeenMarks) -> float:
    if not sample:
        return 0.0
    new = sum(sample.weights[n] for n in seen.sift(sample.marks, sample.is_original))
    return sample.worth * reward_for(new, sum(sample.weights))


class NewContent:
    """What is new depends on what came before, so each order is judged afresh."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus, self._sample = corpus, spooled(self._read, len(corpus.urls))
        # A graph may have only links, and a job may have kept no archive.
        self.is_known = any(map(self._sample, islice(range(len(corpus.urls)), _PROBED)))

    def along(self, order: Iterable[int]) -> np.ndarray:
        """For each request, whether it gave new content."""
        urls, seen = self._corpus.urls, defaultdict[str, SeenMarks](SeenMarks)
        rewards = [reward_of(self._sample(n), seen[site_of(urls[n].host)]) for n in order]
        return np.array(rewards) >= LEAST_REWARD

    def _read(self, node: int) -> PageSample | None:
        if self._corpus.kinds[node] is not Kind.PAGE:
            return None
        return sample_in(self._corpus, node, self._corpus.read_page(node))
