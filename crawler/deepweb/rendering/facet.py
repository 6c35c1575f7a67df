"""Has a page read as a browser shows it, with `render=auto` or `render=always`."""

import logging
from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING

from scrapy.http import Response

from crawler.deepweb.facet import Facet
from crawler.deepweb.rendering.options import read_options
from crawler.deepweb.rendering.shells import is_shell
from crawler.frontier.messages import Result, Role
from crawler.pages.reader import Document
from crawler.scheduling.link_spider import JobContext
from crawler.scheduling.visit import Visit
from crawler.store.warc import RENDERING_TYPE
from crawler.web.urls import Url

if TYPE_CHECKING:
    from crawler.deepweb.rendering.renderer import Renderer

logger = logging.getLogger(__name__)


class Rendering(Facet):
    def __init__(self, context: JobContext) -> None:
        super().__init__(context)
        self._options = read_options(context.crawler.settings)
        self._renderer: Renderer | None = None
        self._rendered = 0
        self._failures: Counter[str] = Counter()

    async def reshape(self, visit: Visit, response: Response, document: Document) -> Document:
        if not self._wants(visit, document):
            return document
        if not self._renderer:
            from crawler.deepweb.rendering.renderer import Renderer

            self._renderer = Renderer(self.context, self._options, self._rule_of_others)
        await self._renderer.render(visit, response, document)
        if visit.rendering:
            self._rendered += 1
            return replace(document, content_type=RENDERING_TYPE, body=visit.rendering)
        if visit.unrendered:
            self._failures[visit.unrendered] += 1
            logger.info("Not rendered: %s (%s)", visit.lease.href, visit.unrendered)
            if visit.lease.page_state is not None and is_shell(document):
                # The bare shell would pass for a new version.
                visit.end_as(Result.FAILED, f"not rendered: {visit.unrendered}")
        return document

    async def findings(self) -> dict[str, str]:
        lines = {"Rendered": f"{self._rendered:,} by this worker"}
        if self._failures:
            reasons = self._failures.most_common()
            lines["Not rendered"] = ", ".join(f"{count:,} {reason}" for reason, count in reasons)
        return lines

    async def close(self) -> None:
        if self._renderer:
            await self._renderer.close()

    def _wants(self, visit: Visit, document: Document) -> bool:
        lease = visit.lease
        if not document.is_html or not document.body or lease.role is Role.SITEMAP:
            return False
        if lease.role is Role.ASSET and self.context.bounds.scope.rule_against(lease.url):
            return False
        return self.context.frontier.job.identity.render == "always" or is_shell(document)

    def _rule_of_others(self, url: Url) -> str | None:
        """So that a script cannot call the logout link, say."""
        return next(filter(None, (facet.rule_against(url) for facet in self.peers)), None)
