import json

import pytest

from crawler.pages.content.addresses import absolute_href, href_joiner
from crawler.pages.declared import declared_in, iso_date
from crawler.pages.document import Document
from crawler.pages.language import count_words, language_of
from crawler.pages.opt_outs import opt_outs_in_headers
from crawler.pages.reader import PageReader
from crawler.web.content_signals import ContentSignals
from crawler.web.urls import USUAL_CANONICALIZER, parse_url

FILLER = "<p>Words.</p>" * 1000


def declared(markup):
    url = USUAL_CANONICALIZER.parse("http://h/")
    return declared_in(Document(url, "text/html; charset=utf-8", markup.encode()), "us")


def linked(data):
    return f'<script type="application/ld+json">{json.dumps(data)}</script>'


@pytest.mark.parametrize(
    "markup",
    [
        "<META NAME=Author content=Ann><meta name=author content=' Bo '>"
        "<meta property=article:author content=https://h/ann>"
        "<meta property=article:published_time content=2024-03-01T10:00:00+0000>"
        "<meta name=DCTERMS.modified content=2024/4/2>",
        "<script type=application/ld+json>{broken</script><meta name=author content=Site>"
        + FILLER
        + linked(
            {
                "description": "long " * 2000,
                "@graph": [
                    {"@type": "Comment", "author": "Troll", "datePublished": "2025-01-01"},
                    {"@type": "Person", "@id": "#a", "name": "Ann"},
                    {
                        "@type": ["Article"],
                        "author": [{"@id": "#a"}, {"name": "Bo"}, 7, {"name": {}}],
                        "datePublished": "2024-03-01T10:00:00.000Z",
                        "dateModified": "April 2, 2024",
                    },
                ],
            }
        ),
        FILLER + "<article itemscope><div itemscope itemtype=https://schema.org/Comment>"
        "<b itemprop=author>Troll</b></div><p itemprop=author itemscope>By <b itemprop=name>Ann</b>"
        "</p><b itemprop='creator author'>Bo</b><meta itemprop=dateModified content=2024-04-02>"
        "<time itemprop=datePublished datetime=2024-03-01T10:00Z>Friday</time></article>"
        "<article itemscope><b itemprop=author>Another</b></article>",
    ],
    ids=["meta", "json-ld", "microdata"],
)
def test_authors_and_dates(markup):
    assert declared(markup)[:3] == ("Ann; Bo", "2024-03-01T10:00:00Z", "2024-04-02")


@pytest.mark.parametrize("data", ["null", "[[1]]", '{"@graph": 3, "author": null}', "[" * 50_000])
def test_odd_linked_data_hides_nothing_else(data):
    markup = f"<script type=application/ld+json>{data}</script><meta name=author content=Ann>"
    assert declared(markup).author == "Ann"


def test_dates():
    assert iso_date("Fri, 01 Mar 2024 10:00:00 +0200") == "2024-03-01T10:00:00+02:00"
    assert [iso_date(text) for text in ("2024", "2024年3月1日")] == ["2024", "2024-03-01"]
    assert not any(map(iso_date, ["", "03/04/2024", "2024-13-45", "0001-01-01", "soon: 10:00"]))


def test_opt_outs_in_tags_and_headers():
    assert declared(f"{FILLER}<meta name=robots content='index, NoAI'>").opt_outs == {"noai"}
    assert declared("<meta name=tdm-reservation content=1>").opt_outs == {"tdm-reservation"}
    others = "<meta name=them content=noai><meta name=tdm-reservation content=0>"
    assert not declared(f"{others}<meta name=robots content=noimageai>").opt_outs
    assert not opt_outs_in_headers([(b"X-Robots-Tag", b"them: noai")], "us")
    headers = [(b"x-robots-tag", b"us: noai"), (b"Content-Signal", b"ai-train=yes, ai-input=no")]
    assert opt_outs_in_headers(headers, "us") == {"noai", "ai-input=no"}


@pytest.mark.parametrize(
    ("lines", "refuses"),
    [
        ("User-agent: *|Content-Signal: search=yes,AI-Train = No # why|Allow: /", True),
        ("Content-Signal: ai-train=no", True),
        ("# Content-Signal: ai-train=no", False),
        ("User-agent: *|Content-Signal: search=no, ai-train=yes", False),
        ("User-agent: *|Disallow:|User-agent: them|Content-Signal: ai-train=no", False),
        ("User-agent: Us/1|User-agent: them|Content-Signal: ai-train=no", True),
        ("Content-Signal: ai-train=no|User-agent: us|Content-Signal: ai-train=yes", False),
        ("User-agent: *|Content-Signal: ai-train=no|User-agent: us|Disallow: /x", True),
        ("Content-Signal: ai-train=no|Content-Signal: /blog/ ai-train=yes", False),
        ("Content-Signal: ai-train=yes|Content-Signal: /*/post$ ai-train=no", True),
        ("Content-Signal: /shop ai-train=no", False),
        ("Content-Signal: ai-train=no|Content-Signal: ai-train=yes", True),
    ],
)
def test_content_signals(lines, refuses):
    signals = ContentSignals(lines.replace("|", "\r\n"), "us")
    assert signals.refusals("http://h/blog/post") == ({"ai-train=no"} if refuses else set())


def test_words():
    texts = ["", " a\tb\nc ", "über — alles", "安装 apt 软件包。", "ภาษาไทยง่าย"]
    assert list(map(count_words, texts)) == [0, 3, 3, 6, 3]


@pytest.mark.parametrize(("declared", "language"), [("EN-us", "en"), ("de", None), ("", None)])
def test_a_declared_language_only_confirms_a_guess(declared, language):
    text = "Uses of Class java.net.URLPermission No usage of java.net.URLPermission"
    page = Document(parse_url("http://h/"), "text/html", f"<html lang='{declared}'>{text}".encode())
    assert PageReader(details=True).read(page).details.language == language


def test_the_language_is_that_of_the_prose_and_not_of_the_code():
    code = "if not found:\n    return the_first_of(these)\n" * 12
    chinese = "这是一个关于网络爬虫的页面，介绍如何抓取网页，以及如何保存它们的内容以供日后使用。\n"
    german = "Das ist eine Seite über Hunde, die gerne im Garten spielen und dabei laut bellen.\n"
    assert [language_of((code + line) * 30) for line in (chinese, german)] == ["zh", "de"]


def test_links_that_share_a_path_are_joined_as_each_would_be_alone():
    base = "http://h/a/b?c#d"
    paths = ["", "x", " ../y ", "?q", "//other", "javascript:z", "mailto:m", "http://["]
    hrefs = [path + end for path in paths for end in ("", "#", "#a-1.b", "#é", "#a b", "#a#b")]
    assert list(map(href_joiner(base), hrefs)) == [absolute_href(href, base) for href in hrefs]
