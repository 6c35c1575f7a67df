"""The URLs that a worker has finished. Most of a page's links lead to those."""

from itertools import compress

from crawler.frontier.messages import Outcome, Result

MOST_REMEMBERED = 200_000


class DoneUrls:
    """For a job in which a link changes nothing for a page that is done but its unspent cash.

    The frontier is spared those links, and the virtual page gets their cash.
    """

    def __init__(self) -> None:
        self._keys: set[bytes] = set()

    def sift(self, outcome: Outcome) -> None:
        if outcome.result is Result.DONE:
            if len(self._keys) >= MOST_REMEMBERED:
                self._keys.clear()
            self._keys.add(outcome.key)
        # Such links ask for more, as for a second visit.
        if outcome.extras or outcome.shared_extra:
            return
        done = self._keys
        is_open = [url.key not in done for url in outcome.links]
        outcome.links = list(compress(outcome.links, is_open))
        outcome.link_scores = list(compress(outcome.link_scores, is_open))
