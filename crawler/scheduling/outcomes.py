"""Completes a finished visit's outcome with the strategy's offers, and writes it up for the log."""

import time

from crawler.frontier.messages import Outcome, Result, Role
from crawler.pages.page import Page
from crawler.recrawl.page_state import PageState
from crawler.scheduling.sessions import share_cookies
from crawler.scheduling.visit import Visit
from crawler.store.page_log import PageLine
from crawler.store.warc import Original, Revisit, digest_text, sha1_of, timestamp, timestamp_of
from crawler.store.writer import Store
from crawler.strategies import Merge, Parent, Strategy
from crawler.strategies.opic import DAMPING
from crawler.strategies.steps import score_page
from crawler.web.media import media_type


def complete_outcome(visit: Visit, strategy: Strategy, keeps_graph: bool) -> Outcome:
    outcome = visit.outcome
    share_cookies(visit)
    if outcome.result in (Result.RELEASED, Result.RETRY):
        outcome.links, outcome.extras, outcome.drops = (), {}, {}
        return outcome
    if visit.requests:
        outcome.links = [url for url, _ in visit.requests.values()]
        outcome.extras = dict(enumerate(extra for _, extra in visit.requests.values()))
        visit.page = visit.page or Page()
        visit.page.anchors = visit.anchors
    if outcome.links or (outcome.result is Result.DONE and not outcome.is_unchanged):
        lease, page, score = visit.lease, visit.page or Page(), visit.lease.score
        if lease.page_state and strategy.merge is Merge.CASH and not outcome.is_redirect:
            score *= DAMPING
        parent = Parent(lease.href, lease.depth, score, page, lease.inherited, _seconds(visit))
        row_time = time.time() if keeps_graph and lease.role is not Role.ASSET else None
        scored = score_page(strategy, parent, outcome.links, outcome.is_redirect, row_time)
        outcome.link_scores, outcome.row = scored.offers, scored.row
        outcome.handed_down = scored.handed_down or None
    return outcome


def store_visit(visit: Visit, store: Store) -> None:
    """Its line in the log; and on a revisit its record, which has had to wait for the verdict."""
    if (capture := visit.capture) and not visit.record:
        before = PageState.unpack(visit.lease.page_state)
        if visit.outcome.is_unchanged and before.payload and not visit.outcome.is_redirect:
            stored = (timestamp_of(before.stored_at), digest_text(before.payload))
            profile = Revisit.NOT_MODIFIED if capture.status == 304 else Revisit.SAME_SUBSTANCE
            if profile is Revisit.SAME_SUBSTANCE and sha1_of(capture.body) == before.payload:
                profile = Revisit.SAME_PAYLOAD
            visit.record = store.warc.write_revisit(
                capture, profile, Original(capture.url, *stored)
            )
        else:
            visit.record = store.warc.write(capture)
    line = page_line(visit)
    if capture and visit.rendering and not visit.outcome.is_unchanged:
        line.rendering = store.warc.write_rendering(capture, visit.rendering)
    store.page_log.write(line)


def _seconds(visit: Visit) -> float:
    return round(visit.outcome.fetch_status.latency, 3) if visit.outcome.fetch_status else 0.0


def page_line(visit: Visit) -> PageLine:
    lease, outcome, page = visit.lease, visit.outcome, visit.page
    line = PageLine(
        lease.href, outcome.result, visit.fetched_at or timestamp(), lease.depth, lease.score
    )
    line.reason, line.junk, line.duplicate_of = outcome.reason, outcome.junk, visit.duplicate_of
    line.role = "sitemap" if outcome.is_sitemap else lease.role
    line.status = outcome.fetch_status.status if outcome.fetch_status else None
    if lease.page_state and outcome.result is Result.FAILED and 300 <= (line.status or 0) < 400:
        line.status = None  # The page stands, but readers would take it to have moved.
    line.content_type = media_type(visit.content_type) or None
    if visit.record:
        line.warc, line.offset, line.length = visit.record
    if page:
        line.title, line.canonical, line.noindex = page.title, page.canonical, page.noindex
        if outcome.is_on_topic is not None:
            line.relevance, line.category = page.relevance, page.category
    line.change, line.unrendered = visit.change, visit.unrendered
    line.off_topic, line.seconds = visit.is_off_topic, _seconds(visit)
    line.links = [link.href for link in outcome.links]
    line.links += [url.href for url, extra in outcome.embeds if extra.role is Role.SITEMAP]
    line.dropped = {rule: [url.href for url in urls] for rule, urls in visit.dropped.items()}
    line.embedded = [url.href for url, extra in outcome.embeds if extra.role is Role.ASSET]
    return line
