"""Whoever must have a page before it can be done, besides the pipelines and the feeds."""

from abc import ABC, abstractmethod

from crawler.pages.document import Document


class Recipient(ABC):
    """`generic` looks for one among Scrapy's extensions. A crawl from Python has one."""

    @abstractmethod
    async def hand_over(self, item: object, document: Document, opt_outs: set[str]) -> None:
        """Returns once it has been taken, however long that is. The lease is renewed meanwhile.

        `item` has been through the pipelines. `opt_outs` are those outside the page's body.
        """
