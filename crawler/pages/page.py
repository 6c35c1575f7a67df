"""The title, text and links of a fetched document."""

from dataclasses import dataclass, field

from frostwork.encoding import decode, detect_encoding
from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser
from w3lib.encoding import http_content_type_encoding

from crawler.web.urls import LinkResolver, Url, parse_url

HTML_TYPES = frozenset({"text/html", "application/xhtml+xml"})

_NOT_CONTENT = "script, style, noscript, template, svg, iframe, nav, [role=navigation]"
_BLOCKS = frozenset(
    (
        "address article aside blockquote br button caption dd details div dl dt fieldset "
        "figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr legend li main ol option p pre"
        " section summary table td th ul"
    ).split()
)


@dataclass(slots=True)
class Page:
    title: str = ""
    text: str = ""
    links: list[Url] = field(default_factory=list)
    """Distinct, in document order, without the page itself."""
    anchors: dict[bytes, str] = field(default_factory=dict)
    """The text of the links to each URL, by its key. Filled only on request."""


def media_type(content_type: str) -> str:
    return content_type.partition(";")[0].strip().lower()


def read_page(url: Url, content_type: str, body: bytes, *, anchors: bool = False) -> Page:
    kind = media_type(content_type)
    is_html = kind in HTML_TYPES or (not kind and body[:1024].lstrip().startswith(b"<"))
    if not is_html and not kind.startswith("text/"):
        return Page()
    encoding = detect_encoding(body, http_content_type_encoding(content_type), url=url.href)
    source = decode(body, encoding).removeprefix("\ufeff")
    if not is_html:
        return Page(text=_tidy(source))
    tree = LexborHTMLParser(source, options=LexborDocumentOptions.WO_EVENTS)
    page = Page()
    _read_links(tree, url, page, anchors)
    _read_text(tree, page)
    return page


def _read_links(tree: LexborHTMLParser, url: Url, page: Page, anchors: bool) -> None:
    declared = tree.css_first("base[href]")
    base = declared and parse_url(declared.attrs.sget("href"), url.href)
    resolver = LinkResolver((base or url).href)
    nodes = tree.css("a[href]")
    hrefs = [node.attrs.sget("href").partition("#")[0] for node in nodes]
    targets = {href: resolver.resolve(href) for href in dict.fromkeys(hrefs)}
    links: dict[bytes, Url] = {}
    for target in targets.values():
        if target and target.key != url.key:
            links.setdefault(target.key, target)
    page.links = list(links.values())
    if anchors:
        texts: dict[bytes, list[str]] = {key: [] for key in links}
        for node, href in zip(nodes, hrefs, strict=True):
            if (target := targets[href]) and target.key in texts:
                texts[target.key].append(node.text())
        page.anchors = {key: _tidy(" ".join(dict.fromkeys(each))) for key, each in texts.items()}


def _read_text(tree: LexborHTMLParser, page: Page) -> None:
    for node in reversed(tree.css(_NOT_CONTENT)):
        node.decompose(recursive=False)
    if title := tree.css_first("title"):
        page.title = _tidy(title.text())
        title.decompose()
    if body := tree.body:
        # Words end at blocks, but run on through inline markup.
        for node in [node for node in body.traverse() if node.tag in _BLOCKS]:
            node.insert_before(" ")
            node.insert_after(" ")
        page.text = _tidy(body.text())


def _tidy(text: str) -> str:
    return " ".join(text.split())
