"""Which parts of a page are its content, and that they come whole."""

import random
import re
from dataclasses import replace

import numpy as np
import pytest
from markdown_it import MarkdownIt

from crawler.errors import CrawlError
from crawler.pages.content import (
    Heading,
    TemplateLearner,
    check_selector,
    read_content,
    reading_content,
    template_of,
)
from crawler.pages.content.boxes import Boxes
from crawler.pages.content.choice import dropped_boxes
from crawler.pages.content.layout import layout_of
from crawler.pages.content.model import chances_of
from crawler.pages.document import Document
from crawler.pages.extraction import Field, extract
from crawler.pages.first_edition import first_edition_of
from crawler.pages.lockstep import in_lockstep
from crawler.pages.marks import marks_of
from crawler.pages.reader import PageReader
from crawler.web.urls import parse_url
from tests.support.servers import prose

MENU = "".join(f"<li><a href=/{n}>Section {n}</a>" for n in range(12))
STRUCTURE = """<h1>Brewing<a href=#top>¶</a></h1><section id=steps><h2>Steps</h2>
<ul><li>Boil<li><a href=../pour#slowly>Pour</a></ul>
<pre><code class=language-python>if hot:
    pour()

wait()</code></pre>
<table><caption>Teas</caption><tr><th>Tea<th>Heat<th>Minutes
<tr><td>Green<td><td>2</table></section>"""
LINES = (
    "Brewing\nSteps\nBoil\nPour\nif hot:\n    pour()\n\nwait()\n"
    "Teas\nTea\tHeat\tMinutes\nGreen\t\t2"
)
MARKDOWN = """# Brewing

## Steps

- Boil
- [Pour](http://h/pour#slowly)

```python
if hot:
    pour()

wait()
```

Teas

| Tea | Heat | Minutes |
| --- | --- | --- |
| Green |  | 2 |"""


def document(source, kind="text/html; charset=utf-8"):
    return Document(parse_url("http://h/a/b"), kind, source.encode())


def paragraphs(key, count=4):
    return "".join(f"<p>{prose(key * 100 + n, 50)}.</p>" for n in range(count))


def on_a_site(content):
    return document(
        f"<title>T</title><div class=top><ul>{MENU}</ul></div><div class=page>{content}</div>"
        f"<div class=sidebar><h3>Elsewhere</h3><ul>{MENU}</ul></div>"
        "<footer>All rights kept.</footer>"
    )


def test_structure_is_kept_in_text_and_in_markdown():
    content = read_content(document(STRUCTURE))
    assert (content.text, content.markdown) == (LINES, MARKDOWN)


def test_items_and_rules_have_the_same_lines():
    page = document(STRUCTURE.replace("¶", ""))
    assert PageReader().read(page).text == LINES
    assert extract([Field("r", "", "x", "//body", None, False)], page) == {"x": LINES}


@pytest.mark.parametrize(
    ("pattern", "found"),
    [("Steps (.*) if", "Boil\nPour"), ("hot: pour", "hot:\n    pour"), (r"(?m)^B\w+l$", "Boil")],
)
def test_a_rules_pattern_reads_across_lines_unless_it_asks_for_them(pattern, found):
    field = Field("r", "", "x", "//body", pattern, False)
    assert extract([field], document(STRUCTURE)) == {"x": found}


def test_blocks_have_their_headings_and_make_up_the_markdown():
    source = f"{STRUCTURE}<a name=next></a><h2>Next</h2><div class=note><h3>Note</h3>Hot</div>end"
    content = read_content(document(source), "body")
    blocks = list(content.blocks())
    assert "\n\n".join(block.markdown for block in blocks) == content.markdown
    assert [(block.kind, block.anchor) for block in blocks[:6]] == [
        ("heading", None),
        *((kind, "steps") for kind in ("heading", "list", "code", "paragraph", "table")),
    ]
    assert blocks[-1].headings == (Heading(1, "Brewing", None), Heading(2, "Next", "next"))


def test_a_page_alone_loses_its_furniture_and_nothing_amid_its_content():
    amid = (
        "<h2>Cookies</h2><dl><dt id=search>os.path.<b>abspath</b>(path)<dd>Short.</dl>"
        "<ul><li><a href=/x>Only a link</a></ul><p>See <a href=/y>this</a> here.</p><pre>x</pre>"
        "<figure><img src=a.png><figcaption>A figure</figcaption></figure>"
        "<aside class=footnote>A footnote</aside>"
    )
    source = f"<h1>Title</h1>{paragraphs(1)}{amid}{paragraphs(2)}"
    assert read_content(on_a_site(source)).text == read_content(document(source), "body").text


@pytest.mark.parametrize(
    ("content", "beside"),
    [
        ("<h1>Notice</h1><p>The road is closed.</p>", f"<footer>{paragraphs(1)}</footer>"),
        (f"<h1>T</h1><p>{prose(1, 60)}.</p>", f"<aside><p>{prose(2, 80)}.</p></aside>"),
        (f"<main><ul><li>{prose(3, 60)}</ul><p>{prose(4)}</p></main>", "<footer>imprint</footer>"),
        (f"<div class=content-sidebar-wrap>{paragraphs(1)}</div>", f"<ul>{MENU}</ul>"),
    ],
    ids=["short notice", "long aside", "unlikely paragraph", "wrapper named after its sidebar"],
)
def test_small_pages(content, beside):
    found = read_content(document(content + beside))
    assert found.text == read_content(document(content), "body").text


def test_the_template_goes_but_a_recurring_heading_stays():
    blurb = f"<p>{prose('blurb', 60)}.</p>"
    pages = [
        on_a_site(f"<h1>Page {n}</h1><h2>Usage</h2>{paragraphs(n)}{blurb}<p>Thank you!</p>")
        for n in range(5)
    ]
    assert prose("blurb", 60) in read_content(pages[0]).text
    wanted = read_content(document(f"<h1>Page 0</h1><h2>Usage</h2>{paragraphs(0)}"), "body").text
    assert read_content(pages[0], template=template_of(pages)).text == wanted
    assert not template_of(pages[:2]) and not template_of(pages[:1] * 5)


def test_a_reader_learns_each_hosts_template_from_pages_that_are_no_copies():
    blurb, reader = prose("blurb", 60), PageReader(main_text=True, templates=TemplateLearner())

    def read(name, remark=""):
        page = on_a_site(f"<h1>Page {name}</h1>{paragraphs(name)}<p>{remark}<div>{blurb}.</div>")
        return reader.read(page).main_text

    copies = [read(0, f"Seen {n} times.") for n in range(5)]
    assert all(text.startswith(copies[0][:500]) and blurb in text for text in copies)
    assert [blurb in read(n) for n in range(1, 20)] == [True] + [False] * 18
    elsewhere = on_a_site(f"<h1>Page</h1>{paragraphs(0)}<div>{blurb}.</div>")
    assert blurb in reader.read(replace(elsewhere, url=parse_url("http://other/"))).main_text


def test_a_section_stays_whole_if_nothing_on_the_page_is_surely_content():
    rows = "".join(f"<tr><td>{prose(n, 20)}" for n in range(4))
    note = "<div><h3>Note</h3><p>Mind the lid.</p></div>"
    section = (
        f"<div><div><h2>Kettles</h2></div><p>All of them.</p><table>{rows}</table>{note}</div>"
    )
    outline = layout_of(document(f"{section}<div>Elsewhere</div>")).outline
    chances = np.where((boxes := Boxes([outline])).tagged("td"), 0.4, 0.05)
    dropped = dropped_boxes(boxes, chances, np.zeros(len(chances), bool))
    assert [outline.texts[box] for box in np.flatnonzero(dropped)] == ["Elsewhere"]


def test_a_heading_that_stays_keeps_its_first_paragraph():
    note = "<div><h3>Note</h3><p>Mind the lid when the kettle is hot.</p><p>Share</p></div>"
    boxes = Boxes([layout_of(document(paragraphs(1) + note)).outline])
    *_, under_heading, last = np.flatnonzero(boxes.tagged("p"))
    chances = np.ones(len(boxes.numbers))
    chances[[under_heading, last]] = 0
    dropped = dropped_boxes(boxes, chances, np.zeros(len(chances), bool))
    assert np.flatnonzero(dropped).tolist() == [last]


def any_boxes(rng, depth=0):
    tag = rng.choice("div div div p p h1 h2 ul li pre main article footer aside".split())
    name = rng.choice(["", "", "", "comment", "comment", "sidebar", "header", "content"])
    text = rng.choice(["", "Next", "<a href=/>More</a>", prose(rng.random(), rng.randint(1, 60))])
    inner = "".join(any_boxes(rng, depth + 1) for _ in range(rng.randint(0, 6 - 2 * depth)))
    return f"<{tag} class='{name}'>{text}{inner}</{tag}>"


@pytest.mark.parametrize("seed", range(5))
def test_a_pages_content_does_not_depend_on_those_that_are_read_with_it(seed):
    rng = random.Random(seed)
    turns = f"<p>{prose(1, 30)}</p><div class=comment><a href=/>Ann</a></div>"
    sources = ["", *(f"<main>{turns * count}</main>" for count in (3, 4, 5))]
    sources += (any_boxes(rng) + any_boxes(rng) for _ in range(12))
    pages = [rng.choice([document, on_a_site])(source) for source in sources]
    templates = [frozenset(), template_of(pages)]
    cases = [(page, None, rng.choice(templates), rng.random() < 0.2) for page in pages]
    rng.shuffle(cases)
    expected = [read_content(*case).text for case in cases]
    assert [each.text for each in in_lockstep(reading_content(*c) for c in cases)] == expected
    outlines = [each for page in pages if any((each := layout_of(page).outline).texts)]
    apart = np.concatenate([chances_of(Boxes([each])) for each in outlines])
    assert np.allclose(chances_of(Boxes(outlines)), apart, rtol=0, atol=1e-5)


def test_a_selector_decides_where_it_matches():
    page = on_a_site(f"{paragraphs(1)}<div class=x>one<b class=x> two</b></div>")
    assert read_content(page, "footer, .x").text == "one two\nAll rights kept."
    assert read_content(page, "#absent").text == read_content(page).text
    with pytest.raises(CrawlError, match=r"invalid CSS selector.*a\["):
        check_selector("a[")


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("<p><ruby>図<rp>(</rp><rt>と</rt><rp>)</rp>書<rt>しょ</rt></ruby>館", "図書館"),
        ("<div id=app></div><noscript><p>All that this page has to say</noscript>", None),
        ("<p>Words<noscript>Please turn on JavaScript to see the comments</noscript>", "Words"),
        (
            "<x-a><template shadowrootmode=closed><h1><slot name=h>no</slot></h1>"
            "<p>In <slot></slot></template>the light<b slot=h>Head</b></x-a>"
            "<template>never</template>",
            "Head\nIn the light",
        ),
    ],
)
def test_ruby_noscript_and_shadow_roots(source, text):
    page = document(f"<body>{source}")
    wanted = text or "All that this page has to say"
    assert read_content(page).text == PageReader().read(page).text == wanted


@pytest.mark.parametrize(
    ("source", "markdown"),
    [
        ("<a href='javascript:x()'>a</a> <img src='data:,' data-src=i>", "a ![](http://h/a/i)"),
        ("<base href=//b/c/><p><a href=d>a&nbsp;b</a>", "[a b](http://b/c/d)"),
        ("<a href=/x><h2>Head</h2><p>more</p></a>", "## [Head](http://h/x)\n\nmore"),
        (
            "<pre><span class=lineno>1 </span><div>a</div><div> ```</div></pre>",
            "````\na\n ```\n````",
        ),
        ("<table><td><h1>A</h1><td><pre>b\n c</pre></table>", "# A\n\n```\nb\n c\n```"),
        (
            "<table><tr><th colspan=2>A<tr><td rowspan=2>b|<td><p>c<p>d<tr><td>e</table>",
            "| A |  |\n| --- | --- |\n| b\\| | c<br>d |\n|  | e |",
        ),
        (
            "<p>Say<code> a  <b> b</b>\n c </code>now<pre>a  b</pre>",
            "Say `a b c` now\n\n```\na  b\n```",
        ),
        ("<h1><i></i></h1><ul><li> <li>a<li><img src=i></ul>", "- a\n- ![](http://h/a/i)"),
        (
            "<a href='../x#f(a,b)'>a</a> <a href=?q#z>b</a>",
            "[a](http://h/x#f(a,b)) [b](http://h/a/b?q#z)",
        ),
        ("<p>x<sup>2</sup> <math alttext='a^b'><mi>a</mi></math>", "x<sup>2</sup> `a^b`"),
    ],
)
def test_markdown(source, markdown):
    assert read_content(document(source), "body").markdown == markdown


def test_spans_cannot_make_a_vast_grid():
    source = f"<table>{'<tr><td colspan=999 rowspan=999>a<td>b' * 300}</table>"
    assert len(read_content(document(source), "body").markdown) < len(source)


def test_a_plain_text_is_as_typed():
    content = read_content(document("\n  a *b*\r\n  c\n\nd\n", "text/plain"))
    assert content.text == "  a *b*\n  c\n\nd"
    assert [block.kind for block in content.blocks()] == ["paragraph"] * 2
    assert "a \\*b\\*" in content.markdown


def jumble(chance):
    tags = (
        "p div h1 h2 ul ol li dl dd table tr td th caption pre code b em blockquote br main aside "
        "footer center figure span"
    ).split()
    signs = ["*", "_", "|", "`", "&lt;script&gt;", "# ", "[", "](", "\n", "1. ", "\xa0"]
    makers = (
        lambda n: f"<{chance.choice(tags)}>",
        lambda n: f"</{chance.choice(tags)}>",
        lambda n: f" w{n}x ",
        lambda n: chance.choice([*signs, "<a href=/l>", "</a>"]),
    )
    return document("".join(chance.choice(makers)(n) for n in range(chance.randrange(80))))


def test_no_word_of_any_jumble_is_lost_or_becomes_markup():
    render, words = MarkdownIt("commonmark").enable("table").render, re.compile(r"w\d+x").findall
    for seed in range(500):
        page = jumble(random.Random(seed))
        whole, chosen = read_content(page, "body"), read_content(page)
        for content in (whole, chosen):
            html = render(content.markdown)
            assert sorted(words(html)) == sorted(words(content.text)), seed
            assert "<script" not in html, seed
        assert sorted(words(whole.text)) == sorted(words(page.source)), seed


def test_a_job_of_the_first_edition_gets_the_marks_that_it_has_stored():
    for seed in range(300):
        extra = ("", "<ruby>a<rt>b</rt></ruby>", f"<noscript>{prose(1, 50)}</noscript>")[seed % 3]
        page = document(f"<p>{prose(seed, 40)}{extra}{jumble(random.Random(seed)).source}")
        stored = marks_of(page, first_edition_of(page.parse()), edition=1)
        assert marks_of(page, PageReader().read(page), edition=1) == stored, seed


def test_comments_that_take_turns_with_the_main_text_are_part_of_it():
    terms = "".join(
        f"<div><a href=/{n}>{prose(n, 4)}</a></div><div class=api-comment>Use other{n}.</div>"
        for n in range(8)
    )
    replies = "".join(f"<div class=comment><a href=/u>Ann</a> reply{n}</div>" for n in range(8))
    page = f"<main><h1>Old</h1>{paragraphs(1)}{terms}<div id=comments>{replies}</div></main>"
    text = read_content(document(page)).text
    assert all(f"Use other{n}." in text for n in range(8)) and "reply" not in text
