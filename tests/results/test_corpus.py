import csv
import hashlib
import json
import os
import random
import re
from urllib.parse import unquote

import pyarrow.parquet as pq
import pytest
from markdown_it import MarkdownIt

from crawler.errors import CrawlError
from crawler.results.batches import BATCH_BYTES
from crawler.results.exports import cores, corpus
from crawler.store.warc import Capture, timestamp
from crawler.web.tdmrep import PATH, Reservations
from tests.support.commands import Commands
from tests.support.exporting import StoredJob
from tests.support.servers import html, moved, prose, text

ENGLISH = "<p>The crawler fetches the pages that matter first, and stores them for later.</p>"
GERMAN = "<p>Das ist eine kurze Seite über Hunde, die gerne im Garten spielen.</p>"


@pytest.fixture
def job(tmp_path):
    return StoredJob(tmp_path / "crawls/job")


@pytest.fixture
def user(tmp_path):
    return Commands(tmp_path / "crawls")


def exported(user, *options, kind="pages"):
    *lines, _receipt = user.succeeds("export", kind, *options).splitlines()
    return list(map(json.loads, lines))


def urls(user, *options):
    return sorted(row["url"] for row in exported(user, *options))


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def add_unlogged(job, url, body="", status=200, headers=(), at=None):
    job.store.warc.write(
        Capture(url, at or timestamp(), "HTTP/1.1", status, headers, body.encode())
    )


def test_a_row_has_the_released_columns_first_and_keeps_tabs_in_csv(job, user, tmp_path):
    job.add("http://h/", f"<meta name=author content=Ann>{ENGLISH}<pre>if a:\n\tb()</pre>")
    user.succeeds("export", "pages", "--to", to := tmp_path / "out.csv")
    with to.open(newline="") as file:
        [row] = csv.DictReader(file)
    released = "url title summary text language relevance category importance depth fetched_at"
    assert list(row)[:10] == released.split()
    assert (row["author"], row["words"], row["status"], row["job"]) == ("Ann", "16", "200", "job")
    assert row["content_hash"] == hashlib.sha256(row["text"].encode()).hexdigest()
    assert row["markdown"].endswith("```\nif a:\n\tb()\n```")


def test_filters(job, user):
    job.add("http://h/en", ENGLISH)
    job.add("http://h/long", ENGLISH * 3)
    job.add("http://h/de", GERMAN, {"X-Robots-Tag": "noai"})
    assert urls(user, "--language", "DE,fr") == ["http://h/de"]
    assert len(urls(user, "--language", "de", "--language", "en")) == 3
    assert urls(user, "--min-words", 39) == ["http://h/long"]
    assert urls(user, "--skip-opt-outs") == ["http://h/en", "http://h/long"]
    said = user.succeeds("export", "pages", "--min-words", 40, "--skip-opt-outs")
    assert said == (
        "Wrote 0 pages. Left out 2 with too few words, 1 that opt out of AI use. "
        "Sites whose tdmrep.json is not known: 1. --fetch-tdmrep asks for it.\n"
    )
    assert "not 'english'" in user.fails("export", "pages", "--language", "english")
    assert "--min-words" in user.fails("export", "pages", "--min-words", "many")
    assert "--size" in user.fails("export", "chunks", "--size", "0")
    assert "not an option of pages" in user.fails("export", "pages", "--size", "100")


def test_the_newest_stored_robots_txt_counts_wherever_it_has_moved_to(job, user):
    refusal = "User-agent: *\nContent-Signal: ai-train=no\n"
    add_unlogged(job, "http://a/robots.txt", refusal)
    job.add("http://a/")
    add_unlogged(job, "http://a/robots.txt", status=503, at="2999-01-01T00:00:00.000Z")
    add_unlogged(job, "http://b/robots.txt", refusal, at="2020-01-01T00:00:00.000Z")
    job.add("http://b/", headers={"TDM-Reservation": "1"})
    add_unlogged(job, "http://b/robots.txt", status=404)
    job.add("http://c/")
    add_unlogged(job, "http://c/robots.txt", status=301, headers=[(b"Location", b"//d/rules")])
    add_unlogged(StoredJob(job.folder, "other"), "http://d/rules", refusal)
    opt_outs = [row["ai_opt_out"] for row in exported(user)]
    assert opt_outs == ["ai-train=no", "tdm-reservation", "ai-train=no"]


def test_opt_outs_are_not_guessed_if_a_robots_txt_may_be_damaged(job, user):
    add_unlogged(job, "http://a/robots.txt", prose(1))
    place = job.add("http://a/")
    with (job.folder / place.file).open("r+b") as file:
        file.seek(place.offset - 500)
        file.write(b"\0" * 20)
    assert urls(user) == ["http://a/"]
    assert "Cannot tell which sites opt out" in user.fails("export", "pages", "--skip-opt-outs")


def test_several_jobs(job, user, tmp_path):
    other = StoredJob(tmp_path / "crawls/other")
    job.add("http://h/both", "old", at="2020-01-01T00:00:00.000Z")
    job.add("http://h/mine", "mine", at="2020-01-01T00:00:00.000Z")
    other.add("http://h/both", "new")
    other.add("http://h/mine", "aside", off_topic=True)
    both = ("--job", "job", "--job", "other", "--job", "job")
    rows = [(row["job"], row["text"]) for row in exported(user, *both)]
    assert rows == [("job", "mine"), ("other", "new")]
    user.succeeds("export", "markdown", *both, "--to", tmp_path / "md")
    assert names_in(tmp_path / "md/h") == ["both.md", "mine.md"]
    for command in (("export", "graph"), ("search", "word"), ("frontier", "status")):
        assert "takes one --job" in user.fails(*command, *both)


def test_markdown_files_stay_in_their_folder_and_crawled_text_stays_text(job, user, tmp_path):
    title = 'a](javascript:x) <img src=x>: "b" # \x7f --- `c'
    paths = ["/", "/A", "/a", "/a/", "/%2e%2e%2f%2e%2e%2fx", "/con", "/llms.txt", "/q?" + "x" * 900]
    for path in paths:
        job.add(f"http://h{path}", f"<title>{title}</title>{ENGLISH}")
    (to := tmp_path / "md").mkdir()
    (to / "notes.md").write_text("mine")
    user.succeeds("export", "markdown", "--to", to)
    index = MarkdownIt().render((to / "llms.txt").read_text())
    links = [unquote(href) for href in re.findall('href="([^"]*)"', index)]
    assert "<img" not in index and len({link.lower() for link in links}) == len(paths)
    found = set()
    for link in links:
        assert (to / link).resolve().is_relative_to(to / "h")
        _, matter, body = (to / link).read_text().split("---\n")
        lines = (line.partition(": ") for line in matter.splitlines())
        fields = {name: json.loads(value) for name, _, value in lines}
        assert fields["title"] == title and body.strip() == ENGLISH[3:-4] and "\x7f" not in matter
        found.add(fields["url"].removeprefix("http://h"))
    assert found == set(paths)
    assert "Removed 8 files" in user.succeeds("export", "markdown", "--to", to, "--min-words", 99)
    assert names_in(to) == [".crawlrank-markdown", "llms.txt", "notes.md"]


def test_chunks_have_their_headings_and_anchors(job, user, tmp_path):
    body = f"<h1>Tea</h1>{ENGLISH}<h2 id='a b'>Pots</h2><h3>Clay</h3>{ENGLISH * 2}"
    job.add("http://h/", f"<main>{body}<h2 id=cups>Cups</h2>{ENGLISH}</main>")
    rows = exported(user, "--size", 100, kind="chunks")
    assert [(row["number"], row["url"], row["headings"]) for row in rows] == [
        (1, "http://h/", ["Tea"]),
        (2, "http://h/#a%20b", ["Tea", "Pots", "Clay"]),
        (3, "http://h/#a%20b", ["Tea", "Pots", "Clay"]),
        (4, "http://h/#cups", ["Tea", "Cups"]),
    ]
    for form in ("parquet", "csv"):
        user.succeeds("export", "chunks", "--size", 100, "--to", tmp_path / f"out.{form}")
    assert pq.read_table(tmp_path / "out.parquet").to_pylist() == rows
    assert ",Tea > Cups," in (tmp_path / "out.csv").read_text()


def test_the_copy_that_the_others_name_is_kept_whenever_the_catalog_is_opened(job, user):
    def found():
        return [hit["url"] for hit in user.ask("search", "crawler")]

    copy = {"junk": "duplicate", "duplicate_of": "http://h/first"}
    job.add("http://h/first", ENGLISH, canonical="http://h/moved")
    job.add("http://h/real", ENGLISH, **copy)
    assert urls(user) == found() == ["http://h/first"]
    job.add("http://h/moved", status=301, links=["http://h/real"])
    job.add("http://h/third", ENGLISH, **copy)
    assert urls(user) == found() == ["http://h/real"]
    rows = sorted(exported(user, "--all"), key=lambda row: row["url"])
    verdicts = [(row["junk"], row["duplicate_of"]) for row in rows]
    assert verdicts == [
        ("duplicate", "http://h/real"),
        (None, None),
        ("duplicate", "http://h/real"),
    ]
    job.add("http://h/real", status=404, change="gone", at="2999-01-01T00:00:00.000Z")
    assert urls(user) == found() == ["http://h/first"]


@pytest.mark.parametrize("seed", range(8))
def test_one_of_a_set_of_copies_is_kept_and_none_is_named_more_often(job, user, seed):
    rng, members = random.Random(seed), [f"http://h/{number}" for number in range(5)]
    named = {url: rng.choice([*members, None, "http://h/elsewhere"]) for url in members}
    for url in rng.sample(members, len(members)):
        copy = {"junk": "near-duplicate", "duplicate_of": members[0]} if url != members[0] else {}
        job.add(url, canonical=named[url], **copy)
    votes = {url: sum(to == url != by for by, to in named.items()) for url in members}
    [kept] = urls(user)
    assert votes[kept] == max(votes.values())


def test_several_processes_write_what_one_does(job, user, monkeypatch):
    for number in range(80):
        job.add(f"http://h{number % 4}/{number}", f"<p>{prose(number)}</p><p>All rights kept.</p>")
    monkeypatch.setattr(corpus, "usable_cores", lambda: 1)
    alone = exported(user)
    monkeypatch.setattr(corpus, "usable_cores", lambda: 3)
    assert exported(user) == alone and len(alone) == 80


def process_of(batch):
    return [os.getpid()] * len(batch)


def die(_):
    os._exit(1)


def test_cores_take_tasks_only_as_their_results_are_used():
    tasks = ((number, None, BATCH_BYTES) for number in range(1000))
    with cores.using_cores(2) as working:
        note, process = next(working.map(process_of, tasks))
    assert note == 0 and process != os.getpid() and next(tasks)[0] < 10


def test_a_process_that_dies_is_an_error():
    with pytest.raises(CrawlError, match="has died"), cores.using_cores(2) as working:
        list(working.map(die, [(None, 1, 0)]))


def test_of_copies_under_different_sidebars_the_canonical_one_is_exported(job, user):
    def page(side, picture="a.png"):
        content = f"<h1>Guide</h1>{ENGLISH * 3}<img src=/{picture}>"
        return f"<title>Guide</title><aside>{side}</aside><main>{content}</main>"

    job.add("http://h/print", page("Offers"), canonical="http://h/guide")
    job.add("http://h/guide", page("News"))
    job.add("http://other/guide", page("News", "b.png"))
    assert urls(user) == ["http://h/guide", "http://other/guide"]
    assert len(exported(user, "--all")) == 3


@pytest.mark.parametrize(
    ("rules", "reserved"),
    [
        ('[{"location": "/", "tdm-reservation": 1}]', "/ /a/b.pdf /a/c"),
        ('\ufeff{"location": "/*.pdf$", "tdm-reservation": "1"}', "/a/b.pdf"),
        (
            '[{"location":"/a/c","tdm-reservation":0},{"location":"/a","tdm-reservation":1}]',
            "/a/b.pdf",
        ),
        (
            '[{"location":"/%61","tdm-reservation":1},{"location":"/a/c","tdm-reservation":0}]',
            "/a/b.pdf /a/c",
        ),
        ('[1, {"location": "/", "tdm-reservation": 2}, {"tdm-reservation": 1}]', ""),
        ("<h1>Not found</h1>", ""),
        ("[" * 100_000, ""),
    ],
    ids=["all", "one rule", "exception", "first wins", "bad rules", "a page", "too deep"],
)
def test_the_paths_that_a_tdmrep_file_reserves(rules, reserved):
    reserves = Reservations(rules.encode()).reserves
    assert [p for p in ("/", "/a/b.pdf", "/a/c") if reserves(f"http://h{p}")] == reserved.split()


def test_tdmrep_files_are_fetched_only_on_request_and_then_kept(bench):
    rules = text('[{"location": "/closed", "tdm-reservation": 1}]')
    pages = {"/": html("/closed", text=prose(1)), "/closed": html(text=prose(2))}
    site = bench.site(pages | {PATH: moved("/rules"), "/rules": rules})
    bench.crawl(site.url)

    def export(*options):
        return bench.command("export", "pages", "--to", "p.jsonl", *options).succeeds().log

    assert "not known: 1. --fetch-tdmrep" in export("--skip-opt-outs")
    assert PATH not in site.paths
    assert "drops 1 that opt out" in export("--fetch-tdmrep")
    said = export("--skip-opt-outs")
    assert "Left out 1 that opt out" in said and "not known" not in said
    assert site.paths.count(PATH) == 1
