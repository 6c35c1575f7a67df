import gzip

import pytest

from crawler.web.sitemaps import (
    MAX_BYTES,
    MAX_URLS,
    SitemapTooLarge,
    read_sitemap,
    starts_as_sitemap,
)

A, B = "http://h/a?x=1&y=2", "http://h/é"
URLSET = (
    '<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:i="urn:image">'
    "<url><i:image><i:loc>http://h/picture</i:loc></i:image>"
    "<loc> http://h/a?x=1&amp;y=2\n</loc></url>"
    f"<url><loc><![CDATA[{B}]]></loc></url></urlset>"
)
FORMS = {
    "plain": URLSET.encode(),
    "after a BOM and a comment": f'\ufeff\n <?xml version="1.0"?><!-- a --> {URLSET}'.encode(),
    "latin-1": f'<?xml version="1.0" encoding="ISO-8859-1"?>{URLSET}'.encode("latin-1"),
    "utf-16": URLSET.encode("utf-16"),
    "gzip": gzip.compress(URLSET.encode()),
    "bare ampersand, cut short": URLSET.replace("&amp;", "&").removesuffix("set>").encode(),
    "after other errors": f"<b>Warning</b><?xml?>{URLSET}".replace(
        "<url>", "<url>&nbsp;\1<x/>"
    ).encode(),
    "gzip twice": gzip.compress(gzip.compress(URLSET.encode())),
    "no loc": f"<urlset><url>\n{A}\n<lastmod>2020</lastmod></url><url><x>/no</x>{B}</url>"
    "<url>no URL</url></urlset>".encode(),
    "no entries": f"<urlset><loc>{A}</loc><loc>{B}</loc></urlset>".encode(),
    "HTML's entities": b"<urlset><url><loc>&nbsp;http&colon;//h/a?x=1&amp;amp;y=2</loc></url>"
    b"<url><loc>http://h/&eacute;</loc></url></urlset>",
    "capitals": f"<UrlSet><URL><Loc>{A}</Loc></URL><URL><Loc>{B}</Loc></URL></UrlSet>".encode(),
    "text": f"\ufeff{A}\r\n\r\n{B}".encode(),
    "rss": f"<rss><channel><link>http://h/</link><image><url>http://h/logo</url></image>"
    f"<item><link>{A}</link></item>"
    f"<item><guid>{B}</guid></item></channel></rss>".encode(),
    "atom": f'<feed xmlns="http://www.w3.org/2005/Atom"><link href="http://h/"/><entry>'
    f'<link rel="edit" href="http://h/x"/><link href="{A}"/></entry>'
    f'<entry><link rel="alternate" href="{B}"/></entry></feed>'.encode(),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_sitemap_is_known_by_its_content(form):
    sitemap = read_sitemap(FORMS[form])
    assert (sitemap.hrefs, sitemap.is_index) == ([A, B], False)
    assert starts_as_sitemap(FORMS[form]) is (form != "after other errors")


def test_a_parameter_that_starts_like_an_entity_stays():
    href = "http://h/?a=1&copy=2&region=3"
    assert read_sitemap(f"<sitemapindex><sitemap>{href}</sitemap>".encode()).hrefs == [href]


def test_translations_and_a_feeds_next_page_are_related():
    translated = f'<urlset><url><loc>{A}</loc><x:link rel="alternate" hreflang="de" href="{B}"/>'
    paged = (
        f'<feed><link rel="self" href="/"/><link rel="next" href="{B}"/><entry><link href="{A}"/>'
    )
    for body in (translated.replace(">", ' xmlns:x="urn:x">', 1) + "</url>", paged + "</entry>"):
        sitemap = read_sitemap(body.encode())
        assert (sitemap.hrefs, sitemap.related) == ([A], [B])


@pytest.mark.parametrize(
    "text", ["Write <rss version='2.0'> first.", "<config><feed id='1'/>", "<rdf:RDF><owl:Class/>"]
)
def test_a_link_leads_to_no_sitemap_for_naming_a_tag(text):
    assert not starts_as_sitemap(text.encode())


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"<!doctype html><p>&lt;urlset>\nhttp://h/",
        b"See\nhttp://h/\nfor more",
        b"\x1f\x8bjunk",
        b"<svg/>",
    ],
)
def test_other_documents_are_not_sitemaps(body):
    assert read_sitemap(body) is None and not starts_as_sitemap(body)


def test_entities_are_not_expanded(tmp_path):
    (tmp_path / "secret").write_text("secret")
    doctype = f'<!DOCTYPE urlset [<!ENTITY e SYSTEM "{(tmp_path / "secret").as_uri()}">]>'
    body = f"{doctype}<urlset><url><loc>http://h/&e;</loc></url><url><loc>{B}</loc></url></urlset>"
    assert read_sitemap(body.encode()).hrefs == ["http://h/&e;", B]


def test_the_protocols_limits():
    sitemap = read_sitemap(b"".join(b"http://h/%d\n" % n for n in range(MAX_URLS + 3)))
    assert (len(sitemap.hrefs), sitemap.surplus) == (MAX_URLS, 3)
    with pytest.raises(SitemapTooLarge):
        read_sitemap(gzip.compress(b"<urlset>" + b" " * MAX_BYTES, 1))


def test_a_large_archive_of_something_else_is_no_sitemap_that_is_too_large():
    assert read_sitemap(gzip.compress(bytes(MAX_BYTES + 1), 1)) is None
