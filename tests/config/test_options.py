"""The short command, its help, its hints, and mistyped settings."""

import random
import re
import shlex
import subprocess
import sys

import pytest
from scrapy.settings import Settings, default_settings

from crawler.__main__ import for_scrapy
from crawler.addon import DEFAULTS
from crawler.config.arguments import ARGUMENTS
from crawler.config.hints import FORM, PROGRAM, Form, Hints
from crawler.config.options import long_form
from crawler.config.setting_names import WITHOUT_DEFAULTS, check_setting_names, near_miss
from crawler.config.usage import COMMANDS
from crawler.errors import CrawlError
from tests.support.bench import BIN, ROOT
from tests.support.commands import Commands
from tests.support.servers import branching

URL = "https://example.org/"
KNOWN = {*WITHOUT_DEFAULTS, *DEFAULTS, *filter(str.isupper, dir(default_settings))}


def meant_by(line):
    words = shlex.join(long_form(shlex.split(line)))
    return words.replace(f" -s {FORM}=options", "").removeprefix("crawl generic ")


@pytest.mark.parametrize(
    ("short", "long"),
    [
        (f"--max-pages 5 {URL} --delay 0", f"-a seeds={URL} -a max_pages=5 -s DOWNLOAD_DELAY=0"),
        ("a.org b.org --max_depth=none", "-a 'seeds=a.org b.org' -a max_depth=none"),
        ("--markdown a.org --no-cut-traps", "-a seeds=a.org -a markdown=true -a cut_traps=false"),
        ("--text false --assets=yes", "-a text=false -a assets=true"),
        ("--min-score -1 --deny -draft", "-a min_score=-1 -a deny=-draft"),
        ("-o - -O=x.csv -o -:json -sA=1 --nolog", "-o -:jsonl -O x.csv -o -:json -s A=1 --nolog"),
        ("-a topic=a=b -- -seeds", "-a seeds=-seeds -a topic=a=b"),
        ("--workers 3 --job j", "workers 3 generic -a job=j"),
    ],
)
def test_the_short_form_stands_for_the_long(short, long):
    assert meant_by(short) == long


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{URL} --max-page 5", "Did you mean --max-pages?"),
        (f"{URL} --max-pages ten", "--max-pages takes a whole number from 1 up, not 'ten'"),
        ("--max-pages http://ann:hunter2@a.test/", "not 'http://a.test/'"),
        (f"{URL} --topic --markdown", "--topic needs a value"),
        (f"{URL} --deny a --deny b", "given twice"),
        (f"{URL} --user-agent me", "-s USER_AGENT="),
        (f"{URL} {__file__}", "is a file"),
        ("exprot pages", "Did you mean export?"),
    ],
)
def test_a_mistake_is_named_as_it_was_typed(line, message):
    with pytest.raises(CrawlError, match=re.escape(message)):
        for_scrapy(shlex.split(line))


def test_a_command_is_told_from_a_seed_and_from_a_value():
    for line in ("export pages", "--nolog crawl generic", f"fetch {URL}"):
        assert for_scrapy(line.split()) == line.split()
    for line in ("localhost", "example.org", f"--topic search {URL}", f"-o out {URL}"):
        assert for_scrapy(line.split())[:2] == ["crawl", "generic"]
    modules = {path.stem for path in (ROOT / "crawler/commands").glob("[!_]*.py")}
    assert modules == set(COMMANDS)


def test_help_explains_every_argument_without_loading_scrapy():
    command = [sys.executable, "-X", "importtime", "-m", "crawler", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    text = " ".join(done.stdout.replace("[no-]", "").split())
    assert "crawler.config.usage" in done.stderr and "scrapy" not in done.stderr
    assert all(each.help in text for each in ARGUMENTS.values())
    assert [each.name for each in ARGUMENTS.values() if each.option not in text] == ["seeds"]


def test_the_examples_in_help_are_understood(capfd):
    for_scrapy([])
    examples = re.search(r"Examples:\n(.*?)\n\n", capfd.readouterr().out, re.DOTALL)[1]
    assert all(for_scrapy(shlex.split(line)[1:]) for line in examples.splitlines())


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help_of_its_own(command, tmp_path):
    text = Commands(tmp_path).succeeds(command, "--help")
    assert f"crawlrank {command} " in text and "scrapy " + command not in text
    if command in ("crawl", "workers"):
        assert all(each.help in " ".join(text.split()) for each in ARGUMENTS.values())


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("add -a fresh=true; or -a until_dry=false.", "add --fresh; or --no-until-dry."),
        ("give -a max_pages=none, or -a login=", "give --max-pages none, or --login"),
        ("(-a job= can name one)", "(--job can name one)"),
        ("add -s DOWNLOAD_DELAY=0 -s LOG_LEVEL=INFO", "add --delay 0 -s LOG_LEVEL=INFO"),
        ("text=false leaves no text", "--no-text leaves no text"),
        ("start one: crawlrank crawl generic -a job=j", "start one: bin/crawlrank --job j"),
        ("see http://a.org/?text=false and max_pages=5", None),
    ],
)
def test_hints_take_the_form_that_was_typed(written, shown):
    assert Hints("bin/crawlrank", Form.OPTIONS).respell(written) == (shown or written)


def test_hints_name_scrapy_only_where_it_has_our_commands(monkeypatch):
    monkeypatch.setattr("sys.argv", ["scrapy"])
    hint = "To go on: crawlrank frontier resume, or -a fresh=true"
    ours = Hints.of(Settings({"COMMANDS_MODULE": "crawler.commands"}))
    assert ours.respell(hint) == hint.replace("crawlrank", "scrapy")
    assert Hints.of(Settings()).respell(hint) == hint
    assert Hints.of(Settings({PROGRAM: "bin/scrapy"})).program == "bin/scrapy"


def test_one_slip_in_a_settings_name_is_seen():
    rng = random.Random(1)
    for name in rng.sample(sorted(KNOWN), 40):
        at = rng.randrange(len(name) - 1)
        head, (first, second), tail = name[:at], name[at : at + 2], name[at + 2 :]
        for middle in (second, second + first, "Q" + second, first + first + second):
            assert near_miss(head + middle + tail, [name]) == name
        assert near_miss(name.lower(), KNOWN) == name


def test_other_settings_are_no_near_misses():
    others = """MY_DOWNLOAD_DELAY DOWNLOAD_DELAY_2 MONGO_URI DATABASE_URL API_KEY SPLASH_URL
    PLAYWRIGHT_BROWSER_TYPE ROTATING_PROXY_LIST ZYTE_API_KEY DELTAFETCH_ENABLED SPIDERMON_ENABLED
    SCHEDULER_PERSIST REDIS_ITEMS_KEY IMAGES_FOLDER FILES_HOME SENTRY_DSN DB_HOST CRAWL_ID"""
    assert [name for name in others.split() if near_miss(name, KNOWN)] == []


def test_a_near_miss_is_an_error_unless_some_code_reads_it():
    def check(name, priority="cmdline"):
        (settings := Settings()).set(name, 1, priority)
        check_setting_names(settings)

    # In halves, since this file is loaded code too.
    for slip in ("DOWNLOAD_" + "DELAI", "download_delay", "ROBOTS_TXT" + "_OBEY"):
        with pytest.raises(CrawlError, match=f"{slip}. Did you mean (DOWNLOAD_DELAY|ROBOTSTXT_)"):
            check(slip)
        check(slip, "project")
    assert near_miss("USER_AGENTS", KNOWN) == "USER_AGENT"
    check("USER_AGENTS")


def test_the_short_command_and_the_long_reach_one_job_and_tell_how_to_get_its_pages(bench):
    site = bench.site(branching(9))
    mistyped = bench.command(site.url, "-s", "DOWNLOAD_" + "DELAI=0")
    first = bench.command(
        site.url, "--max-pages", "5", "--delay", "0", "-s", "CRAWL_DIR=else where"
    )
    assert "or --max-pages none" in first.succeeds().log
    mistyped.fails_with("Did you mean DOWNLOAD_DELAY?")
    assert len(site.paths) == 5

    (bench.folder / "scrapy.cfg").write_text((ROOT / "scrapy.cfg").read_text())
    scrapy = {"command": (BIN / "scrapy", "crawl", "generic"), "CRAWL_DIR": "else where"}
    rest = bench.crawl(site.url, "-o", "rest.jsonl", max_pages="none", **scrapy)
    assert "rest.jsonl lacks the pages of earlier runs" in rest.log and len(site.paths) == 9

    over = bench.crawl(site.url, "-o", "rest.jsonl", "-o", "pages.json", **scrapy)
    assert "add -a fresh=true" in over.log
    export = shlex.split(re.search("For the stored pages: (.*)", over.log)[1])
    assert export[0].endswith("scrapy")
    bench.run(*export).succeeds()
    assert len((bench.folder / "pages.jsonl").read_text().splitlines()) == 9
