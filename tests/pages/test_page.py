import pytest

from crawler.pages.page import read_page
from crawler.pages.terms import Topic
from crawler.web.urls import parse_url

URL = parse_url("http://example.org/a/b")


def read(source, **options):
    return read_page(URL, "text/html", source.encode(), **options)


def test_text_has_words_whole_and_apart_without_scripts_or_navigation():
    page = read(
        "<title> A &amp;\n B </title><nav>Menu<script>x</script></nav><style>p{}</style>"
        "<p><b>H</b>ello</p><div>big</div>world<br>中<i>文</i><svg><title>icon</title></svg>"
    )
    assert (page.title, page.text) == ("A & B", "Hello big world 中文")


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
    assert read_page(URL, content_type, body).text == text


@pytest.mark.parametrize(
    ("topic", "near", "far"),
    [
        ("Volcano eruption", "Eruptions of two VOLCANOES", "The bread of the day"),
        ("city", "cities", "citrus"),
        ("火山喷发", "这座火山开始喷发", "山上的火车发出声音"),
    ],
)
def test_similarity_to_a_topic(topic, near, far):
    similarity = Topic(topic).similarity
    assert similarity(topic) == pytest.approx(1)
    assert similarity(near) > 0.4 > 3 * similarity(far)
    assert similarity("") == 0
