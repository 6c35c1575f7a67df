"""A stored response as a file of the mirror."""

from collections.abc import Callable
from dataclasses import dataclass

from crawler.pages.css import relink_css
from crawler.pages.document import CSS_CHARSET, Document
from crawler.results.exports.mirror.markup import Markup, Relink
from crawler.results.exports.mirror.names import ending_for
from crawler.web.encoding import BOM
from crawler.web.urls import LinkResolver, Url, UrlCanonicalizer


@dataclass(frozen=True)
class Linker:
    canonicalizer: UrlCanonicalizer
    local_href: Callable[[Url, bool], str | None]
    """Takes a URL and whether it is embedded. None if the mirror does not have it."""

    def against(self, base: str, codec: str = "utf-8") -> Relink:
        resolver = LinkResolver(base, self.canonicalizer, codec)

        def relink(written: str, is_asset: bool | None) -> str:
            href, mark, fragment = written.strip(" \t\r\n\f").partition("#")
            if not href and (is_asset or not mark):
                return written
            if not isinstance(url := resolver.resolve(href), Url):
                return written
            local = None if is_asset is None else self.local_href(url, is_asset)
            return (local or url.href) + mark + fragment

        return relink


def contents_of(document: Document, path: str, linker: Linker) -> bytes:
    """Text gets a BOM: a file has no header to name its encoding, and that outranks its text."""
    ending = path.rpartition(".")[2].lower()
    if ending == "html":
        return (BOM + _page(document, linker)).encode()
    if ending == "svg":
        return _drawing(document, linker)
    if ending == "css":
        text = _style_sheet(document, linker)
    elif ending in ("txt", "js", "mjs"):
        text = document.source
    else:
        return document.body
    return (text if text.isascii() else BOM + text).encode()


def assets_of(document: Document, canonicalizer: UrlCanonicalizer) -> list[Url]:
    """What `contents_of` would look for."""
    assets: list[Url] = []
    linker = Linker(canonicalizer, lambda url, is_asset: assets.append(url) if is_asset else None)
    if document.is_html:
        _page(document, linker)
    elif (ending := ending_for(document.url.href, document.kind, False).lower()) == ".css":
        _style_sheet(document, linker)
    elif ending == ".svg":
        _drawing(document, linker)
    return assets


def _page(document: Document, linker: Linker) -> str:
    own = document.url
    markup = Markup(document.source, document.kind == "application/xhtml+xml")
    base = linker.canonicalizer.parse(markup.base(), own.href) or own
    relink = linker.against(base.href, document.codec)
    return markup.rewritten(_sparing_fragments(relink) if base.key == own.key else relink)


def _drawing(document: Document, linker: Linker) -> bytes:
    try:
        markup = Markup(document.body.decode(), is_xml=True)
    except UnicodeDecodeError:  # It names its own encoding, which would have to change too.
        return document.body
    return markup.rewritten(_sparing_fragments(linker.against(document.url.href))).encode()


def _sparing_fragments(relink: Relink) -> Relink:
    return lambda href, is_asset: href if href.startswith("#") else relink(href, is_asset)


def _style_sheet(document: Document, linker: Linker) -> str:
    css = CSS_CHARSET.sub('@charset "utf-8";', document.source)
    relink = linker.against(document.url.href)
    return relink_css(css, lambda href: relink(href, True))
