"""What servers see of several workers."""

import contextlib
import threading
import time
from email.utils import formatdate

from tests.support.servers import (
    Answer,
    branching,
    flat,
    html,
    most_at_once,
    moved,
    text,
    wait_until,
    web_of,
)


def join_two(bench, seeds, **options):
    return [each.says("Job:") for each in [bench.start(seeds, **options) for _ in range(2)]]


def finish(workers):
    for worker in workers:
        worker.succeeds()


def test_the_delay_holds_for_redirects_retries_and_robots_txt_whatever_a_newcomer_wants(bench):
    pages = branching(16) | {
        "/1": moved("/5"),
        "/2": Answer(status=500),
        "/3": Answer(hang_up=True),
    }
    pages |= {"/robots.txt": moved("/rules"), "/rules": text("")}
    has_joined = threading.Event()
    site = bench.site(lambda asked: has_joined.wait(40) and pages.get(asked.path))
    first = bench.start(site.url, DOWNLOAD_DELAY=0.25, RETRY_TIMES=1)
    wait_until(lambda: site.log)
    second = bench.start(site.url, DOWNLOAD_DELAY=0, RETRY_TIMES=1)
    wait_until(lambda: "stricter" in second.log)
    has_joined.set()
    first.succeeds(), second.succeeds()
    # Each worker takes one hang-up on a kept-alive connection for no try.
    assert site.paths.count("/2") == 2 and 2 <= site.paths.count("/3") <= 4
    assert min(site.gaps) >= 0.25


def test_requests_at_a_time_hold_and_are_used(bench):
    site = bench.site(flat(20, wait=0.1))
    with site.holding("/1", "/2"):
        with site.holding("/"):
            workers = join_two(bench, site.url, CONCURRENT_REQUESTS_PER_DOMAIN=3)
        site.wait_for("/1", "/2", "/5")
    finish(workers)
    assert most_at_once(site.log) == 3


def test_with_a_delay_slow_answers_still_overlap(bench):
    site = bench.site(flat(5, wait=0.5))
    with site.holding("/1", "/2"):
        worker = bench.start(site.url, DOWNLOAD_DELAY=0.1, CONCURRENT_REQUESTS_PER_DOMAIN=3)
        site.wait_for("/3")
    worker.succeeds()
    assert most_at_once(site.log) == 3 and min(site.gaps) >= 0.1


def test_crawl_delay_means_one_at_a_time_and_holds_up_no_other_host(bench):
    rules = {"/robots.txt": text("User-agent: *\nCrawl-delay: 0.1")}
    slow, fast = bench.site(flat(4, wait=0.3) | rules), bench.site(branching(30))
    with slow.holding("/1"):
        with fast.holding("/"):
            workers = join_two(bench, f"{slow.url},{fast.url}")
            slow.wait_for("/1")
        fast.wait_for(*fast.pages)
    finish(workers)
    assert most_at_once(slow.log) == 1 and len(slow.paths) == 4


def test_retry_after_as_a_date_rests_the_host(bench):
    pages = branching(6)

    def serve(asked):
        if asked.path == "/1" and site.paths.count("/1") == 1:
            return Answer(
                status=503, headers={"Retry-After": formatdate(time.time() + 3, usegmt=True)}
            )
        return pages.get(asked.path)

    site = bench.site(serve)
    with site.holding("/"):
        workers = join_two(bench, site.url, CONCURRENT_REQUESTS_PER_DOMAIN=1)
    assert sum(len(worker.succeeds().items) for worker in workers) == 6
    assert site.paths[1] == "/1" and site.gaps[2] >= 2


def test_subdomains_and_hosts_on_one_address_share_a_cap(bench):
    bench.make_tests_importable()
    shared, apart = (
        bench.site(branching(3, wait=0.15)),
        [bench.site(branching(3, wait=0.15)) for _ in range(5)],
    )
    seeds = [f"http://{shared.address}.name{n}.test:{shared.port}/" for n in range(5)]
    seeds += [f"http://{site.address}.one-site.test:{site.port}/" for site in apart]
    resolver = "tests.support.resolver.PrefixResolver"
    options = {"CONCURRENT_REQUESTS_PER_SITE": 2, "CONCURRENT_REQUESTS_PER_DOMAIN": 1}
    with contextlib.ExitStack() as holds:
        for site in (shared, *apart):
            holds.enter_context(site.holding("/"))
        workers = join_two(bench, ",".join(seeds), HOST_RESOLVER=resolver, **options)
        wait_until(lambda: len(shared.paths) >= 2 and sum(len(s.paths) for s in apart) >= 2)
    finish(workers)
    one_site = [asked for site in apart for asked in site.log]
    assert len(shared.log) == len(one_site) == 20
    assert most_at_once(shared.log) == most_at_once(one_site) == 2


def test_what_the_status_of_robots_txt_means(bench):
    def with_robots(redirects, last):
        hops = ["/robots.txt", *(f"/hop{n}" for n in range(redirects))]
        answers = [*map(moved, hops[1:]), last]
        return bench.site({"/": html(), **dict(zip(hops, answers, strict=True))})

    closed = text("User-agent: *\nDisallow: /")
    sites = [
        with_robots(5, closed),
        with_robots(6, closed),
        with_robots(0, Answer(closed.body, 403)),
        with_robots(0, Answer(status=500)),
    ]
    worker = bench.crawl(",".join(site.url for site in sites), HOST_GIVE_UP_SECONDS=3)
    assert ["/" in site.paths for site in sites] == [False, True, True, False]
    assert "robots.txt: HTTP 500 (1)" in worker.log and 3 <= len(sites[3].log) <= 4


def test_robots_txt_goes_by_origin_and_can_be_ignored(bench):
    closed = bench.site(branching(1) | {"/robots.txt": text("User-agent: *\nDisallow: /")})
    beside = bench.site(branching(1), closed.address)
    assert bench.crawl(f"{closed.url},{beside.url}").urls == [beside.url]
    assert bench.crawl(closed.url, ROBOTSTXT_OBEY=False).urls == [closed.url]
    assert len(closed.times_of("/robots.txt")) == 1


def test_a_few_pages_that_always_answer_503_do_not_condemn_their_host(bench):
    bad, good = ["/bad1", "/bad2", "/bad3"], [f"/{n}" for n in range(200)]
    refusal = Answer(status=503, headers={"Retry-After": 0})  # The shortest rest: half a second.
    site = bench.site(web_of({"/": bad + good}) | dict.fromkeys(bad, refusal))
    options = {"HOST_GIVE_UP_SECONDS": 1, "RETRY_TIMES": 1, "CONCURRENT_REQUESTS_PER_DOMAIN": 1}
    assert "201 done, 3 failed" in bench.crawl(site.url, **options).log
