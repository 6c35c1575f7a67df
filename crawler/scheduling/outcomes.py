"""Completes a finished visit's outcome with the strategy's offers, and writes it up for the log."""

import math

from crawler.errors import CrawlError
from crawler.frontier.messages import Outcome, Result
from crawler.pages.page import Page
from crawler.scheduling.sessions import share_cookies
from crawler.scheduling.visit import Visit
from crawler.store.page_log import PageLine
from crawler.store.warc import timestamp
from crawler.strategies import Parent, Strategy
from crawler.web.media import media_type


def complete_outcome(visit: Visit, strategy: Strategy) -> Outcome:
    outcome = visit.outcome
    share_cookies(visit)
    if outcome.result in (Result.RETURNED, Result.RETRY):
        outcome.links, outcome.extras, outcome.drops = (), {}, {}
        return outcome
    if visit.requests:
        outcome.links = [url for url, _ in visit.requests.values()]
        outcome.extras = dict(enumerate(extra for _, extra in visit.requests.values()))
        visit.page = visit.page or Page()
        visit.page.anchors = visit.anchors
    if outcome.is_redirect:
        outcome.offers = [visit.lease.score] * len(outcome.links)
    elif outcome.links:
        outcome.offers = _offers(visit, strategy)
    return outcome


def _offers(visit: Visit, strategy: Strategy) -> list[float]:
    lease, links, name = visit.lease, visit.outcome.links, type(strategy).__name__
    parent = Parent(lease.href, lease.depth, lease.score, visit.page or Page())
    try:
        offers = list(map(float, strategy.score_links(parent, links)))
    except Exception as error:
        raise CrawlError(f"The strategy {name} failed on {lease.href}: {error!r}") from error
    if len(offers) != len(links) or not math.isfinite(sum(offers)):
        raise CrawlError(f"The strategy {name} must give one finite number for each link.")
    return offers


def page_line(visit: Visit) -> PageLine:
    lease, outcome, page = visit.lease, visit.outcome, visit.page
    line = PageLine(
        lease.href, outcome.result, visit.fetched_at or timestamp(), lease.depth, lease.score
    )
    line.reason, line.junk, line.duplicate_of = outcome.reason, outcome.junk, visit.duplicate_of
    line.role = "sitemap" if outcome.is_sitemap else lease.role
    line.status = outcome.contact.status if outcome.contact else None
    line.content_type = media_type(visit.content_type) or None
    if visit.record:
        line.warc, line.offset, line.length = visit.record
    if page:
        line.title, line.canonical, line.noindex = page.title, page.canonical, page.noindex
    line.links = [link.href for link in visit.all_links or outcome.links]
    return line
