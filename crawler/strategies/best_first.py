"""Best first: the link most like the topic or, with no topic, the best-cited one."""

import math
from collections.abc import Sequence
from urllib.parse import unquote

from crawler.errors import CrawlError
from crawler.pages.terms import Topic
from crawler.strategies.base import Merge, Options, Parent, Strategy
from crawler.web.urls import Url


class BestFirst(Strategy):
    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self._topic = Topic(options.topic or "")
        if options.topic and not self._topic:
            raise CrawlError(f"topic={options.topic!r} has no word to look for.")
        self.reads_text = bool(self._topic)
        self.merge = Merge.MAX if self._topic else Merge.SUM

    def score_links(self, parent: Parent, links: Sequence[Url]) -> Sequence[float]:
        if not self._topic:
            # A citation counts for less the more links it stands among.
            return [1 / math.sqrt(len(links))] * len(links)
        page, similarity = parent.page, self._topic.similarity
        relevance = similarity(f"{page.title} {page.text}")
        labels = (f"{page.anchors.get(link.key, '')} {unquote(link.path)}" for link in links)
        return [(relevance + similarity(label)) / 2 for label in labels]
