"""The ways in which a response leads to other pages."""

from html import escape

import pytest

from crawler.pages.document import Document
from crawler.pages.reader import PageReader
from crawler.web.urls import UrlCanonicalizer, parse_url

URL = parse_url("http://example.org/a/b")


def read(source="", kind="text/html", link="", refresh="", **options):
    return PageReader(**options).read(Document(URL, kind, source.encode(), (), link, refresh))


def paths(urls):
    return " ".join(url.href.removeprefix("http://example.org") for url in urls)


def frame(source):
    return f'<iframe srcdoc="{escape(source)}"></iframe>'


@pytest.mark.parametrize(
    ("source", "found"),
    [
        ("<link rel=Alternate hreflang=de href=/de><link rel=alternate href=/print>", "/de"),
        ("<link rel=alternate hreflang=de type=application/rss+xml href=/feed>", ""),
        ("<link rel=prev href=/1><link rel='Previous archive' href=/2><link rel=next>", "/1 /2"),
        (
            "<object data=/1.html></object><object data=/2.php?a.png></object>",
            "/1.html /2.php?a.png",
        ),
        ("<object type='text/html; charset=x' data=/1.x></object><embed src=/2>", "/1.x /2"),
        ("<object data=/a.pdf></object><embed type=video/mp4 src=/film><object></object>", ""),
        ("<svg><a xlink:href=/1><text>x</text></a></svg>", "/1"),
        ("<base href=/x/>" + frame("<a href=1>x</a>" + frame("<area href=2>")), "/x/1 /x/2"),
        (frame("<base href=/y/><a href=1>x</a><a rel=nofollow href=2>x</a>"), "/y/1"),
    ],
)
def test_elements_that_lead_to_pages(source, found):
    assert paths(read(source).links) == found


def test_the_head_of_an_inner_page_says_nothing_of_the_page_around_it():
    head = "<meta http-equiv=refresh content=0;/r><link rel=canonical href=/c>"
    page = read(frame(head + "<a href=/1>In here</a>"), anchors=True)
    assert (page.refresh, page.canonical, [*page.anchors.values()]) == (None, None, ["In here"])


@pytest.mark.parametrize("kind", ["text/html", "text/plain", "application/pdf"])
def test_headers_lead_to_pages_whatever_the_base(kind):
    link = (
        '<1,a>; title="a, <b>; rel=x"; REL="last next", </no>; rel=preload,</2>;rel=prev, '
        '</3>; hreflang=de; rel=alternate, </no>; rel=next; anchor="/other", </c>; rel=canonical'
    )
    page = read("<base href=/x/>", kind, link, refresh="0; URL=moved")
    assert paths(page.links) == "/a/moved /a/1,a /2 /3"
    assert (page.refresh.path, page.canonical) == ("/a/moved", "http://example.org/c")


def test_a_refresh_header_with_a_delay_is_only_a_link():
    page = read(refresh="5;url='/later'")
    assert (paths(page.links), page.refresh, read(refresh="30").links) == ("/later", None, [])


def test_nofollow_can_be_ignored():
    source = '<meta name=robots content="none"><a href=/1>x</a><a rel=nofollow href=/2>x</a>'
    obeyed, ignored = (read(source, refresh="0;/3", obeys_nofollow=each) for each in (True, False))
    assert (obeyed.links, obeyed.refresh, len(obeyed.barred)) == ([], None, 3)
    assert (paths(ignored.links), ignored.barred, ignored.noindex) == ("/1 /2 /3", [], True)


def test_other_spellings_on_a_page_are_counted():
    hrefs = ["/p", "../p#x", "/p?utm_source=a", "/q?a=1&b=2", "/q?b=2&a=1"]
    page = read("".join(f'<a href="{href}">x</a>' for href in hrefs))
    assert (paths(page.links), page.drops) == ("/p /q?a=1&b=2", {"merged": 2})


def test_a_route_to_a_section_of_the_page_is_no_page():
    source = '<h2 id=é></h2><a href="#/guide?id=%C3%A9">x</a><a href="#/item?id=7">x</a><a href=#x>'
    page = read(source, canonicalizer=UrlCanonicalizer(renders=True))
    assert paths(page.links) == "/a/b#/guide /a/b#/item?id=7"
