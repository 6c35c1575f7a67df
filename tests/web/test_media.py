import pytest

from crawler.pages.document import Document
from crawler.web.media import media_type
from crawler.web.urls import parse_url


@pytest.mark.parametrize(
    ("header", "kind"),
    [
        ("TEXT/HTML charset=koi8-r", "text/html"),
        ('"text/html"', "text/html"),
        ("Content-Type: text/html; charset=utf-8", "text/html"),
        ("text/html, text/html", "text/html"),
        ("application/xhtml+xml;profile=a/b", "application/xhtml+xml"),
        ("; profile=a/b", ""),
        ("*/*", ""),
        ("html", ""),
    ],
)
def test_the_type_in_a_sloppy_header(header, kind):
    assert media_type(header) == kind


@pytest.mark.parametrize("rest", [" charset=koi8-r", ", charset = 'KOI8-R'", ';charset="koi8-r"'])
def test_the_charset_in_a_sloppy_header(rest):
    body = "<meta charset=windows-1251><title>чай</title>".encode("koi8-r")
    document = Document(parse_url("http://tea.test/"), "text/html" + rest, body)
    assert document.is_html and document.parse().css_first("title").text() == "чай"
