"""A response in, a Page out."""

from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass

from crawler.pages.content import Content, PlainContent, Template, TemplateLearner, reading_content
from crawler.pages.details import details_of
from crawler.pages.directives import directives_in
from crawler.pages.document import Document, parse_tree
from crawler.pages.elements import elements_of, remove_templates
from crawler.pages.embedded import Embedding, embedded_hrefs, hrefs_in_css
from crawler.pages.lines import as_typed
from crawler.pages.links import LinkReader, distinct_urls
from crawler.pages.lockstep import Steps, alone
from crawler.pages.nesting import TooDeep
from crawler.pages.page import FINGERPRINT_EDITION, Page
from crawler.pages.places import read_places, read_teasers
from crawler.pages.sample import sample_of
from crawler.pages.text import read_text, read_title
from crawler.pages.unshown import SHADOW_ROOT, with_shadow_roots_shown
from crawler.web.urls import USUAL_CANONICALIZER, LinkResolver, UrlCanonicalizer

_SVG = "image/svg+xml"


@dataclass(frozen=True, slots=True)
class PageReader:
    canonicalizer: UrlCanonicalizer = USUAL_CANONICALIZER
    agent: str = "crawlrank"
    anchors: bool = False
    embedding: Embedding = Embedding.NOTHING
    main_text: bool = False
    text: bool = True
    main: str | None = None
    """A CSS selector. With one, a page's text is its main content."""
    details: bool = False
    edition: int = FINGERPRINT_EDITION
    """Of the job's fingerprints."""
    obeys_nofollow: bool = True
    places: bool = False
    """Whether a page gets its links' places, and its sample."""
    placed: set[bytes] | None = None
    """With a set to note them in, a link's place is given only the first time."""
    templates: TemplateLearner | None = None
    """With one, main content is less what the host's earlier pages have shown too."""

    def read(self, document: Document) -> Page:
        """Raises TooDeep."""
        return alone(self.reading(document))

    def reading(self, document: Document) -> Steps[Page]:
        page, directives = Page(), directives_in(document.robots_tags, self.agent)
        links = LinkReader(page, document.url, self.canonicalizer, self.obeys_nofollow)
        if document.link_header or document.refresh_header:
            links.read_headers(document.link_header, document.refresh_header)
        if document.is_html:
            directives |= yield from self._reading_html(document, page, links)
        elif document.kind in ("text/css", _SVG) and Embedding.ASSETS in self.embedding:
            resolver = LinkResolver(document.url.href, self.canonicalizer)
            page.embedded = distinct_urls(_hrefs_in_asset(document), resolver, document.url, page)
        elif document.kind.startswith("text/") and self.text:
            page.text = page.main_text = as_typed(document.source)
        if self.details and not page.details:
            self.add_details(page, document, PlainContent(page.text))
        page.noindex = bool(directives & {"noindex", "none"})
        yield
        if self.places and not page.noindex:
            page.sample, page.teaser_edges = sample_of(document, page), []
        if directives & {"nofollow", "none"} and page.links and self.obeys_nofollow:
            page.barred += page.links
            page.links, page.refresh = [], None
        return page

    def add_details(self, page: Page, document: Document, content: Content) -> None:
        if self.details:
            page.details = details_of(document, content, self.agent)
            page.details.markdown = content.markdown

    def _reading_html(self, document: Document, page: Page, links: LinkReader) -> Steps[set[str]]:
        """Returns the directives of its `meta` elements."""
        url, source = document.url, document.source
        yield
        tree = parse_tree(source)
        yield
        templates = list(tree.iter_elements("template"))
        if is_composed := any(SHADOW_ROOT in node.attrs for node in templates):
            tree = parse_tree(with_shadow_roots_shown(source))
        wants_content = self.main_text or self.main or self.details
        unspoilt = copy(tree) if wants_content else None  # A third of the time of a parse.
        embedded = list(embedded_hrefs(tree, self.embedding)) if self.embedding else []
        if templates:
            remove_templates(tree)
        elements = elements_of(tree)
        bases = (node.attr("href") for node in elements.heads if node.tag == "base")
        base = next((href for href in bases if href is not None), "")
        base_href = (base and self._href(base, url.href)) or url.href
        resolver = LinkResolver(base_href, self.canonicalizer, document.codec)
        followed = links.read_elements(tree, resolver, self.anchors)
        yield
        if self.places:
            read_places(followed, resolver, page, self.placed)
            read_teasers(elements, resolver, url, page)
        page.markup = source if self.anchors else ""
        if embedded:
            page.embedded = distinct_urls(embedded, resolver, url, page)
        ours = [
            node.attr("content") or ""
            for node in elements.heads
            if node.tag == "meta" and (node.attr("name") or "").lower() in ("robots", self.agent)
        ]
        yield
        if self.text:
            read_text(tree, page, elements)
            page.has_new_text |= is_composed
        else:
            read_title(tree, page)
        if wants_content:
            yield
            # Under a selector it is the text of fingerprints, which must not depend on the order.
            template = Template() if self.main or not self.templates else self.templates
            content = yield from reading_content(document, self.main, template, page=unspoilt)
            page.main_text = content.text
            yield
            self.add_details(page, document, content)
        if self.main:
            page.text, page.own_text = page.main_text, None
        return directives_in(ours, self.agent)

    def _href(self, text: str, base: str) -> str | None:
        url = self.canonicalizer.parse(text, base)
        return url.href if url else None


def _hrefs_in_asset(document: Document) -> Iterable[str]:
    if document.kind != _SVG:
        return hrefs_in_css(document.source)
    try:
        return embedded_hrefs(parse_tree(document.source), Embedding.ASSETS)
    except TooDeep:  # The drawing itself is still worth keeping.
        return ()
