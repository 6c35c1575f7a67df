"""The last step of any lease: score its links, write it up, and say what the frontier is told."""

import logging
import time

from crawler.frontier.messages import Outcome, Result, Role
from crawler.frontier.not_done import Released
from crawler.pages.page import Page
from crawler.strategies import Merge, Parent, Strategy
from crawler.strategies.content.strategy import Content
from crawler.strategies.opic import DAMPING
from crawler.strategies.steps import Scored, score_page
from crawler.worker.appraisal import add_appraisal
from crawler.worker.archive import Archive
from crawler.worker.done_urls import DoneUrls
from crawler.worker.products import PageResult

logger = logging.getLogger(__name__)


class Conclusion:
    def __init__(self, strategy: Strategy, keeps_graph: bool, archive: Archive) -> None:
        self._strategy, self._keeps_graph, self._archive = strategy, keeps_graph, archive
        self._done = DoneUrls()

    def outcome_of(self, result: PageResult) -> Outcome:
        """Returns once the result is in the job's files. Raises CrawlError."""
        lease, failure = result.fetched.lease, result.failure
        outcome = Outcome(
            lease.key,
            lease.token,
            failure.result if failure else Result.DONE,
            fetch_status=result.fetched.status,
            host_answer=result.fetched.answer,
        )
        if failure:
            outcome.reason = failure.reason
            outcome.payload = failure.payload
            outcome.robots = failure.robots
            outcome.handover = failure.handover
            outcome.embeds = [failure.detour] if failure.detour else ()
            outcome.page_state = failure.page_state
            outcome.fetch_status = failure.fetch_status or outcome.fetch_status
        if outcome.result not in (Result.RELEASED, Result.RETRY):
            self._add_findings(outcome, result)
        if not isinstance(failure, Released):
            self._archive.write(result)
        if outcome.result is Result.FAILED:
            logger.info("Failed: %s (%s)", lease.href, outcome.reason)
        return outcome

    def _add_findings(self, outcome: Outcome, result: PageResult) -> None:
        links, classification, version = result.links, result.classification, result.version
        outcome.links = links.followed
        outcome.extras = links.extras
        outcome.shared_extra = links.shared_extra
        outcome.embeds = links.embeds
        outcome.off_topic_hops = links.off_topic_hops
        outcome.is_redirect = links.is_redirect
        outcome.is_sitemap = links.is_sitemap
        outcome.drops = dict(links.unusable)
        for rule, urls in links.dropped.items():
            outcome.drops[rule] = outcome.drops.get(rule, 0) + len(urls)

        outcome.junk = classification.junk
        outcome.is_on_topic = classification.is_on_topic
        outcome.pattern = classification.url_pattern
        # On a revisit it would find its own signature, and look like a trap.
        if links.may_be_trap and result.fetched.lease.page_state is None:
            outcome.trap_signature = classification.trap_signature

        outcome.seen = version.next_visit
        outcome.is_unchanged = version.is_unchanged
        outcome.is_second_visit = version.is_second_visit
        is_lesson = self._strategy.learns_waste and _is_wasted(result)
        if links.followed or is_lesson or not (result.failure or version.is_unchanged):
            outcome.link_scores, handed_down, outcome.row = self._score(result)
            outcome.handed_down = handed_down or None
        if isinstance(self._strategy, Content):
            if not (self._keeps_graph or version.next_visit):
                self._done.sift(outcome)
            add_appraisal(outcome, result, self._strategy)

    def _score(self, result: PageResult) -> Scored:
        lease, links, score = result.fetched.lease, result.links, result.fetched.lease.score
        if lease.page_state and self._strategy.merge is Merge.CASH and not links.is_redirect:
            score *= DAMPING
        page = result.page or Page(is_junk=bool(result.failure))
        parent = Parent(
            lease.href, lease.depth, score, page, lease.inherited, result.fetched.seconds
        )
        row_time = time.time() if self._keeps_graph and lease.role is not Role.ASSET else None
        return score_page(self._strategy, parent, links.followed, links.is_redirect, row_time)


def _is_wasted(result: PageResult) -> bool:
    """Whether it cost a request and gave no page. A page that is revisited keeps its row."""
    failure, fetched = result.failure, result.fetched
    if not failure or fetched.lease.page_state:
        return False
    return failure.result is Result.FAILED or bool(fetched.http_status)
