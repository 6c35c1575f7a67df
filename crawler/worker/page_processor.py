"""The way of a page through `generic`."""

import logging
from collections.abc import Awaitable, Coroutine
from typing import Any, TypeVar

from msgspec.structs import replace
from scrapy.spidermiddlewares.httperror import HttpError
from twisted.python.failure import Failure

from crawler.errors import CrawlError
from crawler.fetch.codec import PAGE_ITEM
from crawler.fetch.fetcher import Fetched
from crawler.fetch.slot import HostSlot
from crawler.frontier.messages import HostAnswer, Outcome, Role
from crawler.frontier.not_done import Failed, NotDone, Released, Retry, Skipped
from crawler.pages.document import Document
from crawler.pages.nesting import TooDeep
from crawler.state.unfollowed import Unfollowed
from crawler.web.sitemaps import SitemapTooLarge
from crawler.worker.context import JobContext
from crawler.worker.output import Emitted
from crawler.worker.plugin import Plugins
from crawler.worker.products import Item, Links, PageResult, PageVersion
from crawler.worker.recipient import Recipient
from crawler.worker.steps.classifier import Classifier
from crawler.worker.steps.cookie_gates import cookies_to_keep
from crawler.worker.steps.items import Items
from crawler.worker.steps.link_filter import LinkFilter
from crawler.worker.steps.parser import Parser, document_in
from crawler.worker.steps.revisits import Revisits
from crawler.worker.steps.walls import Walls, as_control

logger = logging.getLogger(__name__)

T = TypeVar("T")
IS_BARE = "CRAWL_RUNS_NO_OTHER_CODE"
"""A setting that `generic` gives itself, unless it is a subclass or has a user's components."""


class PageProcessor:
    """Takes a lease to its outcome.

    The only way to `done` is to the end of `_read`, with no failure from the output. Whatever a
    step raises fails the URL; a CrawlError gets out, and the worker releases the URL and stops.
    """

    def __init__(self, context: JobContext, parser: Parser, plugins: Plugins) -> None:
        self._context, self._parser, self._plugins = context, parser, plugins
        self._items = Items(context.frontier, context.config.robots_agent)
        self._walls = Walls(context.frontier.job.identity)
        self._revisits = Revisits(context, parser.readers)
        self._classifier = Classifier(context.frontier, context.strategy.options.topic)
        self._recipient = context.crawler.get_extension(Recipient)  # type: ignore[type-abstract]
        self._is_bare = context.crawler.settings.getbool(IS_BARE)
        self.link_filter = LinkFilter(context, plugins.rule)
        self.unfollowed = Unfollowed(context.frontier, context.scope.rules)

    async def process(self, slot: HostSlot) -> Outcome:
        context = self._context
        download = context.engine.download_at_once
        fetched = await context.fetcher.fetch(slot, download, self._parser.body_limit)
        if slot.lease.page_state:
            fetched = await self._revisits.with_earlier_version(fetched)
        cookies = cookies_to_keep(fetched, context.config)
        fetched = self._walls.screen(self.link_filter.gates.screen(fetched))
        slot.served = fetched.as_served(cookies)
        if fetched.failure:
            result = await self._output(slot, self._give_up(fetched, fetched.failure))
        elif fetched.follow_up:
            result = self._replace(fetched)
        else:
            try:
                result = await self._read(fetched, slot)
            except Exception as error:
                result = await self._give_up(fetched, _failure_for(error, fetched))
        self._note_unfollowed(result)
        outcome = context.conclusion.outcome_of(result)
        outcome.cookies = cookies
        return outcome

    async def _read(self, fetched: Fetched, slot: HostSlot) -> PageResult:
        rendering = await self._plugins.render(fetched, slot)
        self._free_host(fetched, slot)
        document = document_in(fetched, rendering)
        version = await self._revisits.compare(fetched, document, rendering)
        parsed = await self._parser.parse(fetched, document, version)
        fetched = self._walls.screen_page(fetched, parsed, version)
        if fetched.failure:
            return await self._give_up(fetched, fetched.failure)
        verdict = await self._classifier.classify(parsed, version.is_changed)
        links = self.link_filter.apply(fetched, parsed, verdict)
        item = await self._items.make(fetched, parsed, verdict)
        version, item = await self._revisits.conclude(fetched, version, links, item)
        links = await self._plugins.review(fetched.lease, parsed, verdict, links)
        emitted = Emitted()
        if item or parsed.is_wanted:
            emitted = await self._output(slot, self._emit(fetched, item))
        if self._recipient:
            await self._hand_over(self._recipient, fetched, emitted, parsed.document)
        if emitted.requests:
            links = self.link_filter.with_yielded(links, emitted.requests)
        if emitted.failure:
            version = PageVersion()  # So that the next visit tells of the change again.
        return PageResult(
            fetched,
            emitted.failure,
            links,
            parsed.page,
            verdict,
            version,
            rendering,
            parsed.records,
        )

    async def _give_up(self, fetched: Fetched, failure: NotDone) -> PageResult:
        """The spider hears of it in the errback, or by an item that says that the page has gone."""
        if fetched.lease.is_control and not isinstance(failure, Released):
            fetched, failure = as_control(fetched, HostAnswer()), Released()
        if isinstance(failure, Released | Retry):
            return PageResult(fetched, failure)
        version, item = await self._revisits.conclude_failure(fetched)
        if fetched.response:
            await self._plugins.on_no_page(fetched.lease, Links())
        emitted = await self._emit(fetched, item) if item else await self._errback(fetched, failure)
        if self._recipient and item:
            await self._hand_over(
                self._recipient, fetched, emitted, Document(fetched.lease.url, "", b"")
            )
        if isinstance(emitted.failure, Released):
            failure = emitted.failure
        links = self.link_filter.with_yielded(Links(), emitted.requests)
        return PageResult(fetched, failure, links, version=version)

    def _replace(self, fetched: Fetched) -> PageResult:
        """A middleware wants another request in this one's place."""
        assert fetched.follow_up
        emitted = self._context.output.schedule(fetched.follow_up, self._context.requests.to_url)
        links = Links().plus([(each.url, each.extra) for each in emitted.requests])
        return PageResult(fetched, emitted.failure, replace(links, is_redirect=True))

    def _note_unfollowed(self, result: PageResult) -> None:
        lease, failure = result.fetched.lease, result.failure
        if result.links.dropped:
            self.unfollowed.note(lease.url, result.links.dropped)
        elif lease.role is Role.DETOUR and isinstance(failure, Skipped) and failure.reason:
            self.unfollowed.note_detour(lease.url, failure.reason)

    def _free_host(self, fetched: Fetched, slot: HostSlot) -> None:
        # A spider's own callback may have more to ask; a script's request may still be under way.
        is_plain = fetched.lease.payload is None and not self._context.frontier.job.identity.render
        is_plain = is_plain and not fetched.lease.is_control  # All wait for what it shows.
        status = fetched.response.status if fetched.response else None
        # A 304 has nothing to read, so its commit comes as soon as that news would.
        if is_plain and status and status < 300:
            slot.free()

    def _output(self, slot: HostSlot, output: Coroutine[Any, Any, T]) -> Awaitable[T]:
        """Ours alone is never slow, though it may seem so in a busy worker."""
        return output if self._is_bare else slot.leave_if_slow(output)

    async def _emit(self, fetched: Fetched, item: Item | None) -> Emitted:
        assert fetched.request and fetched.response
        fetched.response.meta[PAGE_ITEM] = item
        to_link = self._context.requests.to_link
        return await self._context.output.emit(fetched.response, fetched.request, to_link)

    async def _hand_over(
        self, recipient: Recipient, fetched: Fetched, emitted: Emitted, document: Document
    ) -> None:
        """Nothing may be awaited after it, or a stop could release a page that has been taken."""
        for item in () if emitted.failure else emitted.items:
            await recipient.hand_over(item, document, await self._items.opt_outs(fetched))

    async def _errback(self, fetched: Fetched, failure: NotDone) -> Emitted:
        if not (fetched.request and fetched.request.errback):
            return Emitted()
        error = HttpError(fetched.response, failure.reason) if fetched.response else fetched.error
        result = Failure(error)  # type: ignore[no-untyped-call]
        to_link = self._context.requests.to_link
        return await self._context.output.emit(result, fetched.request, to_link)


def _failure_for(error: Exception, fetched: Fetched) -> NotDone:
    if isinstance(error, NotDone):
        return error
    if isinstance(error, CrawlError | ExceptionGroup):
        raise error  # Redis or the disk has failed. The page is not to blame.
    if isinstance(error, TooDeep):
        return Failed("nested too deeply")
    if isinstance(error, SitemapTooLarge):
        return Failed("too large")
    logger.error("Cannot read %s.", fetched.lease.href, exc_info=error)
    return Failed(f"reading raised {type(error).__name__}")
