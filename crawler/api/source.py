"""What a `Page` makes its costly fields of. A loop that needs none of them imports no parser."""

import threading
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from crawler.pages.content import Content, Template, TemplateLearner
    from crawler.pages.document import Document
    from crawler.pages.record import Details

_LEARNING = threading.Lock()


class MainContent(NamedTuple):
    """Without its tree, which takes twenty times the memory of the page."""

    title: str
    text: str
    markdown: str
    summary: str

    @classmethod
    def of(cls, content: "Content") -> "MainContent":
        from crawler.results.exports.prose import lead_of, summary_of

        summary = summary_of(content.title, lead_of(content))
        return cls(content.title, content.text, content.markdown, summary)


class Source(ABC):
    job: str
    url: str
    agent: str
    """The name that the crawl answered to in meta tags."""

    @abstractmethod
    def document(self) -> "Document": ...

    @abstractmethod
    def content(self, title: str) -> "Content": ...

    @abstractmethod
    def item(self) -> dict[str, Any]: ...

    @abstractmethod
    def opt_outs(self) -> set[str]:
        """Those that are declared outside the page's body."""

    @abstractmethod
    def importance(self) -> float | None: ...

    def main_content(self, title: str) -> MainContent:
        return MainContent.of(self.content(title))

    def details(self, main: MainContent) -> "Details":
        from crawler.pages.content import PlainContent
        from crawler.pages.details import details_of

        content = PlainContent(title=main.title)
        content.text = main.text
        return details_of(self.document(), content, self.agent)


class Templates:
    """What the pages of one crawl have in common, learnt from those whose content is asked for."""

    @cached_property
    def learner(self) -> "TemplateLearner":
        from crawler.pages.content import TemplateLearner

        return TemplateLearner()


@dataclass
class Held(Source):
    """A page that is all in memory."""

    job: str
    url: str
    agent: str
    main: str | None
    """The job's CSS selector."""
    content_type: str
    body: bytes
    fields: dict[str, Any]
    declared_opt_outs: set[str]
    template: "Template | Templates" = frozenset()
    pagerank: float | None = None

    def document(self) -> "Document":
        from crawler.pages.document import Document
        from crawler.web.urls import parse_url

        url = parse_url(self.url)
        assert url
        return Document(url, self.content_type, self.body)

    def content(self, title: str) -> "Content":
        from crawler.results.contents import content_of

        if not isinstance(self.template, Templates):
            return content_of(self.document(), self.main, self.template, title)
        with _LEARNING:
            return content_of(self.document(), self.main, self.template.learner, title)

    def item(self) -> dict[str, Any]:
        return self.fields

    def opt_outs(self) -> set[str]:
        return self.declared_opt_outs

    def importance(self) -> float | None:
        return self.pagerank
