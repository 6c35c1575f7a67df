"""Under the strategy `content`: what the frontier needs to learn from a page."""

from crawler.frontier.messages import Outcome
from crawler.pages.page import Page
from crawler.pages.quality import Junk
from crawler.pages.wording import wording_of
from crawler.strategies.content.messages import PageSample
from crawler.strategies.content.strategy import REDIRECT, Content, place_in_sitemap
from crawler.web.hosts import site_of
from crawler.worker.products import PageResult


def add_appraisal(outcome: Outcome, result: PageResult, strategy: Content) -> None:
    lease, links, junk = result.fetched.lease, result.links, result.classification.junk
    url, page = lease.url, result.page or Page()
    source = place_in_sitemap(url) if links.is_sitemap else REDIRECT if links.is_redirect else ""
    is_copy = bool(junk or page.noindex)
    outcome.link_groups = strategy.groups_of(page, outcome.links, source, is_copy)
    if not (junk or result.failure or result.classification.is_below_threshold):
        outcome.sample = PageSample.of(url, page)
    if lease.is_examined and outcome.trap_signature and outcome.pattern:
        outcome.wording = wording_of(page, url, junk is Junk.SOFT_404)
        outcome.pattern = site_of(url.host) + outcome.pattern.removeprefix(url.host)
