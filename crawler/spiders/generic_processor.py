"""What `generic` adds to a worker, beside the way of a page: its seeds, revisits and plugins."""

import asyncio
from collections import Counter
from functools import partial

from scrapy import Request

from crawler.console import reports
from crawler.deepweb import plugins_for
from crawler.fetch.dns import CachingResolver
from crawler.fetch.slot import HostSlot
from crawler.frontier.messages import Ending, Lease, Outcome
from crawler.frontier.probe_hosts import draw_probe_hosts
from crawler.jobs.finding import start_url_list
from crawler.jobs.recrawling import end_sync
from crawler.scheduling.feeds import durable_feeds
from crawler.spiders.generic_replay import GenericReplay
from crawler.spiders.revisits.weighing import keep_weighing, needs_weights, weigh
from crawler.spiders.unfed import advice_on_feeds, changes_of_sync
from crawler.state.forms import FormStore
from crawler.state.schedule import Schedule
from crawler.web.urls import Url
from crawler.worker.context import JobContext
from crawler.worker.page_processor import PageProcessor
from crawler.worker.processor import Processor, Seed
from crawler.worker.products import Links
from crawler.worker.replay import Replay
from crawler.worker.steps.parser import Parser


class GenericProcessor(Processor):
    def __init__(self, context: JobContext, parser_class: type[Parser] = Parser) -> None:
        super().__init__(context)
        self._frontier = frontier = context.frontier
        self.capacity = context.config.concurrency_within(frontier.job.limits.max_pages)
        # Neither suits other spiders, whose requests may each name a proxy.
        CachingResolver.of(context.crawler).guard = context.scope.guard
        context.network.draw_known_hosts = partial(draw_probe_hosts, frontier)
        self._start_urls = start_url_list(
            frontier.connection, context.config, context.plan, frontier.job.name
        )
        self._unadmitted: list[Url] = []
        self._feed_advice = ""
        self._plugins = plugins_for(context)
        self._parser = parser_class(context, self._plugins.wants_anchors)
        self._pages = PageProcessor(context, self._parser, self._plugins)

    async def process(self, slot: HostSlot) -> Outcome:
        return await self._pages.process(slot)

    def seed_for(self, request: Request) -> Seed:
        seed = self.context.requests.to_link(request, is_start=True)
        if request.meta.get("is_start_request"):
            self._unadmitted.append(seed[0])
        return seed

    async def add_seeds(self, seeds: list[Seed]) -> None:
        starts = [*self._unadmitted]
        await self.context.seeder.admit(starts)
        del self._unadmitted[: len(starts)]
        await super().add_seeds(seeds)

    def sitemaps_to_fetch(self, lease: Lease, named: list[str]) -> Links:
        return self._pages.link_filter.of_robots(lease, named)

    def replay(self) -> Replay:
        return GenericReplay(self.context, self._parser)

    async def join(self) -> bool:
        frontier, seeder = self._frontier, self.context.seeder
        if feeds := durable_feeds(self.context.crawler):
            feeds.note_sync(frontier.job.sync)
        await seeder.take_from(self._start_urls)
        if await frontier.ending() and reports.nothing_succeeded(frontier):
            await seeder.note_networks(self.context.plan.seeds or ())
            await frontier.revive_all("failed")
        if frontier.job.recrawl.policy:
            return True
        has_forms = frontier.job.identity.forms and bool(await FormStore(frontier).unfinished())
        is_over = (
            not (has_forms or self.context.plan.has_start_requests) and await frontier.ending()
        )
        self._feed_advice = await advice_on_feeds(self.context, bool(is_over))
        return has_forms

    async def prepare(self) -> None:
        recrawl = self._frontier.job.recrawl
        if recrawl.policy:
            from crawler.spiders.revisits.enrolling import Enroller

            await Enroller(self.context).run()
            await Schedule(self._frontier).enrol_failed()
        if recrawl.once and not self._frontier.job.sync and needs_weights(self.context):
            self.context.note("Weighing the pages. In a large job, that can take minutes.")
            await weigh(self.context)
        await self._plugins.prepare()

    async def accompany(self) -> None:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(keep_weighing(self.context))
            tasks.create_task(self._pages.unfollowed.keep_sharing())

    async def look_for_seeds(self, is_idle: bool) -> None:
        await self.context.seeder.take_from(self._start_urls)

    async def on_idle(self) -> bool:
        took_seeds = await self.context.seeder.take_from(self._start_urls)
        return took_seeds or await self._plugins.on_idle()

    async def failure(self) -> str | None:
        return await reports.failure_of(self._frontier)

    async def note_end(self, ending: Ending, has_failed: bool) -> None:
        await end_sync(self._frontier, ending, has_failed)

    async def unfollowed(self) -> Counter[str]:
        return await self._pages.unfollowed.counts()

    async def findings(self) -> dict[str, str]:
        own = {"Changes": await changes_of_sync(self.context), "Feed": self._feed_advice}
        return await self._plugins.findings() | own

    async def close(self) -> None:
        await self._parser.close()
        await self._plugins.close()
