import pytest
from scrapy.http import Headers
from scrapy.settings import Settings

from crawler.addon import DEFAULTS
from crawler.config.plan import read_arguments
from crawler.config.settings import read_config
from crawler.errors import CrawlError
from crawler.fetch.exchange import retry_after
from crawler.jobs.finding import name_for
from crawler.text import printable


def plan(**arguments):
    return read_arguments("generic", {"seeds": "https://www.example.org/docs/", **arguments})


def test_arguments_as_people_type_them():
    typed = {
        "Max-Pages": " 1,000 ",
        "max_time": "1.5h",
        "max_depth": "None",
        "topic": "",
        "_job": "x",
    }
    read = plan(fresh="YES", scope="Host", **typed)
    assert read.limits == {"max_pages": 1000, "max_time": 5400, "max_depth": None}
    assert (read.fresh, read.identity) == (True, {"scope": "host"})


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("max_pages", value) for value in ("0", "-1", "1.5", "1,5", "9" * 5000)],
        ("min_score", "nan"),
        ("max_time", "soon"),
        ("scope", "site"),
        ("deny", "("),
        ("fresh", "maybe"),
        ("job", "../x"),
        ("job", "a}b"),
    ],
    ids=lambda value: value[:12],
)
def test_a_bad_value_is_named(name, value):
    with pytest.raises(CrawlError, match=f"^{name}="):
        plan(**{name: value})


def test_job_names_are_readable_and_differ_when_the_job_does():
    variations = [{}, {"strategy": "bfs"}, {"scope": "any"}, {"seeds": "https://example.org/docs"}]
    names = [name_for(plan(**variation)) for variation in variations]
    assert names[0].startswith("example.org-docs-content-") and len(set(names)) == 4
    assert name_for(plan(strategy="CONTENT", max_pages="5")) == names[0]


def test_a_job_without_markdown_has_the_name_that_the_first_release_gave_it():
    assert name_for(plan(markdown="false", strategy="opic")) == "example.org-docs-opic-0d1087"
    assert name_for(plan(markdown="true")) != name_for(plan())


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        ("120", 120),
        ("Wed, 21 Oct 2015 07:28:30 GMT", 30),
        ("Tue, 20 Oct 2015 07:28:30 GMT", 0),
        ("-1", None),
        ("x", None),
    ],
)
def test_retry_after(value, seconds):
    headers = Headers({"Retry-After": value, "Date": "Wed, 21 Oct 2015 07:28:00 GMT"})
    assert retry_after(headers) == seconds


def test_control_characters_do_not_reach_the_terminal():
    assert printable("a\x1b[2J\r\nb") == "a\\x1b[2J\\x0d\nb"


@pytest.mark.parametrize(
    ("priority", "max_pages", "expected"),
    [("project", None, 256), ("project", 2000, 100), ("project", 50, 32), ("cmdline", 50, 256)],
)
def test_a_small_budget_lowers_the_usual_concurrency(priority, max_pages, expected):
    settings = Settings(DEFAULTS)
    settings.set("CONCURRENT_REQUESTS", 256, priority)
    assert read_config(settings).concurrency_within(max_pages) == expected
