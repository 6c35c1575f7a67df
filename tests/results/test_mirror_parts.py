"""Names, the rewriting of references, and the care of the folder, without a crawl."""

import random
import sqlite3
import unicodedata

import pytest

from crawler.errors import CrawlError
from crawler.pages.document import Document
from crawler.results.exports.mirror.contents import Linker, assets_of, contents_of
from crawler.results.exports.mirror.folder import open_folder
from crawler.results.exports.mirror.names import Names, Stored, ending_for
from crawler.web.urls import USUAL_CANONICALIZER, parse_url

PIECES = [
    *"a A a.html A.HTML index index.html é É e\u0301 ß SS ı I con NUL.txt com1 a. a%20".split(),
    *["", "..%2Fx", "%2E%2E%2F", "%00", "%FF", "%FE", "a%5Cb", "a:b", "a@q", ".git", "%0A"],
    *["n" * 300, "n" * 300 + "1", "中" * 200],
]


def paths_for(hrefs):
    names = Names(sqlite3.connect(""), lambda *_: True)
    names.assign(Stored(0, node, href, ".html", True) for node, href in enumerate(hrefs))
    return {href: names.path_of(0, node) for node, href in enumerate(hrefs)}


def test_no_disk_confuses_two_names_and_none_refuses_one():
    rng, hrefs = random.Random(1), set()
    while len(hrefs) < 1000:
        origin = rng.choice(["http://h", "https://h", "http://h:81", "http://h_81", "http://[::1]"])
        path = "/".join(rng.choices(PIECES, k=rng.choice([1, 1, 2, 2, 3, 30])))
        if url := parse_url(f"{origin}/{path}{rng.choice(['', '', '?q', '?Q', '?a=/../b'])}"):
            hrefs.add(url.href)
    paths = paths_for(sorted(hrefs))
    assert paths == paths_for(sorted(hrefs, reverse=True))
    files = {unicodedata.normalize("NFD", path).upper() for path in paths.values()}
    folders = {path[:at] for path in files for at, each in enumerate(path) if each == "/"}
    assert len(files) == len(hrefs) and not files & folders
    for path in paths.values():
        assert len(path.encode()) < 600 and path.endswith(".html")
        for name in path.split("/"):
            assert 0 < len(name.encode()) < 255 and name[0] != "." and name[-1] not in ". "
            assert name.isprintable() and not set(name) & set('<>:"\\|?*')
            assert name.partition(".")[0].upper() not in ("CON", "NUL", "COM1")


def test_plain_names_go_to_those_with_the_best_claim():
    paths = paths_for([f"http://h/{path}" for path in ("a", "a.html", "index.html", "", "b?x=1")])
    assert paths["http://h/"] == "h/index.html" and paths["http://h/a.html"] == "h/a.html"
    assert paths["http://h/b?x=1"] == "h/b@x=1.html"


@pytest.mark.parametrize(
    ("name", "kind", "ending"),
    [
        ("a.php", "text/css", ".css"),
        ("a.JPEG", "image/jpeg", ".JPEG"),
        ("a.png?v=1.2", "image/svg+xml", ".svg"),
        ("a", "application/javascript", ".js"),
        ("a.woff2", "application/octet-stream", ".woff2"),
        ("a.css", "text/plain", ".css"),
        ("a.html", "application/x-unknown", ".bin"),
        ("a.xhtml", "application/xhtml+xml", ".html"),
    ],
)
def test_an_ending_fits_the_type(name, kind, ending):
    assert ending_for(f"http://h.org/{name}", kind, is_page=False) == ending


def mirrored(body, kind="text/html", path="x.html"):
    """Every URL of the host h is held, as L and its path."""
    linker = Linker(USUAL_CANONICALIZER, lambda url, _: f"L{url.path}" if url.host == "h" else None)
    body = body.encode() if isinstance(body, str) else body
    document = Document(parse_url("http://h/d/p"), kind, body)
    return contents_of(document, path, linker).decode("utf-8-sig")


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("<A HREF=a#top class=x>", '<A HREF="L/d/a#top" class=x>'),
        ("<a title='>' href = ' ../a '>", "<a title='>' href=\"L/a\">"),
        ('<a href="//o/?a&copy=1&amp;b">', '<a href="http://o/?a&amp;copy=1&amp;b">'),
        ('<a href="#x"><base href="/b/">', '<a href="L/b/#x"><base >'),
        ('<img srcset="a,1 1x,b 2x, //o/c">', '<img srcset="L/d/a,1 1x,L/d/b 2x, http://o/c">'),
        ("<p style='b:url(\"a\")'>", '<p style="b:url(&quot;L/d/a&quot;)">'),
        ("<style>@import 'a';</style>", "<style>@import 'L/d/a';</style>"),
        (
            "<meta http-equiv=Refresh content=\"3;URL='a'\">",
            '<meta http-equiv=Refresh content="3; url=L/d/a">',
        ),
        ("<frame src=a><iframe src=b>", '<frame src="L/d/a"><iframe src="L/d/b">'),
        ("<script src=a integrity=x crossorigin>", '<script src="L/d/a"  >'),
        ("<link rel=preconnect href=//o><form action=a>", '<form action="http://h/d/a">'),
        ("<iframe srcdoc='<img src=a>'>", '<iframe srcdoc="&lt;img src=&quot;L/d/a&quot;&gt;">'),
        ("<noscript><img src=a></noscript>", '<noscript><img src="L/d/a"></noscript>'),
        ("<svg><title/><use href='a#i'/>", '<svg><title/><use href="L/d/a#i"/>'),
    ],
)
def test_references_are_rewritten(written, expected):
    assert mirrored(written) == expected


def test_all_else_stays_as_it_was():
    page = """<!DOCTYPE HTML PUBLIC "-//W3C//DTD HTML 4.01 Transitional//EN"><!-- <a href=a> -->
        <script>"<img src=a>"</script><textarea><a href=a></textarea><pre>\n\nurl(a)</pre>
        <a href="#top"><a href='mailto:a@b'><img src="data:image/gif;base64,AA"><p x='"""
    assert mirrored(page) == page


def test_xhtml_elements_that_close_themselves_are_closed():
    page = mirrored("<script src='a'/><br/><a href='b'/>", "application/xhtml+xml")
    assert page == '<script src="L/d/a"></script><br/><a href="L/d/b"></a>'


def test_a_drawing_keeps_its_links():
    drawing = '<svg><a xlink:href="{}p2"><use href="#i"></use></a></svg>'
    assert mirrored(drawing.format(""), "image/svg+xml", "x.svg") == drawing.format("L/d/")


def test_a_style_sheet():
    kept = '/* url(c) */ @namespace url(http://h/n); a{content:"url(s)";fill:url(#g)}'
    css = kept + r'b{a:URL( a\ b );b:image-set("i" 1x type("image/png"), url("j") 2x, "k")}'
    assert mirrored(css, "text/css", "x.css") == kept + (
        'b{a:url(L/d/a%20b);b:image-set("L/d/i" 1x type("image/png"), url("L/d/j") 2x, "L/d/k")}'
    )
    assets = assets_of(
        Document(parse_url("http://h/"), "text/css", css.encode()), USUAL_CANONICALIZER
    )
    assert [url.path for url in assets] == ["/a%20b", "/i", "/j", "/k"]


def test_text_becomes_utf_8():
    assert mirrored("<meta charset=gbk>火山".encode("gbk")) == '<meta charset="utf-8">火山'
    css = '@charset "koi8-r";a{content:"я"}'
    assert mirrored(css.encode("koi8-r"), "text/css", "x.css") == css.replace("koi8-r", "utf-8")
    assert mirrored("я".encode("koi8-r"), "text/plain; charset=koi8-r", "x.txt") == "я"


def test_a_list_cannot_have_files_removed_outside_the_folder(tmp_path):
    root, other = tmp_path / "mirror", tmp_path / "other"
    other.write_text("mine")
    with open_folder(root, sqlite3.connect("")) as folder:
        folder.begin(["../other", str(other), "link/other", "link"])
        with pytest.raises(CrawlError, match="Another export"), open_folder(root, None):
            pass
    (root / "link").symlink_to(tmp_path)
    with open_folder(root, sqlite3.connect("")) as folder:
        assert folder.begin([]) == 0
    assert other.read_text() == "mine"
    (root / ".crawlrank-mirror").write_text("someone's notes\n")
    with pytest.raises(CrawlError, match="not a list"), open_folder(root, sqlite3.connect("")):
        pass
