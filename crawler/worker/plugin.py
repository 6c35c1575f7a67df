"""The seam by which forms, logins and rendering take part in the way of a page."""

from collections.abc import Callable, Sequence

from crawler.fetch.fetcher import Fetched
from crawler.fetch.slot import HostSlot
from crawler.frontier.messages import Lease
from crawler.pages.page import Page
from crawler.web.urls import Url
from crawler.worker.products import Classification, Links, Parsed, Rendering


class Plugin:
    """Each worker has its own. A CrawlError from any method stops the worker, and loses no URL."""

    wants_anchors = False

    async def prepare(self) -> None:
        """Before the first claim."""

    def rule_against(self, url: Url) -> str | None:
        """The name of a rule that drops this link, if one does."""
        return None

    async def render(self, fetched: Fetched, slot: HostSlot) -> Rendering | None:
        """What is to be read in place of a response. May raise NotDone."""
        return None

    async def on_page(
        self, lease: Lease, parsed: Parsed, page: Page, classification: Classification, links: Links
    ) -> Links:
        """Returns the links that are to be committed with the page."""
        return links

    async def on_no_page(self, lease: Lease, links: Links) -> None:
        """For any other answer: a redirect, an error, an unwanted type, a page with no change."""

    async def on_idle(self) -> bool:
        """When the job seems to be complete. Returns whether it has added URLs."""
        return False

    async def findings(self) -> dict[str, str]:
        """Lines for the crawl's summary."""
        return {}

    async def close(self) -> None:
        """When the worker leaves."""


class Plugins(Plugin):
    """Several as one, each in its turn."""

    def __init__(self, plugins: Sequence[Plugin] = ()) -> None:
        self._plugins = plugins
        self.wants_anchors = any(plugin.wants_anchors for plugin in plugins)
        self.rule: Callable[[Url], str | None] | None = self.rule_against if plugins else None

    async def prepare(self) -> None:
        for plugin in self._plugins:
            await plugin.prepare()

    def rule_against(self, url: Url) -> str | None:
        return next(filter(None, (plugin.rule_against(url) for plugin in self._plugins)), None)

    async def render(self, fetched: Fetched, slot: HostSlot) -> Rendering:
        for plugin in self._plugins:
            if rendering := await plugin.render(fetched, slot):
                return rendering
        return Rendering()

    async def review(
        self, lease: Lease, parsed: Parsed, classification: Classification, links: Links
    ) -> Links:
        if not parsed.page:
            await self.on_no_page(lease, links)
            return links
        for plugin in self._plugins:
            links = await plugin.on_page(lease, parsed, parsed.page, classification, links)
        return links

    async def on_no_page(self, lease: Lease, links: Links) -> None:
        for plugin in self._plugins:
            await plugin.on_no_page(lease, links)

    async def on_idle(self) -> bool:
        return any([await plugin.on_idle() for plugin in self._plugins])

    async def findings(self) -> dict[str, str]:
        lines: dict[str, str] = {}
        for plugin in self._plugins:
            lines |= await plugin.findings()
        return lines

    async def close(self) -> None:
        for plugin in self._plugins:
            await plugin.close()
