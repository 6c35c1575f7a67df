"""`crawler.crawl`, with real workers."""

import asyncio
import os
import pickle
import pty
import select
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import crawler
from tests.stored import commands, sites, snapshots
from tests.support.bench import wait_for_renewal
from tests.support.callers import Censor, SlowBatches, processes_in
from tests.support.servers import branching, flat, html, prose, text, wait_until


async def test_loops_that_are_left_go_on_and_a_finished_job_gives_its_pages_again(here, capfd):
    site = here.site(flat(40))
    site.pages["/robots.txt"] = text("User-agent: *\nContent-Signal: ai-train=no\nAllow: /")
    (here.folder / "rules.toml").write_text('[all]\nwords_in = { css = "p" }')
    seed = site.url.replace("//", "//ann:hunter2@")
    settings = {"REDIS_URL": here.redis.url, "LEASE_SECONDS": 2}

    def call(max_pages=20, **more):
        given = {"max_pages": max_pages, "delay": 0, "extract": here.folder / "rules.toml"}
        return crawler.crawl(seed, settings=settings | more, **given)

    got = []
    for page in call():  # In a running event loop.
        got.append(page)
        if len(got) == 3:
            for _ in range(2):
                wait_for_renewal(here.redis.client)
            assert len(site.paths) <= 3 + 4
            assert (lines := processes_in(here.folder)) and "hunter2" not in "".join(lines)
            break
    assert processes_in(here.folder) == []
    assert len(crawler.open_job()) == 3

    with pytest.raises(ZeroDivisionError), call() as pages:
        for page in pages:
            got.append(page)
            if len(got) == 6:
                raise ZeroDivisionError(unhandled := got.pop().url)
    assert processes_in(here.folder) == [] and not pages.has_finished

    # The pages that it has had must be done, though their rows wait in a batch when it stops.
    async for page in (pages := call(ITEM_PIPELINES={SlowBatches: 1})):
        got.append(page)
        if len(got) == 12:
            break
    await asyncio.to_thread(wait_until, lambda: not processes_in(here.folder))
    got += [page async for page in pages]
    urls = [page.url for page in got]
    assert len(set(urls)) == len(urls) == len(set(site.paths)) == 20 and unhandled in urls
    assert pages.has_finished and "20 done" in pages.summary and list(pages) == []
    assert 'max_pages="none"' in pages.summary and pages.job == got[0].job

    home = pickle.loads(pickle.dumps(got[0]))
    assert (home.url, home.title, home.status, home.depth) == (site.url, "/", 200, 0)
    assert home.html == site.pages["/"].body and home.item["words_in"] == prose("/", 5)
    assert prose("/", 5) in home.markdown and home.ai_opt_out == "ai-train=no"

    asked = len(site.log)
    again = [page async for page in call(max_pages=19)]
    assert [page.item for page in again] == [page.item for page in got[:19]]
    assert again[0].text == home.text and len(site.log) == asked
    assert capfd.readouterr() == ("", "")


def test_threads_crawl_at_once_on_the_private_redis_and_one_fails(here):
    site, broken = here.site(branching(6)), here.site({})
    site.pages["/2"] = html(title="/two", text=prose("two"))
    settings = {"ITEM_PIPELINES": {Censor: 1}}
    with ThreadPoolExecutor() as threads:
        good = threads.submit(list, crawler.crawl(iter([site.url]), delay=0, settings=settings))
        bad = threads.submit(list, crawler.crawl(broken.url, delay=0))
    assert sorted(page.title for page in good.result()) == ["/", "/3", "/4", "/5", "/TWO"]
    assert all(page.item["seen"] for page in good.result())
    with pytest.raises(crawler.CrawlError, match="No seed led to a page: HTTP 404"):
        bad.result()
    wait_until(lambda: not processes_in(here.folder))


def test_a_forgotten_crawl_makes_way_and_a_killed_worker_raises(here):
    site = here.site(flat(10))

    def call():
        return crawler.crawl(site.url, delay=0, fresh=True, settings={"REDIS_URL": here.redis.url})

    forgotten, pages = call(), call()
    assert next(forgotten).url == next(pages).url == site.url
    [worker] = (
        each for each in psutil.Process().children() if "crawler.api.child" in each.cmdline()
    )
    worker.kill()
    with pytest.raises(crawler.CrawlError, match="signal 9"):
        list(pages)


def test_a_job_that_the_command_began_goes_on_and_gives_its_changes(here):
    snapshots.restore(here, snapshots.RELEASES[0], "recrawl")
    site = sites.gazette(here)
    site.articles |= {"/edited": sites.article("edited", words="zebra"), "/gone": None}
    given = commands.ARGUMENTS["recrawl"] | {"max_pages": "none"}
    pages = crawler.crawl(**given, settings={"REDIS_URL": here.redis.url})
    changes = {page.change: page for page in pages}
    assert {change: page.url.removeprefix(site.url) for change, page in changes.items()} == {
        "changed": "edited",
        "gone": "gone",
        "new": "late",
    }
    assert "zebra" in changes["changed"].markdown
    assert (changes["gone"].status, changes["gone"].html, changes["gone"].markdown) == (404, "", "")

    # A pass that is left goes on, and gives each change once.
    site.articles |= {path: sites.article(path, words="okapi") for path in ("/edited", "/late")}
    pages = crawler.crawl(job=pages.job, sync=True, settings={"REDIS_URL": here.redis.url})
    synced = [next(iter(pages)), *pages]
    assert sorted((page.url, page.change) for page in synced) == [
        (f"{site.url}edited", "changed"),
        (f"{site.url}late", "changed"),
    ]
    assert pages.has_finished and "0 new, 2 changed, 0 gone" in pages.summary


CALLER = """
import os, signal, sys, time, crawler

signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job inherits none.

for number, page in enumerate(crawler.crawl(sys.argv[1], delay=0, max_pages=12), 1):
    print("got", page.title, "[bold]:smile:", flush=True)
    if number == 3:
        if "fork" in sys.argv and not os.fork():
            print("forked", flush=True)
        time.sleep(100)
"""


def test_a_caller_that_is_killed_or_interrupted_leaves_no_process_and_loses_no_page(here):
    site = here.site(flat(30))
    (script := here.folder / "caller.py").write_text(CALLER)
    killed = here.run(sys.executable, script, site.url, "fork").says("forked")
    killed.popen.kill()
    killed.popen.wait()
    try:
        wait_until(lambda: not processes_in(here.folder), 12)
    finally:
        os.killpg(killed.popen.pid, signal.SIGKILL)
    first = [line.split()[1] for line in killed.log.splitlines()[:-1]]
    assert len(first) == 3

    screen, terminal = pty.openpty()
    environment = here.environment | {"TERM": "xterm"}
    caller = here.run(
        sys.executable, script, site.url, stdout=terminal, stderr=terminal, env=environment
    )
    shown, deadline = "", time.monotonic() + 60

    def more():
        assert select.select([screen], [], [], 30)[0] and time.monotonic() < deadline, shown[-2000:]
        return os.read(screen, 4096).decode(errors="replace")

    while shown.count("got") < 3 or "4 done" not in shown:
        shown += more()
    os.killpg(caller.popen.pid, signal.SIGINT)
    while "KeyboardInterrupt" not in shown:
        shown += more()
    caller.popen.wait()
    os.close(screen), os.close(terminal)
    assert not any("crawler.api" in line for line in processes_in(here.folder))
    assert "Run the same call to resume it" in shown and shown.count("[bold]:smile:") == 3
    second = [part.split()[0] for part in shown.split("got ")[1:]]

    rest = [page.title for page in crawler.crawl(site.url, delay=0, max_pages=12)]
    # The page that the killed caller was working on comes again.
    assert sorted(first[:2] + second + rest) == sorted(set(site.paths))
    assert len(set(site.paths)) == 12


async def test_a_crawl_that_waits_for_a_job_can_be_cancelled(here, caplog):
    pages = crawler.crawl(job="later", settings={"REDIS_URL": here.redis.url})
    caplog.set_level("INFO", "crawlrank")
    waiting = asyncio.create_task(anext(pages))
    await asyncio.to_thread(wait_until, lambda: "Waiting for job later" in caplog.text)
    waiting.cancel()
    await asyncio.wait([waiting])
    await pages.aclose()
    assert processes_in(here.folder) == [] and not pages.has_finished
