"""Which of a page's lines stand for it, when the frontier asks whether it is new."""

import pytest

from crawler.pages.document import Document
from crawler.pages.reader import PageReader
from crawler.web.urls import parse_url
from tests.support.servers import prose

OWN = f"<p>{prose('own', 40)}</p>"


def marks(body):
    document = Document(parse_url("http://blog.test/here"), "text/html", body.encode())
    return set(PageReader(places=True).read(document).sample.marks)


def teaser(name, in_header):
    heading = f'<h2><a href="/{name}">{name}</a></h2>'
    top = f"<header><div>{heading}</div>Monday</header>" if in_header else heading
    return f"<article>{top}<p>{prose(name, 40)}</p><p>Go on reading {name}</p></article>"


@pytest.mark.parametrize("in_header", [False, True])
@pytest.mark.parametrize("names", [["Peru"], ["Peru", "Chile"]])
def test_teasers_are_no_part_of_a_page(names, in_header):
    teasers = "".join(teaser(name, in_header) for name in names)
    assert marks(f"<main>{OWN}{teasers}</main>") == marks(OWN)


@pytest.mark.parametrize(
    "before",
    [
        f"<aside>{teaser('Peru', True)}</aside>",
        '<aside><h2><a href="/peru">Peru</a></h2></aside><p>On Peru</p>',
        '<header><h2><a href="/about">About us</a></h2></header>',
    ],
)
def test_a_linked_heading_in_a_margin_takes_no_text_away(before):
    assert marks(before + OWN) >= marks(OWN) != set()
