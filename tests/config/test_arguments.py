"""The one table of arguments, and what comes from it."""

import re
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest

from crawler.config.arguments import ARGUMENTS, for_scrapy
from crawler.config.plan import read_arguments
from crawler.errors import CrawlError
from crawler.frontier.job import Identity, Limits
from crawler.recrawl import POLICIES
from crawler.strategies import BUILT_IN
from crawler.web.scope import SCOPES
from tests.support.bench import ROOT


def reference_table():
    rows = ["| Argument | Meaning | Default |", "| --- | --- | --- |"]
    for each in ARGUMENTS.values():
        meaning = each.meaning
        if any(f"`{name}`" not in meaning for name in each.kind.choices):
            meaning += f" One of {', '.join(f'`{name}`' for name in each.kind.choices)}."
        if each.setting:
            meaning += f" Not for `-a`: there it is `-s {each.setting}`."
        rows.append(f"| `{each.name}` | {meaning} | {each.default or 'none'} |")
    return "\n".join(rows) + "\n"


def test_the_reference_has_the_table():
    table = reference_table()
    assert table in (ROOT / "docs/reference.md").read_text(), f"It should have:\n{table}"


def test_the_table_agrees_with_what_it_names():
    assert ARGUMENTS["scope"].kind.choices == SCOPES
    assert ARGUMENTS["recrawl"].kind.choices == (*POLICIES, "off")
    assert set(re.findall(r"`([\w-]+)`", ARGUMENTS["strategy"].meaning)) == set(BUILT_IN)
    assert {*Identity.__struct_fields__, *Limits.__struct_fields__} - {*ARGUMENTS} == {"spider"}


def test_the_defaults_that_it_gives_are_those_of_a_job():
    job = Identity("generic", "content", "host")
    defaults = {name: getattr(job, name, None) for name in ARGUMENTS}
    stated = {name: each for name, each in defaults.items() if each is not None}
    del stated["strategy"], stated["scope"]
    assert len(stated) == 8
    assert {name: ARGUMENTS[name].parse(ARGUMENTS[name].plain_default) for name in stated} == stated


def test_it_imports_nothing_heavy():
    code = "import sys, crawler.config.arguments; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"scrapy", "twisted", "redis", "numpy", "turbohtml"}.isdisjoint(modules)


def test_python_values_mean_what_typed_ones_do():
    arguments, settings = for_scrapy(
        {
            "seeds": ["https://example.org/a,b", "https://example.org/c"],
            "max_time": timedelta(minutes=2),
            "max_pages": None,
            "assets": True,
            "types": ("pdf", "images"),
            "deny": re.compile("print", re.IGNORECASE),
            "weights": {"similarity": 2, "importance": 0.5},
            "form_words": Path("tea"),
            "delay": 0,
        }
    )
    plan = read_arguments("generic", arguments)
    assert settings == {"DOWNLOAD_DELAY": "0"}
    assert [url.path for url in plan.seeds] == ["/a,b", "/c"]
    assert plan.limits == {"max_time": 120}
    assert plan.identity == {
        "assets": True,
        "types": "pdf,images",
        "deny": "(?i)print",
        "weights": "importance:0.5,similarity:2",
        "form_words": "tea",
    }


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"delay": "soon"}, "delay='soon' is not a time"),
        ({"max_page": 5}, "Did you mean max_pages?"),
        ({"user_agent": "x"}, "-s USER_AGENT="),
    ],
)
def test_a_mistake_names_the_argument(given, message):
    with pytest.raises(CrawlError, match=re.escape(message)):
        for_scrapy(given)
