"""The crawl and the mirror find the same URLs, in CSS and in markup."""

import random

import pytest
import tinycss2

from crawler.pages import css as scanner
from crawler.pages.css import relink_css, urls_in_css
from crawler.pages.document import Document
from crawler.pages.embedded import Embedding
from crawler.pages.reader import PageReader
from crawler.results.exports.mirror.contents import assets_of
from crawler.web.urls import USUAL_CANONICALIZER, parse_url


def hrefs(css):
    return [url.href for url in urls_in_css(css)]


@pytest.mark.parametrize(
    ("css", "expected"),
    [
        ("@import 'a' screen; @IMPORT/**/url(b) supports(content:'no')", "a b"),
        (r"a{b:url(c\29 d);e:URL( 'f\'g' )}", "c)d f'g"),
        ('a{b:-webkit-image-set("c" 1x type("no"), url(d) 2x)}', "c d"),
        ("a{b:url(c;{d}/*e);f:url('g;}')}", "c;{d}/*e g;}"),
        ("/* ;url(no) */ a{content:';url(no)';b:myurl(no)} @namespace url(no);", ""),
        ("a{b:url(no no);c:'no\n;d:url(e)}", "e"),
        ("a{b:\r\n\f\rurl('c\\\r\nd'),\r\nurl(e)}", "cd e"),
        (r"a{b:url(\d800)}", "\ufffd"),
    ],
)
def test_the_urls_of_a_style_sheet(css, expected):
    assert hrefs(css) == expected.split()


def urls_by_tinycss2(tokens, is_in_url=False):
    for token in tokens:
        if token.type == "url" or (token.type == "string" and is_in_url):
            yield token.value
        inner = getattr(token, "arguments", None) or getattr(token, "content", [])
        yield from urls_by_tinycss2(inner, token.type == "function" and token.lower_name == "url")


def test_declarations_alone_give_what_the_whole_sheet_gives_and_relink_in_place():
    pieces = [" url(a)", " url( 'b' )", ' url("c;")', " url(d}e)", " url(f g)", "\\;", "\\'"]
    pieces += ["/*", "*/", "'", '"', ";", "{", "}", "x:y", " ", "\n", "\r\n", "\f", "é", "/"]
    chance, found = random.Random(0), 0
    for _ in range(3000):
        css = "".join(chance.choices(pieces, k=chance.randrange(14)))
        expected = list(urls_by_tinycss2(tinycss2.parse_component_value_list(css)))
        assert hrefs(css) == expected, css
        assert relink_css(css, str) == css
        moved = relink_css(css, lambda href: f"<'\" {href})")
        assert hrefs(moved) == [f"<'\" {href})" for href in expected], css
        found += len(expected)
    assert found > 1000


@pytest.mark.parametrize(
    "hostile",
    ["f(" * 100_000, "[" * 100_000, "9" * 5000, "1 " * scanner.MAX_TOKENIZED],
    ids=lambda text: text[:2],
)
def test_a_hostile_declaration_spoils_no_other(hostile):
    found = hrefs(f"a{{b:url(first);c:{hostile} url(own);d:url(last)}}")
    assert (found[0], found[-1]) == ("first", "last")


def test_only_declarations_with_urls_count_against_the_limit(monkeypatch):
    monkeypatch.setattr(scanner, "MAX_TOKENIZED", 3 * len("b:url(c)"))
    rule = "a{color:red;src:url(data:font/woff;base64,AAAA);b:url(c)}"
    assert hrefs(rule * 10) == ["c"] * 3


ELEMENTS = [
    "<img src={}>",
    "<IMG DATA-SRC=' {} '>",
    "<img srcset='{0},a 1x,{0}b 2x' data-srcset={0}c>",
    "<img data-original={0} data-lazy-src={0}b data-lazy=no data-lazy-srcset='{0}c 2x'>",
    "<div data-bg={0} data-background=no data-src={0}no></div>",
    "<template><img src={0}><img src='{{{{x}}}}no'><template><img src={0}b></template></template>",
    "<picture><source srcset={}></picture>",
    "<input type=IMAGE src={0}><input src={0}no>",
    "<link rel='Shortcut Icon' href={0}><link rel=mask-icon href={0}b><link rel=me href={0}no>",
    "<link rel=preload imagesrcset='{} 2x'>",
    "<script src={0}>'<img src={0}no>'</script>",
    "<video src={0} poster={0}b><track src={0}c></video>",
    "<object data={0}></object><embed src={0}b>",
    "<table background={0}><tr background={0}b><th background={0}c></table>",
    "<svg><use xlink:href='{0}#i'/><image href='{0}b'/><feImage href='{0}c'/></svg>",
    "<p style='b:image-set(&quot;{}&quot; 1x)'>",
    "<style>@import '{0}';a{{b:url({0}\\62 )}}</style>",
    "<iframe srcdoc='<img src={}>'></iframe>",
    "<noscript><img src={0}></noscript><!-- <img src={0}no> --><a href={0}no></a>",
]


def fetched_and_relinked(kind, source):
    document = Document(parse_url("http://h/d/p"), kind, source.encode())
    fetched = PageReader(embedding=~Embedding.NOTHING).read(document).embedded
    relinked = assets_of(document, USUAL_CANONICALIZER)
    return {url.path for url in fetched}, {url.path for url in relinked}


def test_the_mirror_relinks_what_the_crawl_fetches():
    chance = random.Random(0)
    for _ in range(200):
        elements = chance.sample(ELEMENTS, 5)
        source = "".join(element.format(f"/{n}") for n, element in enumerate(elements))
        fetched, relinked = fetched_and_relinked("text/html", source)
        assert fetched == relinked, source
        assert {path[1] for path in fetched} == set("01234"), source
        assert not any(path.endswith("no") for path in fetched), source


def test_assets_include_the_pictures_in_objects():
    body = b"<object data=/a.svg></object><embed type=image/png src=/b><embed src=/c.pdf>"
    page = PageReader(embedding=Embedding.ASSETS).read(Document(parse_url("http://h/"), "", body))
    assert [url.path for url in page.embedded] == ["/a.svg", "/b"]


def test_so_it_does_in_drawings_and_style_sheets():
    drawing = '<?xml version="1.0"?><svg><image href="/a"/><style>b{c:url(/d)}</style></svg>'
    assert fetched_and_relinked("image/svg+xml", drawing) == ({"/a", "/d"},) * 2
    assert fetched_and_relinked("text/css", "a{b:image-set('/c' 1x)}") == ({"/c"},) * 2


def test_a_style_sheet_names_its_own_encoding():
    body = '@charset "koi8-r";a{b:url(/я)}'.encode("koi8-r")
    document = Document(parse_url("http://h/"), "text/css", body)
    [url] = PageReader(embedding=Embedding.ASSETS).read(document).embedded
    assert url.path == "/%D1%8F"
