import itertools
import random
import re

import pytest
from markdown_it import MarkdownIt

from crawler.pages.content import read_content
from crawler.pages.document import Document
from crawler.results.exports.cutting import chunks_of
from crawler.web.urls import USUAL_CANONICALIZER

READER = MarkdownIt().enable("table")


def content_of(body):
    url = USUAL_CANONICALIZER.parse("http://h/")
    return read_content(Document(url, "text/html; charset=utf-8", body.encode()), "body")


def cut(body, size):
    return [chunk.markdown for chunk in chunks_of(content_of(body).blocks(), size)]


def random_page(rng):
    words = (f"w{number}x" for number in itertools.count())

    def prose():
        forms = ["{}"] * 9 + ["{}.", "- {}", "1. {}", "# {}", "<code>{} a</code>"]
        forms.append("<a href=/a>{}. B c</a>")
        return " ".join(rng.choice(forms).format(next(words)) for _ in range(rng.randint(1, 70)))

    def block(depth):
        kinds = ["p", "p", "pre", "table", *(["ul", "ol", "blockquote"] * (depth < 3))]
        kind, times = rng.choice(kinds if depth else [*kinds, "h2", "h3"]), range(rng.randint(1, 9))
        if kind == "pre":
            lines = (rng.choice(["", "  ", "```\n", "\n# ", "- "]) + next(words) for _ in times)
            return "<pre>" + "\n".join(lines) + "</pre>"
        if kind == "table":
            rows = "".join(f"<tr><td>{next(words)}. A b<td>{next(words)}" for _ in times)
            return f"<table><tr><th>One<th>Two{rows}</table>"
        if kind in ("ul", "ol"):
            items = (f"<li><p>{prose()}</p>{block(depth + 1)}</li>" for _ in times[:2])
            return f"<{kind}>{''.join(items)}</{kind}>"
        if kind == "blockquote":
            return f"<blockquote>{block(depth + 1)}{block(depth + 1)}</blockquote>"
        return f"<{kind}>{prose() if kind == 'p' else next(words)}</{kind}>"

    return "".join(block(0) for _ in range(8))


@pytest.mark.parametrize("seed", range(40))
def test_chunks_fit_and_between_them_have_all_words_code_rows_and_links(seed):
    rng = random.Random(seed)
    body, size = random_page(rng), rng.choice([160, 300, 1000])
    chunks = cut(body, size)
    whole, parts = READER.render(content_of(body).markdown), "".join(map(READER.render, chunks))
    for kept in (
        r"w\d+x",
        "<pre>.*?</pre>",
        "<tr>\n<td>.*?</tr>",
        "<a .*?</a>",
        "<code>.*?</code>",
    ):
        assert re.findall(kept, parts, re.DOTALL) == re.findall(kept, whole, re.DOTALL)
    assert re.findall(r"<h\d>", parts) == re.findall(r"<h\d>", whole)
    assert all(chunk.strip() and (len(chunk) <= size or "```" in chunk) for chunk in chunks)


def test_prose_is_cut_after_sentences_and_its_heading_stays_with_it():
    sentence = "Water is boiled, and then poured."
    assert cut(f"<h1>Tea</h1><p>{f'{sentence} ' * 3}</p>", 80) == [
        f"# Tea\n\n{sentence} {sentence}",
        sentence,
    ]


def test_a_script_without_spaces():
    assert cut(f"<p>{'这是一句话。' * 20}</p>", 62) == ["这是一句话。" * 10] * 2
    chunks = cut(f"<p>{'字' * 500}</p>", 62)
    assert "".join(chunks) == "字" * 500 and max(map(len, chunks)) <= 62


def test_an_anchor_that_was_left_open_is_not_the_next_headings():
    body = "".join(f'<div><h2><a id="{name}"/>{name}</h2></div>' for name in "abc")
    assert [chunk.anchor for chunk in chunks_of(content_of(body).blocks(), 99)] == list("abc")


def test_an_escape_is_not_cut():
    chunks = cut(f"<p>{'_' * 100}</p>", 51)
    assert chunks == [r"\_" * 20] * 5
