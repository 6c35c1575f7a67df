import pytest

from crawler.errors import CrawlError
from crawler.pages.reader import Document
from crawler.pages.substance import substance_of
from crawler.recrawl.memory import Memory
from crawler.recrawl.query_log import read_query_log
from crawler.web.urls import USUAL_SPELLINGS, parse_url
from tests.support.servers import prose


def differs(template, one, other):
    def substance(filling):
        body = f"<title>T</title><p>{prose(1, 50)}</p>{template.format(filling)}".encode()
        document = Document(parse_url("http://h/"), "text/html", body)
        return substance_of(document, USUAL_SPELLINGS, lambda url: url.host == "h")

    return substance(one) != substance(other)


@pytest.mark.parametrize(
    ("template", "one", "other"),
    [
        ("<p>It is {}", "2030-01-01 23:59:58", "2030-01-02 00:00:01"),
        ("<p>{}", "Mon, 1 Jul 2030 10:00:00 GMT", "Tue, 2 Jul 2030 09:01:02 GMT"),
        ("<p>Current time: {}", "9:41 am", "10:02 pm"),
        ("<p>Posted {} ago", "5 minutes", "an hour"),
        ("<span id=clock>{}</span>", "noon", "night"),
        ("<div class='top-ad wide'><a href=/go/{0}>{0}</a></div>", "soap", "cars"),
        ("<a href=//shop/{0}><img src=/{0}.png></a>", "soap", "cars"),
        ("<aside>{0}</aside><footer>{0}</footer><script>x={0}</script>", "1", "2"),
        ("<a href='/next?utm_source={}'>next</a>", "a", "b"),
        ("<input type=hidden name=csrf value={}>", "a", "b"),
    ],
)
def test_what_is_no_change(template, one, other):
    assert not differs(template, one, other)


@pytest.mark.parametrize(
    ("template", "one", "other"),
    [
        ("<table><td>{}</table>", "12.50", "12.51"),
        ("<p>Doors open at {}", "19:30", "20:00"),
        ("<p>Due on {}", "2030-01-01", "2030-01-02"),
        ("<p>2:01:09 2:01:39 2:01:41 {}", "2:02:16", "2:02:17"),
        ("<nav><a href=/{}>next</a></nav>", "a", "b"),
        ("<p><a href=//elsewhere/{}>source</a>", "a", "b"),
        ("<div class=has-sidebar><article>{}</article></div>", "a", "b"),
        ("<div class=ad>{}</div>", prose(2), prose(3)),
        ("<div class=headline>{}</div>", "a", "b"),
        ("<meta name=robots content={}>", "all", "noindex"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_a_change(template, one, other):
    assert differs(template, one, other)


def test_a_page_written_in_the_second_of_its_fetch_is_not_taken_for_unchanged():
    memory, noon = Memory(), b"Mon, 01 Jul 2030 12:00:00 GMT"
    memory.note_validators(b'W/"1"', noon, b"Mon, 01 Jul 2030 12:00:05 GMT")
    assert memory.conditions() == {"If-None-Match": b'W/"1"', "If-Modified-Since": noon}
    memory.note_validators(b"", noon, noon)
    assert memory.conditions() == {"If-Modified-Since": b"Mon, 01 Jul 2030 11:59:59 GMT"}


@pytest.mark.parametrize(
    "saved",
    [
        "green tea\n" * 1200 + "\n茶, 红\n",
        "query\tcount\nGreen  Tea\t1200\n茶, 红\t1\n",
        "Searches in May\r\n\r\nClicks;Top queries;Impressions\r\n"
        '3;green tea;1.200\r\n;;\r\n0;"茶, 红";1',
        '1200,green tea\n1,"茶, 红"',
    ],
    ids=["lines", "tabs", "report", "counts first"],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_query_log_as_people_save_it(tmp_path, saved, encoding):
    (path := tmp_path / "log").write_bytes(saved.encode(encoding))
    assert read_query_log(path) == (("green tea", 1200), ("茶, 红", 1))


def test_a_count_that_is_none_is_named(tmp_path):
    (path := tmp_path / "log").write_text("query,count\ntea,3\nrum,many\n")
    with pytest.raises(CrawlError, match=r"Line 3.*'many'"):
        read_query_log(path)
