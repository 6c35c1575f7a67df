"""Turns a finished visit into its commit and its line in the page log."""

import math
from collections import Counter
from collections.abc import Sequence

from crawler.errors import CrawlError
from crawler.frontier.frontier import Frontier
from crawler.frontier.messages import Extra, Outcome, Result
from crawler.pages.page import Page, media_type
from crawler.scheduling.visit import Visit
from crawler.store.page_log import PageLine
from crawler.store.warc import timestamp
from crawler.strategies import Parent, Strategy
from crawler.web.hosts import site_of
from crawler.web.scope import Scope
from crawler.web.urls import Url, make_key


class Outcomes:
    def __init__(
        self, frontier: Frontier, strategy: Strategy, scope: Scope, max_redirects: int
    ) -> None:
        self._frontier = frontier
        self._strategy = strategy
        self._scope = scope
        self._max_redirects = max_redirects
        self.new_areas: list[str] = []
        """To be added to the job's scope before the next commit."""

    def of(self, visit: Visit) -> Outcome:
        lease = visit.lease
        outcome = Outcome(lease.key, lease.token, visit.result, payload=visit.retry_payload)
        outcome.contact = visit.contact
        if visit.result not in (Result.RETURNED, Result.RETRY):
            if visit.redirect:
                self._add_redirect(visit, visit.redirect, outcome)
            elif visit.requests:
                self._add_requests(visit, outcome)
            elif visit.page and lease.payload is None:
                self._add_links(visit, visit.page, outcome)
        outcome.result, outcome.reason = visit.result, visit.reason
        outcome.is_redirect = visit.is_redirect
        return outcome

    def _add_links(self, visit: Visit, page: Page, outcome: Outcome) -> None:
        rules = list(map(self._scope.rule_against, page.links))
        outcome.links = [link for link, rule in zip(page.links, rules, strict=True) if not rule]
        outcome.drops = Counter(filter(None, rules))
        outcome.offers = self._offers(visit, page, outcome.links)

    def _add_requests(self, visit: Visit, outcome: Outcome) -> None:
        outcome.links = [url for url, _ in visit.requests.values()]
        outcome.extras = dict(enumerate(extra for _, extra in visit.requests.values()))
        if visit.is_redirect:
            outcome.offers = [visit.lease.score]
            return
        page = visit.page or Page()
        page.anchors = visit.anchors
        outcome.offers = self._offers(visit, page, outcome.links)

    def _add_redirect(self, visit: Visit, target: Url, outcome: Outcome) -> None:
        lease = visit.lease
        if target.href == lease.href or lease.hops >= self._max_redirects:
            visit.end_as(Result.FAILED, "too many redirects")
            return
        if target.key == lease.key:
            # To this server the two spellings are not one URL.
            target = target._replace(key=make_key(target.host, b"exactly " + target.href.encode()))
        if (
            lease.depth == 0
            and not self._scope.covers(target)
            and self._may_move(lease.url, target)
        ):
            self.new_areas.append(self._scope.area_after_redirect(lease.url, target))
            self._scope.widen(self.new_areas[-1:])
        rule = self._scope.rule_against(target)
        # A seed is exempt from `allow`, and so is the place that it has moved to.
        if rule and not (rule == "allow" and lease.depth == 0):
            outcome.drops = {rule: 1}
            return
        outcome.links, outcome.offers = [target], [lease.score]
        outcome.extras = {0: Extra(hops=lease.hops + 1)}

    def _may_move(self, seed: Url, target: Url) -> bool:
        # In a list, one parked domain must not bring a whole stranger's site into the crawl.
        return self._frontier.counts.seeds == 1 or site_of(seed.host) == site_of(target.host)

    def _offers(self, visit: Visit, page: Page, links: Sequence[Url]) -> list[float]:
        if not links:
            return []
        lease, name = visit.lease, self._frontier.job.identity.strategy
        parent = Parent(lease.href, lease.depth, lease.score, page)
        try:
            offers = list(map(float, self._strategy.score_links(parent, links)))
        except Exception as error:
            raise CrawlError(f"The strategy {name} failed on {lease.href}: {error!r}") from error
        if len(offers) != len(links) or not math.isfinite(sum(offers)):
            raise CrawlError(f"The strategy {name} must give one finite number for each link.")
        return offers


def page_line(visit: Visit) -> PageLine:
    lease = visit.lease
    line = PageLine(
        lease.href, visit.result, visit.fetched_at or timestamp(), lease.depth, lease.score
    )
    line.reason = visit.reason
    line.status = visit.contact.status if visit.contact else None
    line.content_type = media_type(visit.content_type) or None
    if visit.record:
        line.warc, line.offset, line.length = visit.record
    if visit.page:
        line.title = visit.page.title
    if visit.redirect:
        line.links = [visit.redirect.href]
    elif visit.requests:
        line.links = [url.href for url, _ in visit.requests.values()]
    elif visit.page and lease.payload is None:
        line.links = [link.href for link in visit.page.links]
    return line
