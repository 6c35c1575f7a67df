"""Shark search (Hersovici et al., 1998): fish by degrees, and with what stands around a link."""

from collections.abc import Sequence

from crawler.strategies.base import Parent, Strategy
from crawler.web.urls import Url

DECAY = 0.5
ANCHOR_SHARE = 0.8
INHERITED_SHARE = 0.75


class Shark(Strategy):
    needs_topic = True
    reads_text = True

    def hand_down(self, parent: Parent) -> float:
        relevance = parent.page.relevance
        is_relevant = relevance >= self.topic.threshold
        return DECAY * (relevance if is_relevant else max(relevance, parent.inherited))

    def score_links(self, parent: Parent, links: Sequence[Url]) -> Sequence[float]:
        inherited = INHERITED_SHARE * self.hand_down(parent)
        return [inherited + (1 - INHERITED_SHARE) * self._around(parent, link) for link in links]

    def _around(self, parent: Parent, link: Url) -> float:
        anchor = self.topic.similarity(parent.label_of(link))
        context = self.topic.similarity(parent.page.contexts.get(link.key, ""))
        return ANCHOR_SHARE * anchor + (1 - ANCHOR_SHARE) * max(context, anchor)
