"""What must be known about a host before its pages are fetched: its groups and its robots.txt."""

import asyncio
import contextlib

from scrapy.http import Headers, Response

from crawler.fetch.dns import CachingResolver
from crawler.fetch.documents import header_values
from crawler.fetch.exchange import Exchange
from crawler.fetch.failures import IGNORED
from crawler.fetch.fetcher import SILENCE, Fetched, is_blocked
from crawler.fetch.proxies import proxies_in_environment
from crawler.fetch.redirects import redirect_target
from crawler.fetch.requests import show_cookies
from crawler.fetch.robots import (
    CLOSED,
    MAX_DOWNLOAD_BYTES,
    RobotsUnavailable,
    robots_href,
    rules_text,
)
from crawler.fetch.slot import HostSlot
from crawler.frontier.messages import Lease, Outcome, Result, RobotsReport, Task
from crawler.frontier.not_done import Released
from crawler.store.warc import Capture
from crawler.web.addresses import AddressRefused
from crawler.web.content_coding import BadCoding, TooLarge, decode_body
from crawler.web.hosts import site_of
from crawler.web.robots import MAX_REDIRECTS, RobotsRules
from crawler.worker.archive import Archive
from crawler.worker.processor import Processor
from crawler.worker.steps.cookie_gates import cookies_to_keep

TIMEOUT_SECONDS = 20


class Prerequisites:
    """Each is done under the lease of a URL that needs it, and that URL then goes back."""

    def __init__(self, processor: Processor, archive: Archive) -> None:
        self._processor, self._context, self._archive = processor, processor.context, archive
        usual_timeout = self._context.crawler.settings.getfloat("DOWNLOAD_TIMEOUT")
        self._timeout = min(usual_timeout, TIMEOUT_SECONDS)
        self._uses_proxy = bool(proxies_in_environment())

    def is_asked_for(self, lease: Lease) -> bool:
        """A blocked URL needs none: it is skipped."""
        job = self._context.frontier.job
        return lease.task in (Task.RESOLVE, Task.ROBOTS) and not is_blocked(job, lease.url)

    async def process(self, slot: HostSlot) -> Outcome:
        lease = slot.lease
        outcome = Outcome(lease.key, lease.token, Result.RELEASED)
        if lease.task is Task.RESOLVE:
            outcome.groups, _ = await asyncio.gather(
                self._groups_of(lease.host), self._context.seeder.note_late_network(lease.host)
            )
            outcome.is_offsite = self._processor.is_offsite(lease.url)
            return outcome
        fetched = await self._fetch_robots(slot)
        outcome.fetch_status = fetched.status
        if lease.payload is None:
            outcome.cookies = cookies_to_keep(fetched, self._context.config)
        if isinstance(fetched.failure, Released):
            return outcome
        self._archive.write_unlogged(fetched.capture)
        outcome.robots, rules = self._read_robots(fetched)
        if rules:
            outcome.embeds = self._processor.sitemaps_to_fetch(lease, rules.sitemaps).embeds
        return outcome

    async def _groups_of(self, host: str) -> list[str]:
        """The site and the address, whose hosts share a rate and a cap on requests at a time."""
        groups = [site_of(host).strip("[]")]
        if not self._uses_proxy:
            resolver = CachingResolver.of(self._context.crawler)
            with contextlib.suppress(OSError):  # The first request will report it.
                async with asyncio.timeout(self._timeout):
                    groups.append(min(await resolver.addresses(host)))
        return list(dict.fromkeys(groups))

    async def _fetch_robots(self, slot: HostSlot) -> Fetched:
        """One request. Each redirect takes a lease of its own, so that the delay holds."""
        lease, context = slot.lease, self._context
        request = context.requests.plain(
            lease.robots_url or robots_href(lease.url),
            dont_redirect=True,
            dont_retry=True,
            dont_cache=lease.known,
            download_maxsize=MAX_DOWNLOAD_BYTES,
            allow_offsite=True,
            download_timeout=self._timeout,
            **context.requests.proxy_meta(lease),
        )
        if lease.payload is None:
            show_cookies(request, lease)
        download = context.crawler.engine.download_async
        return await context.fetcher.send(request, Exchange(request, slot), download)

    def _read_robots(self, fetched: Fetched) -> tuple[RobotsReport, RobotsRules | None]:
        job, response = self._context.frontier.job, fetched.response
        obeys = job.politeness.obey_robots
        # A project's middleware may drop what is not a page, or choke on it. The rules still hold.
        if not response and fetched.capture:
            response = _as_it_arrived(fetched.capture)
        if not response:
            return self._report_failure(fetched), None
        if not job.reads_robots:  # It was only a probe, and the server is there.
            return RobotsReport(), None
        if (target := redirect_target(response)) and fetched.lease.robots_hops < MAX_REDIRECTS:
            return RobotsReport(redirect=target.href), None
        try:
            text = rules_text(response.status, response.body)
        except RobotsUnavailable as error:
            if obeys:
                return RobotsReport(failure=str(error)), None
            text = ""
        if text == CLOSED:
            self._context.robots.note_closed(fetched.lease.url.origin)
        rules = RobotsRules(text, self._context.config.robots_agent)
        return RobotsReport(text, rules.crawl_delay if obeys else 0), rules

    def _report_failure(self, fetched: Fetched) -> RobotsReport:
        reason = fetched.failure.reason if fetched.failure else None
        if fetched.status is SILENCE:
            return RobotsReport(failure=reason)
        if isinstance(fetched.error, AddressRefused):
            return RobotsReport(failure=reason, is_final=True)
        # Where a middleware ignores the request, Scrapy has no rules either.
        if reason == IGNORED or not self._context.frontier.job.politeness.obey_robots:
            return RobotsReport()
        # With no answer and no silence, the fault is on our side: waiting cannot mend it.
        return RobotsReport(failure=f"robots.txt: {reason}", is_final=fetched.status is None)


def _as_it_arrived(capture: Capture) -> Response | None:
    headers = Headers(capture.headers)
    try:
        codings = header_values(headers, "Content-Encoding")
        body = decode_body(capture.body, codings, MAX_DOWNLOAD_BYTES)
    except (BadCoding, TooLarge):
        return None
    return Response(capture.url, status=capture.status, headers=headers, body=body)
