"""Best first: the link most like the topic or, with no topic, the best-cited one."""

import math
from collections.abc import Sequence

from crawler.strategies.base import Merge, Options, Parent, Strategy
from crawler.web.urls import Url


class BestFirst(Strategy):
    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self.reads_text = bool(options.topic)
        self.merge = Merge.MAX if options.topic else Merge.SUM

    def score_links(self, parent: Parent, links: Sequence[Url]) -> Sequence[float]:
        if not self.options.topic:
            # A citation counts for less the more links it stands among.
            return [1 / math.sqrt(len(links))] * len(links)
        labels = map(parent.label_of, links)
        return [(parent.page.relevance + self.topic.similarity(label)) / 2 for label in labels]
