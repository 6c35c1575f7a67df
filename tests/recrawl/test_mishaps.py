"""Revisits to a site that is down, diverted or barred."""

import pytest
from msgspec.structs import replace

from crawler.frontier.messages import Ending, FetchStatus, Outcome, Result, RobotsReport, Seen, Task
from crawler.state.schedule import Schedule
from tests.support.commands import Commands
from tests.support.driver import node_of
from tests.support.servers import Answer, html, moved, prose, text

ALL_DUE = {"recrawl_rate": "100000/s", "recrawl_min": 0, "recrawl_once": "true"}


def article(name, *links, **options):
    return html(*links, title=name, text=f"{name} {prose(name, 60)}", **options)


def changes(worker):
    return {"/" + item["url"].split("/", 3)[3]: item["change"] for item in worker.items}


def test_a_revisited_seed_moves_the_scope_only_for_good_and_within_its_site(bench):
    stranger, pages = bench.site({"/": article("stranger")}, "127.0.0.9"), {}
    site = bench.site(pages)
    pages |= {"/docs/": article("home", "a"), "/docs/a": article("a")}
    bench.crawl(site.url + "docs/", recrawl="uniform", **ALL_DUE)
    pages |= {"/new/": article("new", "b"), "/new/b": article("b"), "/off/": article("off")}
    pages |= {"/docs/hop": moved(stranger.url, 301), "/docs/skip": moved("/off/")}
    refresh = f'<meta http-equiv=refresh content="0; url={stranger.url}">'
    parked = html(head=refresh, title="Parked")
    for answer in (moved("hop", 301), moved("skip", 301), moved(stranger.url), parked):
        pages["/docs/"] = answer
        bench.crawl(**ALL_DUE)
    assert {"/docs/hop", "/docs/skip"} <= set(site.paths)
    assert not stranger.log and "/off/" not in site.paths
    pages["/docs/"] = moved("/new/", 308)
    assert changes(bench.crawl(**ALL_DUE)) == {"/docs/": "gone", "/new/": "new", "/new/b": "new"}


def test_failed_revisits_are_told_and_one_temporary_redirect_is_one_of_them(bench):
    pages = {"/": article("home", "/a", "/b", "/dead"), "/a": article("zebra"), "/b": article("b")}
    site, well = bench.site(pages), dict(pages)
    commands = Commands(bench.crawls, REDIS_URL=bench.redis.url)
    bench.crawl(site.url, recrawl="uniform", **ALL_DUE)

    pages |= {"/": Answer(status=403), "/a": moved("/notice", 307), "/b": moved("/notice")}
    bench.start(**ALL_DUE).fails_with("Every revisit of this pass failed", "HTTP 403 (1)")
    assert "4 failed: " in commands.succeeds("frontier", "status")
    assert [hit["url"] for hit in commands.ask("search", "zebra")] == [site.url + "a"]
    assert "/notice" not in site.paths

    pages |= well | {"/b": moved("/notice")}
    worker = bench.crawl(**ALL_DUE)
    assert changes(worker) == {"/b": "gone"} and "1 failed: HTTP 404 (1)" in worker.log
    pages["/a"] = moved("/notice", 307)
    assert not bench.crawl(**ALL_DUE).items


def test_a_new_policy_and_new_rules_reach_the_pages_that_were_there_before(bench):
    pages = {"/": article("home", "/a", "/barred"), "/a": article("a"), "/barred": article("b")}

    def serve(asked):
        if asked.path == "/robots.txt":
            return text("User-agent: *\nDisallow: /barred")
        status = 304 if asked.headers["If-None-Match"] else 200
        return Answer(pages[asked.path].body * (status == 200), status, {"ETag": '"1"'})

    site = bench.site(serve)
    bench.crawl(site.url, recrawl="history", **ALL_DUE)
    worker = bench.crawl(recrawl="cluster", ROBOTSTXT_OBEY=False, **ALL_DUE)
    assert changes(worker) == {"/barred": "new"} and "Dropped" not in worker.log
    assert bench.redis.client.keys("*:evidence")


async def one_pass(driver, outcome_of):
    def change(job):
        fields = {"policy": "uniform", "least": 0, "rate": 1e9, "once": True}
        return replace(job, recrawl=replace(job.recrawl, run=job.recrawl.run + 1, **fields))

    driver.job = driver.frontier.job = await driver.jobs.change(driver.job, change)
    await driver.frontier.refresh_status()
    return await run_out(driver, outcome_of)


async def run_out(driver, outcome_of):
    fetched = []
    while not await driver.frontier.ending():
        leases = await driver.claim(100)
        fetched += [node_of(lease) for lease in leases if lease.task is Task.FETCH]
        await driver.frontier.commit([*map(outcome_of, leases)])
    return sorted(fetched)


async def test_barred_urls_return_when_robots_txt_is_old_and_within_max_pages(new_job):
    driver = await new_job(obey_robots=True, max_pages=440)
    await driver.seed(*range(450))

    def bar(lease):
        if lease.task is Task.ROBOTS:
            return Outcome(lease.key, lease.token, Result.RELEASED, robots=RobotsReport())
        return Outcome(lease.key, lease.token, Result.SKIPPED, "robots.txt")

    async def let_a_day_pass():
        for partition in driver.frontier.partitions:
            for key in await partition.command("ZRANGE", "barred", 0, -1):
                await partition.command("ZADD", "barred", 0, key)

    assert len(await run_out(driver, bar)) == 450
    assert not await one_pass(driver, bar)
    await let_a_day_pass()
    assert await one_pass(driver, bar) == [*range(450)]
    assert await driver.frontier.tally("drops") == {"robots.txt": 450}
    assert not driver.frontier.total("demand")
    await let_a_day_pass()
    assert len(await one_pass(driver, driver.done)) == 440
    assert await driver.frontier.ending() is Ending.MAX_PAGES


@pytest.mark.parametrize(("status", "is_in_vain"), [(500, True), (404, False)])
async def test_a_pass_that_finds_pages_gone_has_learnt_something(new_job, status, is_in_vain):
    driver = await new_job(hosts=3)
    await driver.seed(*range(6))
    schedule = Schedule(driver.frontier)

    def succeed(lease):
        return driver.done(lease, seen=Seen(b"m", 1, 1))

    def fail(lease):
        return Outcome(
            lease.key, lease.token, Result.FAILED, "no", fetch_status=FetchStatus(status)
        )

    await one_pass(driver, succeed)
    await one_pass(driver, fail)
    assert await schedule.failures() == {"no": 6}
    assert await schedule.has_learnt_nothing() == is_in_vain
    await one_pass(driver, succeed)
    assert not await schedule.failures() and not await schedule.has_learnt_nothing()
