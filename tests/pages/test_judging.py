import calendar

import pytest

from crawler.pages.fingerprint import shingles_of
from crawler.pages.gist import gist_of
from crawler.pages.page import Page
from crawler.pages.quality import flaw_of
from crawler.web.urls import parse_url
from tests.support.servers import prose

FRENCH = "Le moteur a récupéré les pages déjà visitées, à côté des œuvres. "


@pytest.mark.parametrize(
    ("title", "text", "flaw"),
    [
        ("Fine", FRENCH, None),
        ("Broken", FRENCH.encode().decode("cp1252", "replace"), "mojibake"),
        ("Broken", "搜索引擎的基础".encode().decode("latin-1"), "mojibake"),
        ("Broken", "搜索引擎的基础".encode("gbk").decode(errors="replace"), "mojibake"),
        ("On mojibake", prose("a") + " Ã© Ã¨ Ã§", None),
        ("Spam", "buy cheap pills now " * 100, "repetitive"),
        ("Spam", "好" * 500, "repetitive"),
        ("Spam", "a" * 5000, "repetitive"),
        ("Song", (prose("chorus", 20) + " ") * 4 + prose("verse", 40), None),
        ("404 Not Found", "", "soft-404"),
        ("Page not found | Shop", prose("menu", 50), "soft-404"),
        ("Shop", "Sorry, the page you are looking for doesn’t exist.", "soft-404"),
        ("页面不存在_某网", prose("menu", 50), "soft-404"),
        ("404 Not Found", prose("an article on it", 400), None),
        ("Peugeot - 404", prose("car", 150), None),
        ("File not found", prose("thread", 150), None),
        ("Peugeot 404", "A car.", None),
        ("Lost and not found", "A poem.", None),
    ],
    ids=lambda value: str(value)[:15],
)
def test_flaws(title, text, flaw):
    assert flaw_of(Page(title, text), shingles_of(text)) == flaw


def month(n):
    year, number = 2030 + n // 12, n % 12 + 1
    return f"/view?m={n}", Page("Diary", " ".join(calendar.month(year, number).split()))


TRAPS = {
    "month grid": month,
    "empty days": lambda n: (f"/cal/2030-{n % 12 + 1}-{n}", Page(f"{n} May 2030", "Free all day")),
    "catch-all": lambda n: (f"/x/{n}", Page("Welcome", f"You asked for /x/{n} at 12:00:{n + 10}")),
    "session": lambda n: (f"/?s={n:032x}", Page("Shop", "Hello", media=[f"/px.gif?s={n:032x}"])),
    "timed": lambda n: (f"/x{n}", Page("Home", f"Page generated in 0.0{n} seconds")),
    "echo": lambda n: (f"/find?q=w{n}%20x", Page(f"w{n} x", "Buy it here")),
    "past the last page": lambda n: (f"/list?p={n}", Page(f"Page {n}", "No results.")),
}
REAL = {
    "numbered products": lambda n: (f"/product/{n}", Page(f"Product {n}", prose("template"))),
    "gallery": lambda n: (f"/photo?n={n}", Page("Photos", "Next", media=[f"/{n}.jpg"])),
    "daily figures": lambda n: (f"/rates?date=2020-01-{n}", Page("Rates", f"Euro 1.{n}")),
    "daily weather": lambda n: (f"/weather/2020-01-{n}", Page("Weather", f"High {n + 20} Low 35")),
    "events": lambda n: (f"/calendar?month={n}", Page("Events", prose(n, 3))),
}


@pytest.mark.parametrize("kind", [*TRAPS, *REAL])
def test_the_pages_of_a_trap_have_one_gist_and_real_ones_do_not(kind):
    pages = map((TRAPS | REAL)[kind], range(1, 29))
    gists = {gist_of(page, parse_url(f"http://h{path}")) for path, page in pages}
    assert len(gists) == (1 if kind in TRAPS else 28)
