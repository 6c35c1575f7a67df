import random

import pytest

from crawler.pages.document import Document
from crawler.pages.embedded import Embedding
from crawler.pages.links import MAX_LINKS
from crawler.pages.nesting import TooDeep
from crawler.pages.reader import PageReader
from crawler.web.urls import parse_url

URL = parse_url("http://example.org/a/b")


def read(source, **options):
    return PageReader(**options).read(Document(URL, "text/html", source.encode()))


def test_text_has_words_whole_and_apart_without_scripts_or_navigation():
    page = read(
        "<title> A &amp;\n B </title><nav>Menu<script>x</script></nav><style>p{}</style>"
        "<p><b>H</b>ello</p><div>big</div>world<br>中<i>文</i><svg><title>icon</title></svg>"
    )
    assert (page.title, page.text) == ("A & B", "Hello\nbig\nworld\n中文")


def test_links_are_distinct_in_document_order_and_follow_base():
    page = read(
        '<base href="/x/"><nav><a href="z#1">Zed</a></nav><a href="m">Em</a><a href="z#2">again</a>'
        '<a href="/a/b#top">self</a><a href="mailto:a@b">mail</a><a>none</a>',
        anchors=True,
    )
    assert [(link.path, page.anchors[link.key]) for link in page.links] == [
        ("/x/z", "Zed again"),
        ("/x/m", "Em"),
    ]


@pytest.mark.parametrize(
    ("content_type", "body", "text"),
    [
        ("text/plain; charset=latin-1", b"caf\xe9 <b>", "café <b>"),
        ("image/png", b"<p>x</p>", ""),
        ("", b" <p>x</p>", "x"),
        ("text/html", b"", ""),
        ("text/html", b"<frameset></frameset>", ""),
    ],
)
def test_other_documents(content_type, body, text):
    assert PageReader().read(Document(URL, content_type, body)).text == text


def paths(urls):
    return " ".join(url.path for url in urls)


def test_all_kinds_of_link_are_found_and_bad_ones_counted():
    page = read(
        '<link rel="Next" href=/1><link rel=stylesheet href=/no><link rel=canonical href="/c#x">'
        "<meta http-equiv=Refresh content=\"0; URL='/2'\"><map><area href=/3></map>"
        '<iframe src=/4></iframe><a href="http://[">x</a><a href="tel:1">x</a>'
        '<a rel="ugc NoFollow" href=/no>x</a><a rel=nofollow href=/5>x</a><a href=/5>x</a>'
    )
    assert (paths(page.links), page.refresh.path) == ("/1 /2 /3 /4 /5", "/2")
    assert page.canonical == "http://example.org/c"
    assert page.drops == {"bad link": 1, "not http(s)": 1}
    assert [url.path for url in page.barred] == ["/no"]
    assert paths(read("<frameset><frame src=/f></frameset>").links) == "/f"


@pytest.mark.parametrize(
    ("meta", "header", "noindex", "nofollow"),
    [
        ('name=ROBOTS content="NoIndex,follow"', "", True, False),
        ("name=crawlrank content=none", "", True, True),
        ("name=googlebot content=none", "", False, False),
        ('name=robots content="max-image-preview:none, nofollow"', "", False, True),
        ("", "otherbot: noindex, nofollow", False, False),
        ("", "otherbot: nofollow, Crawlrank: noindex", True, False),
        ("", "unavailable_after: Sun, 25 Jun 2030 15:00:00 GMT, nofollow", False, True),
    ],
)
def test_robots_directives(meta, header, noindex, nofollow):
    body = f"<meta {meta}><a href=/x>x</a>".encode()
    page = PageReader().read(Document(URL, "text/html", body, [header]))
    assert (page.noindex, not page.links) == (noindex, nofollow)


def test_what_a_page_embeds():
    source = (
        '<link rel="shortcut icon" href=/1><script src=/2></script><img src="data:,x" '
        'srcset="/3,a 1x,/4 2x, /5"><p style="background:URL( /6 )"><video src=/film></video>'
        "<style>/* url(/no) */ @import '/7'; a{content:'url(/no)'; mask:url(\"/8\")}</style>"
    )
    found = paths(read(source, embedding=Embedding.ASSETS).embedded)
    assert sorted(found.split()) == ["/1", "/2", "/3,a", "/4", "/5", "/6", "/7", "/8"]
    assert paths(read(source, embedding=Embedding.MEDIA).embedded) == "/film"


SAMPLES = {
    "gbk": "搜索引擎的基础是有大量网页的信息数据库，这些网页由程序沿着链接收集起来。",
    "big5": "搜尋引擎的基礎是有大量網頁的資訊資料庫，這些網頁由程式沿著連結收集起來。",
    "shift_jis": "検索エンジンは、リンクをたどってウェブページを集めるプログラムです。",
    "euc-kr": "검색 엔진은 링크를 따라가며 웹 페이지를 모으는 프로그램입니다.",
    "windows-1251": "Поисковая система собирает страницы, переходя по ссылкам.",
    "windows-1252": "Le moteur a récupéré les pages déjà visitées, à côté des œuvres.",
    "utf-8": "Größe 中文 ✓",
    "utf-16": "Größe 中文 ✓",
    "utf-16-le": "Größe 中文 ✓",
    "utf-16-be": "Größe 中文 ✓",
}


@pytest.mark.parametrize("label", ["header", "meta", "none"])
@pytest.mark.parametrize("encoding", SAMPLES)
def test_text_is_right_in_any_encoding(encoding, label):
    name = encoding.replace("-le", "le").replace("-be", "be")
    meta = f"<meta charset={name}>" if label == "meta" else ""
    header = f"text/html; charset={name}" if label == "header" else "text/html"
    body = f"<html>{meta}<p>{SAMPLES[encoding]}".encode(encoding)
    assert PageReader().read(Document(URL, header, body)).text == SAMPLES[encoding]


@pytest.mark.parametrize(
    "source",
    ["<div>" * 200_000, "<div>" * 50_000 + "</div>" * 50_000, "<ul><li></i>" * 50_000],
    ids=["unclosed", "closed", "with stray end tags"],
)
def test_endless_nesting_is_refused(source):
    with pytest.raises(TooDeep):
        read(source)


@pytest.mark.parametrize(
    "source",
    ["<div>" * 2000 + "x" * 30_000, "<table>" + "<tr><td><font><b>x" * 30_000, "<p>x<br>" * 30_000],
    ids=["deep", "unclosed in cells", "never closed"],
)
def test_sloppy_but_real_nesting_is_read(source):
    assert read(source).text.count("x") == 30_000


def test_links_past_the_limit_are_counted():
    page = read("".join(f"<a href=/{n}></a>" for n in range(MAX_LINKS + 2)))
    assert (len(page.links), page.drops) == (MAX_LINKS, {"too many links": 2})


def test_no_jumble_of_markup_breaks_the_reader():
    rng, reader = random.Random(0), PageReader(anchors=True, embedding=~Embedding.NOTHING)
    pieces = (
        "<meta|<meta |charset|=|'|\"|utf-8|gbk|utf-16|>|<!--|-->|<?xml | encoding|content|"
        "http-equiv=refresh |0;url=|<a href|<base href|<svg>|<title>|<template>|<frameset>|"
        "<img srcset|<style>|url(|<body role=navigation>|<html role=navigation>|"
        "<h1>|?|\0|\xff|\xe4|/| "
    ).split("|")
    for _ in range(5000):
        body = "".join(rng.choices(pieces, k=rng.randrange(9))).encode("latin-1")
        page = reader.read(Document(URL, "text/html", body))
        assert "\0" not in page.text and page.text == page.text.rstrip(), body
        assert all(link.href.startswith("http") for link in page.links), body


def test_a_tag_with_endless_attributes_is_refused_but_a_long_value_is_not():
    words = " ".join(f"a{n}=1" for n in range(50_000))
    assert read(f'<p>{"x " * 9000}<path d="{words}">y').text.endswith("x y")
    with pytest.raises(TooDeep):
        read(f"<p>{'x ' * 9000}<a {words}>")


def test_main_text_and_what_stands_around_a_link():
    source = (
        "<nav>Menu<main><p>Far</p><p>Read <i>more</i> on <b><a href=/x>this</a></b> bird. "
        "<a href=/y>Next</a> thing</p></main><footer>Imprint</footer>"
    )
    page = read(source.replace("Menu", "Menu</nav>"), anchors=True, main_text=True)
    assert page.contexts[page.links[0].key] == "Read more on bird."
    assert "bird" in page.main_text and "Imprint" in page.text and "Imprint" not in page.main_text
    assert "bird" in read(source).text
