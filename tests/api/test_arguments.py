"""What `crawler.crawl` does before any worker starts."""

import random
import re
import socket
import subprocess
import sys
import typing
from collections.abc import Mapping, Sequence
from datetime import timedelta
from pathlib import Path

import pytest

import crawler
from crawler.api.keywords import Arguments, job_key, order_for
from crawler.api.messages import Inbox, packed
from crawler.api.spelling import in_python
from crawler.config.arguments import ARGUMENTS

URL = "https://example.org/"
FREE_TEXT = {"seeds", "topic", "examples", "model", "form_words"}


class InAScript:
    __module__ = "__main__"


def test_the_typed_keywords_are_the_tables():
    names = {"Path": Path, "Pattern": re.Pattern, "timedelta": timedelta}
    names |= {"Mapping": Mapping, "Sequence": Sequence}
    table = {name: eval(each.kind.python, names) | None for name, each in ARGUMENTS.items()}
    table["strategy"] |= type
    del table["seeds"]
    assert typing.get_type_hints(Arguments) == table


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"max_page": 5}, "'max_page'. Did you mean max_pages?"),
        ({"max_pages": 0}, "max_pages="),
        ({"max_pages": 2.5}, "max_pages="),
        ({"max_pages": True}, "max_pages="),
        ({"delay": "soon"}, "delay="),
        ({"extract": "no.toml"}, "extract: There is no file no.toml"),
        ({"allow": "("}, "allow="),
        ({"strategy": "bsf"}, "strategy"),
        ({"strategy": InAScript}, "strategy: .* cannot import InAScript"),
        ({"seeds": b"https://example.org/"}, "seeds"),
        ({"redis_url": "redis://db"}, 'settings={"REDIS_URL"'),
        ({"settings": ["A=1"]}, "settings is not a dictionary"),
        ({"settings": {"ITEM_PIPELINES": {InAScript: 1}}}, "ITEM_PIPELINES.* cannot import"),
        ({"settings": {"HOOK": lambda: 1}}, "HOOK"),
        ({"replay": "no"}, "replay="),
    ],
)
def test_a_mistake_names_its_argument(given, words):
    with pytest.raises(crawler.CrawlError, match=words):
        crawler.crawl(**{"seeds": URL} | given)


@pytest.mark.parametrize("name", sorted(ARGUMENTS.keys() - FREE_TEXT))
def test_every_argument_is_checked_at_the_call(name):
    with pytest.raises(crawler.CrawlError, match=name):
        crawler.crawl(URL, **{name: "((/"})


def test_python_values_become_what_would_be_typed():
    given = {"max_time": timedelta(minutes=2), "deny": re.compile("a", re.I), "job": None}
    order = order_for((URL + each for each in "ab"), given | {"delay": 0.5}, {"A": 1})
    assert order.arguments == {"seeds": f"{URL}a\n{URL}b", "max_time": "120.0", "deny": "(?i)a"}
    assert order.settings == [{"A": 1}, {"DOWNLOAD_DELAY": "0.5"}]


def test_calls_are_the_same_job_but_for_their_limits():
    def key(seeds=URL, settings=None, **arguments):
        return job_key(order_for(seeds, arguments, settings))

    assert key() == key(max_pages=5, delay=0, fresh=True) and key(job="a") == key(None, job="a")
    others = [
        key(),
        key(URL + "a"),
        key(strategy="bfs"),
        key(job="a"),
        key(URL, {"CRAWL_DIR": "b"}),
    ]
    assert len(set(others)) == len(others)


def test_hints_are_put_as_python_has_them():
    typed = "Give -a job=NAME, -a fresh=true; -s DOWNLOAD_DELAY=0 or -s A=b. See /x-a b=c."
    called = 'Give job=NAME, fresh=True; delay=0 or settings={"A": "b"}. See /x-a b=c.'
    assert in_python(typed) == called
    assert in_python("crawlrank sync --job a.b.") == 'crawler.crawl(job="a.b", sync=True).'


@pytest.mark.parametrize("seed", range(5))
def test_messages_come_whole_however_they_are_cut_and_a_torn_one_never(seed):
    rng, (ours, theirs) = random.Random(seed), socket.socketpair()
    messages = [rng.randbytes(rng.choice([1, 7, 300, 5000])) for _ in range(20)]
    data, inbox, got = b"".join(map(packed, messages))[:-1], Inbox(ours), []
    with ours, theirs:
        while data:
            theirs.sendall(data[: (size := rng.choice([1, 5, 9, 2000]))])
            data = data[size:]
            inbox.read()
            got += iter(inbox.take, None)
        theirs.close()
        inbox.read()
    assert got == messages[:-1] and inbox.has_ended and inbox.take() is None


def test_a_caller_imports_nothing_heavy():
    program = f"""
import sys, crawler
assert [name for name in sys.modules if name.startswith("crawler.")] == []
crawler.crawl({URL!r}, max_pages=5, delay=0)
assert not sys.modules.keys() & {{"scrapy", "twisted", "redis", "numpy", "rich", "IPython"}}
for name in crawler.__all__:
    getattr(crawler, name)
assert not sys.modules.keys() & {{"scrapy", "twisted", "redis", "pyarrow"}}
"""
    subprocess.run([sys.executable, "-c", program], check=True)
