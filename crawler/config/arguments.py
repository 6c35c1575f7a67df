"""The one table of `generic`'s arguments.

From it come their parsing, the options of the short command and their help, the arguments in
Python, and the table in docs/reference.md. It imports little, and nothing of Scrapy.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from crawler.config import kinds, values
from crawler.config.kinds import FILE, FLAG, Kind
from crawler.errors import CrawlError, unknown


class Group(StrEnum):
    JOB = "The job"
    LIMITS = "Limits and pace"
    SCOPE = "What to fetch"
    ORDER = "What comes first"
    ITEMS = "What a page gives"
    DEEP_WEB = "Forms, logins and scripts"
    RECRAWL = "Revisits"


@dataclass(frozen=True)
class Argument:
    name: str
    kind: Kind
    meaning: str
    """In Markdown, with links into docs/. It must read well without them."""
    default: str = ""
    """What holds without it, for people to read, in Markdown."""
    setting: str | None = None
    """The setting that it stands for. If there is one, `-a` does not take it."""

    @property
    def option(self) -> str:
        return f"--{self.name.replace('_', '-')}"

    @property
    def help(self) -> str:
        return plain(self.meaning)

    @property
    def plain_default(self) -> str:
        return plain(self.default)

    def parse(self, value: object) -> Any:
        """Raises a CrawlError that names the argument."""
        return values.parse(self.name, self.kind.as_text(value), self.kind.parse)


def plain(markdown: str) -> str:
    return re.sub(r"\[([^]]+)\]\([^)]+\)", r"\1", markdown).replace("`", "")


GROUPS: dict[Group, tuple[Argument, ...]] = {
    Group.JOB: (
        Argument(
            "seeds",
            kinds.SEEDS,
            "Where to start: URLs separated by commas, or a [file of URLs](#seeds).",
            "`seeds.txt` if there is one; else [join a job](#jobs)",
        ),
        Argument(
            "job",
            kinds.JOB,
            "The name of the job and of its folder of results. It may have letters, digits, `.`, "
            "`_` and `-`.",
            "made from the seeds and the strategy",
        ),
        Argument(
            "fresh",
            FLAG,
            "Start the job over, and move its folder aside. Refused while the job has workers. If "
            "several workers are all given this, the job starts over only once.",
            "`false`",
        ),
    ),
    Group.LIMITS: (
        Argument(
            "max_pages",
            kinds.or_none(kinds.whole(1)),
            "The maximum number of URLs that the whole job requests. Redirects and failures "
            "count; retries, assets and robots.txt do not.",
        ),
        Argument(
            "max_host_pages",
            kinds.or_none(kinds.whole(1)),
            "The maximum number of URLs that the job requests from each host.",
        ),
        Argument(
            "max_depth",
            kinds.or_none(kinds.whole(0)),
            "The maximum number of links from a seed to a page, by the shortest path. Seeds have "
            "depth 0, and a redirect adds no depth.",
        ),
        Argument(
            "max_time",
            kinds.or_none(kinds.time(0.001)),
            "How long the job may run, such as `90`, `90s`, `10m`, `2h` or `1d`. Time without "
            "workers does not count, and with revisits each run starts from zero. At the limit, "
            "requests in progress get one more second.",
        ),
        Argument(
            "min_score",
            kinds.or_none(kinds.NUMBER),
            "URLs below this [score](strategies.md) stay waiting.",
            "none; 0 under [`forum`](forums.md)",
        ),
        Argument(
            "until_dry",
            kinds.FLAG_OR_NONE,
            "Stop crawling a host once it has [run dry](content-first.md#running-dry) of new "
            "content. Only for the strategy `content`.",
            "`false`",
        ),
        Argument(
            "delay",
            kinds.time(),
            "The minimum time between two requests to a host, across all workers.",
            "the job's; else 1 s",
            setting="DOWNLOAD_DELAY",
        ),
    ),
    Group.SCOPE: (
        Argument(
            "scope",
            kinds.choice("host", "domain", "prefix", "any"),
            "Which links to follow: those to a seed's `host` (with or without `www.`; on any "
            "port, unless it is an [internal address](rules.md#addresses)), to the seed's "
            "registered `domain`, into the seed's folder (`prefix`), or `any`.",
            "`prefix` for a seed that ends in a folder's `/`; else `host`",
        ),
        Argument(
            "allow",
            kinds.PATTERN,
            "Follow only links whose URL contains a match for this regular expression. Seeds are "
            "exempt.",
        ),
        Argument(
            "deny",
            kinds.PATTERN,
            "Do not follow links whose URL contains a match for this regular expression. Seeds "
            "are exempt.",
        ),
        Argument(
            "sitemaps",
            kinds.choice("robots", "guess", "off"),
            "Which [sitemaps](rules.md#sitemaps) to read: those that robots.txt names (`robots`), "
            "also one at a guessed URL (`guess`), or none (`off`).",
            "`robots`",
        ),
        Argument(
            "nofollow",
            kinds.choice("obey", "ignore"),
            "Whether to `obey` or `ignore` [nofollow on links](rules.md#links). Ignore it only on "
            "a site of your own.",
            "`obey`",
        ),
        Argument(
            "assets", FLAG, "Also fetch the pictures, styles and scripts of pages.", "`false`"
        ),
        Argument(
            "types",
            kinds.TYPES,
            "More [kinds of content](rules.md#kinds-of-content) to take, such as "
            "`pdf:20MB,images`.",
            "pages only",
        ),
        Argument(
            "cut_traps",
            FLAG,
            "Cut off [traps](rules.md#traps), such as an endless calendar.",
            "`true`",
        ),
    ),
    Group.ORDER: (
        Argument(
            "strategy",
            kinds.STRATEGY,
            "The [order of the crawl](strategies.md): `content`, `bfs`, `dfs`, `opic`, "
            "`pagerank`, `backlink`, `hits`, `best-first`, `fish`, `shark`, `learned`, `hybrid`, "
            "`forum`, or an import path.",
            "the job's; else [`content`](content-first.md), `learned` with a topic, or `opic` "
            "without text",
        ),
        Argument(
            "topic",
            kinds.WORDS,
            "The [subject to look for](topics.md): keywords, or a file of them.",
        ),
        Argument(
            "examples",
            kinds.PAGES,
            "Pages like [the ones that you want](topics.md#examples-and-categories): URLs, files "
            "or folders, separated by commas.",
        ),
        Argument(
            "threshold",
            kinds.SHARE,
            "The minimum relevance to the topic, from 0 to 1, for a page to become an item.",
        ),
        Argument(
            "max_off_topic",
            kinds.whole(0),
            "How many pages below the threshold the crawl may cross in a row.",
            "2",
        ),
        Argument(
            "model",
            kinds.NAME,
            "A sentence-embedding model that judges relevance.",
            "terms are compared",
        ),
        Argument(
            "weights",
            kinds.WEIGHTS,
            "The weights of [`hybrid`'s signals](strategies.md#hybrid), such as "
            "`importance:1,similarity:2`.",
            "`importance:1`; with a topic, `importance:1,similarity:4`",
        ),
        Argument(
            "refresh_pages",
            kinds.whole(1),
            "How many pages are fetched between two [re-scorings](strategies.md#refreshes) from "
            "the link graph.",
            "grows with the crawl",
        ),
    ),
    Group.ITEMS: (
        Argument(
            "markdown",
            FLAG,
            "Add Markdown, the language, the author and more to [items](#items).",
            "`false`",
        ),
        Argument(
            "main",
            kinds.SELECTOR,
            "A CSS selector for each page's [main content](content.md#choosing-it-yourself). What "
            "it matches becomes the page's text.",
        ),
        Argument("extract", FILE, "A file of [rules for more fields](extraction.md)."),
        Argument(
            "text",
            FLAG,
            "Read the text of pages. If this is off, only titles and links are read, so junk, "
            "duplicates and traps that repeat their text are not detected.",
            "`true`",
        ),
    ),
    Group.DEEP_WEB: (
        Argument(
            "forms",
            FLAG,
            "Fill in [search forms](forms.md), to reach pages that no link leads to.",
            "`false`",
        ),
        Argument("form_words", kinds.WORDS, "The first words to try in the text boxes of forms."),
        Argument(
            "form_queries", kinds.whole(1), "The maximum number of queries for one form.", "1,000"
        ),
        Argument("login", FILE, "A file with [an account or its cookies](login.md)."),
        Argument(
            "render",
            kinds.choice_or_off("auto", "always"),
            "[Run the scripts](rendering.md) of pages in a browser: where a page seems to need "
            "that (`auto`), or `always`.",
            "`off`",
        ),
    ),
    Group.RECRAWL: (
        Argument(
            "sync",
            FLAG,
            "[Check every page of the job now](recrawl.md#sync), follow new links, and write "
            "items only for pages that are new, have changed or have gone.",
            "`false`",
        ),
        Argument(
            "recrawl",
            kinds.choice_or_off("uniform", "history", "impact", "cluster"),
            "Keep [revisiting pages](recrawl.md#revisits-on-a-budget). This "
            "[policy](freshness.md) decides how often each is visited.",
            "`off`",
        ),
        Argument(
            "recrawl_rate",
            kinds.or_none(kinds.RATE),
            "The budget of revisits for all workers, such as `15/s`, `600/h` or `5000/d`.",
            "as many a day as the job has pages",
        ),
        Argument(
            "recrawl_min", kinds.time(), "The minimum time between two visits to a page.", "`1m`"
        ),
        Argument(
            "recrawl_once",
            FLAG,
            "Revisit the pages that are [due](recrawl.md#why-a-rerun-may-fetch-nothing), each at "
            "most once, and then stop.",
            "`false`",
        ),
        Argument(
            "recrawl_queries",
            kinds.or_none(kinds.QUERY_LOG),
            "For the policy `impact`: a file with one search query on each line, or a table of "
            "queries and counts.",
            "pages are weighted by PageRank",
        ),
    ),
}
ARGUMENTS = {argument.name: argument for group in GROUPS.values() for argument in group}
SPIDER_ARGUMENTS = {name: each for name, each in ARGUMENTS.items() if not each.setting}
"""Those that `-a` takes."""

# What people take for arguments.
MEANT_AS_SETTINGS = {
    **{name: each.setting for name, each in ARGUMENTS.items() if each.setting},
    "download_delay": "DOWNLOAD_DELAY",
    "concurrency": "CONCURRENT_REQUESTS_PER_DOMAIN",
    "redis_url": "REDIS_URL",
    "user_agent": "USER_AGENT",
    "crawl_dir": "CRAWL_DIR",
}


def argument_name(typed: str) -> str:
    return typed.strip().lower().replace("-", "_")


def argument_named(typed: str, among: Mapping[str, Argument] = ARGUMENTS) -> Argument:
    if argument := among.get(name := argument_name(typed)):
        return argument
    if setting := MEANT_AS_SETTINGS.get(name):
        raise CrawlError(f"{typed!r} is no argument: write -s {setting}=VALUE.")
    raise unknown("argument", typed, among)


def for_scrapy(given: Mapping[str, object]) -> tuple[dict[str, str], dict[str, str]]:
    """Arguments of any form, checked, as the texts for `-a` and for `-s`. None is left out."""
    arguments, settings = {}, {}
    for typed, value in given.items():
        argument = argument_named(typed)
        if value is None:
            continue
        if (text := argument.kind.as_text(value)).strip() or argument.setting:
            argument.parse(text)
        if argument.setting:
            settings[argument.setting] = text
        else:
            arguments[argument.name] = text
    return arguments, settings
