"""Has a page read as a browser shows it, with `render=auto` or `render=always`."""

import logging
from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING

from crawler.deepweb.rendering.options import read_options
from crawler.deepweb.rendering.shells import is_shell
from crawler.fetch.documents import document_of
from crawler.fetch.fetcher import Fetched
from crawler.fetch.slot import HostSlot
from crawler.frontier.messages import Lease, Role
from crawler.frontier.not_done import Failed
from crawler.pages.document import Document
from crawler.web.urls import Url
from crawler.worker.context import JobContext
from crawler.worker.plugin import Plugin
from crawler.worker.products import Rendering

if TYPE_CHECKING:
    from crawler.deepweb.rendering.renderer import Renderer

logger = logging.getLogger(__name__)


class Scripts(Plugin):
    def __init__(self, context: JobContext, rule: Callable[[Url], str | None]) -> None:
        """`rule` names what speaks against a script's request, if anything does."""
        self._context, self._rule = context, rule
        self._options = read_options(context.crawler.settings)
        self._renderer: Renderer | None = None
        self._rendered = 0
        self._failures: Counter[str] = Counter()

    async def render(self, fetched: Fetched, slot: HostSlot) -> Rendering | None:
        lease, response = fetched.lease, fetched.response
        if not response or response.status >= 300:
            return None
        document = document_of(lease.url, response.body, response.headers)
        if not self._wants(lease, document):
            return None
        if not self._renderer:
            from crawler.deepweb.rendering.renderer import Renderer

            self._renderer = Renderer(self._context, self._options, self._rule)
        rendering = await self._renderer.render(slot, response, document)
        if not rendering.failure:
            self._rendered += 1
            return rendering
        self._failures[rendering.failure] += 1
        logger.info("Not rendered: %s (%s)", lease.href, rendering.failure)
        if lease.page_state is not None and is_shell(document):
            # The bare shell would pass for a new version.
            raise Failed(f"not rendered: {rendering.failure}")
        return rendering

    async def findings(self) -> dict[str, str]:
        lines = {"Rendered": f"{self._rendered:,} by this worker"}
        if self._failures:
            reasons = self._failures.most_common()
            lines["Not rendered"] = ", ".join(f"{count:,} {reason}" for reason, count in reasons)
        return lines

    async def close(self) -> None:
        if self._renderer:
            await self._renderer.close()

    def _wants(self, lease: Lease, document: Document) -> bool:
        if not document.is_html or not document.body or lease.role is Role.SITEMAP:
            return False
        if lease.role is Role.ASSET and self._context.scope.rules.rule_against(lease.url):
            return False
        is_route = "#" in lease.href  # The server cannot have sent what it shows.
        is_always = self._context.frontier.job.identity.render == "always"
        return is_always or is_route or is_shell(document)
