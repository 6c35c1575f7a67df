import random
from datetime import UTC, datetime, timedelta, timezone

import pytest

from crawler.errors import CrawlError
from crawler.pages.clocks import without_clocks
from crawler.pages.document import Document
from crawler.pages.substance import substance_of
from crawler.recrawl.page_state import PageState
from crawler.recrawl.query_log import read_query_log
from crawler.web.urls import USUAL_CANONICALIZER, parse_url
from tests.support.servers import prose

NOON = datetime(2030, 7, 1, 12, tzinfo=UTC).timestamp()


def differs(template, one, other):
    def substance(filling):
        body = f"<title>T</title><p>{prose(1, 50)}</p>{template.format(filling)}".encode()
        document = Document(parse_url("http://h/"), "text/html", body)
        return substance_of(document, USUAL_CANONICALIZER, lambda url: url.host == "h", NOON).digest

    return substance(one) != substance(other)


@pytest.mark.parametrize(
    ("template", "one", "other"),
    [
        ("<p>Generated in {} seconds", "0.02", "0.31"),
        ("<div id=cookie-banner>{}</div>", "a", "b"),
        ("<main><img src=/logo{0}.png><img src='/a.png?v={0}'></main>", "1", "2"),
        ("<p>Some{}words", " ", "\n   "),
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
        ("<pre>if a:\n  b\n{}c</pre>", "", "  "),
        ("<noscript>{}</noscript>", prose(2, 40), prose(3, 40)),
        ("<aside class=footnote>{}</aside>", "a", "b"),
        ("<main><h1>Pan</h1><div><div>{}</div></div></main>", "$5", "$6"),
        ("<p>Now at {} euros", "4.99", "9.99"),
        ("<p>Closing time is {}", "17:00", "21:30"),
        ("<p>The concert is today at {}", "19:00", "21:00"),
        ("<p>Breakfast is served at {}", "8:00", "9:00"),
        ("<p>Deadline: {} 12:00:00", "2031-03-01", "2031-06-15"),
        ("<p>Order {}", "1234567890", "1234567891"),
        ("<div class='recipe category-cookies tag-promo'>{} g</div>", "100", "250"),
        ("<img src=/comic{}.png alt=Comic>", "1", "2"),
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


@pytest.mark.parametrize(
    "form",
    [
        *("%H:%M:%S", "%I:%M:%S %p", "%I:%M:%S", "It is %H:%M", "%Y-%m-%dT%H:%M:%S.%f%z", "%c"),
        *("%a, %d %b %Y %H:%M:%S GMT", "%A, %B %d, %Y at %I:%M %p", "%H:%M:%S %d.%m.%Y"),
        *(
            "%m/%d/%y %H:%M",
            "%d/%b/%Y:%H:%M:%S",
            "%Y年%m月%d日 %H时%M分%S秒",
            "{unix}",
            "{unix}123",
        ),
    ],
)
def test_a_running_clock_is_no_change_in_any_zone(form):
    rng = random.Random(form)
    for hours in (0, -8, 5.75, 13):
        zone, texts = timezone(timedelta(hours=hours)), set()
        for now in (NOON + rng.randrange(150 * 86400) for _ in range(40)):
            shown = datetime.fromtimestamp(now, zone).strftime(form).format(unix=int(now))
            texts.add(without_clocks(f"Hello. {shown} Bye.", now + 2))
        assert len(texts) == 1, texts


def test_a_clock_goes_with_all_of_its_date_wherever_it_is_in_a_text():
    rng = random.Random(3)
    clocks = ["12:00:01", "Monday, 1st de julhejulho., de 2030 | time: 12:00", "12H00 2030-07-01"]
    others = ["3:99", "1:234", "7h77777", "version 1.17", "on 2 July at 9:41"]
    for _ in range(200):
        kept = [f" {prose(rng.random(), rng.randrange(30))} {rng.choice(others)}; " for _ in "abc"]
        text = "".join(f"{each}{rng.choice(clocks)}" for each in kept)
        assert without_clocks(text, NOON) == "".join(kept)


def test_a_page_written_in_the_second_of_its_fetch_is_not_taken_for_unchanged():
    memory, noon = PageState(), b"Mon, 01 Jul 2030 12:00:00 GMT"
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
        'query,count\nTotal,1201\ngreen tea,1200\n"茶, 红",1\nGrand total:,1201',
    ],
    ids=["lines", "tabs", "report", "counts first", "totals"],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_query_log_as_people_save_it(tmp_path, saved, encoding):
    (path := tmp_path / "log").write_bytes(saved.encode(encoding))
    assert read_query_log(path) == (("green tea", 1200), ("茶, 红", 1))


def test_a_search_for_total_is_kept(tmp_path):
    (path := tmp_path / "log").write_text("query,count\ntea,3\ntotal,2\n")
    assert read_query_log(path) == (("tea", 3), ("total", 2))


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        ("query,count\ntea,3\nrum,many\n", "Line 3.*'many'"),
        ("query,count\nrum,many\ntea,3\n", "Line 2.*'many'"),
        ("rum,1.2k\ntea,3\ngin,2\n", "Line 1.*'1.2k'"),
    ],
)
def test_a_count_that_is_none_is_named(tmp_path, saved, cause):
    (path := tmp_path / "log").write_text(saved)
    with pytest.raises(CrawlError, match=cause):
        read_query_log(path)
