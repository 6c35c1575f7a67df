"""Other projects on the frontier, through the add-on alone."""

import json
import signal
import time

import pytest
import redis
import scrapy

from crawler.redis_io.private import PrivateRedis
from tests.support.bench import BIN, ONE_AT_A_TIME, wait_for_renewal
from tests.support.servers import Answer, branching, html, moved, text, wait_until, web_of

SETTINGS = """
SPIDER_MODULES = ["tests.support.spiders"]
ADDONS = {"crawler.addon.Crawlrank": 0}
LOG_LEVEL = "INFO"
TELNETCONSOLE_ENABLED = REMOTE_CONTROL_ENABLED = False
"""
SCRAPY_REDIS = """
SCHEDULER = "scrapy_redis.scheduler.Scheduler"
DUPEFILTER_CLASS = "scrapy_redis.dupefilter.RFPDupeFilter"
ITEM_PIPELINES = {"scrapy_redis.pipelines.RedisPipeline": 300}
"""
PIPELINE = json.dumps({"tests.support.spiders.SlowPipeline": 1})


@pytest.fixture
def start(bench):
    def start(spider, settings="", **options):
        (bench.folder / "theirs.py").write_text(SETTINGS + settings)
        return bench.start(command=(BIN / "scrapy", "crawl", spider), **options)

    (bench.folder / "scrapy.cfg").write_text("[settings]\ndefault = theirs\n")
    bench.make_tests_importable()
    return start


def test_all_that_a_request_carries_survives_the_trip_between_workers(bench, start):
    pages = web_of({"/": ["/low", "/twice", "/once", "/order", "/there"]})
    pages |= {"/moved": moved("/there"), "/hangs-up": Answer(hang_up=True)}
    site = bench.site(pages | {"/robots.txt": text("User-agent: *\nDisallow: /forbidden")})
    start("shopper", site=site.url, CRAWL_MAX_PAGES=1).succeeds()
    assert site.paths == ["/"]
    second = start("shopper", site=site.url, CRAWL_MAX_PAGES="none", RETRY_TIMES=1, **ONE_AT_A_TIME)
    second.succeeds()

    first_tries = list(dict.fromkeys(site.paths))
    assert (first_tries[1], first_tries[-1]) == ("/order", "/low")
    counts = [
        site.paths.count(path) for path in ("/", "/twice", "/once", "/hangs-up", "/forbidden")
    ]
    assert counts == [1, 2, 1, 2, 0]
    order = next(asked for asked in site.log if asked.path == "/order")
    sent = (order.method, order.body, order.headers["X-Shop"], order.headers["Cookie"])
    assert sent == ("POST", b"tea=2", "1", "session=s")
    items = {item.pop("url").removeprefix(site.origin): item for item in second.items}
    assert items["/order"] == {"basket": "('tea', 2)", "customer": "ann"}
    assert items["/there"]["basket"] == "'kept'"
    failures = [items[path]["failure"] for path in ("/missing", "/forbidden", "/hangs-up")]
    assert failures == ["HttpError", "IgnoreRequest", "DownloadFailedError"]


@pytest.mark.parametrize(
    ("options", "order"),
    [
        ({"strategy": "dfs"}, "/a /a1 /b /b1"),
        ({"CRAWL_STRATEGY": "pagerank"}, "/a /b /a1 /b1"),
        ({"CRAWL_STRATEGY": "best-first", "CRAWL_TOPIC": "tea"}, "/a /b /b1 /a1"),
    ],
    ids=str,
)
def test_any_strategy_orders_their_requests(bench, start, options, order):
    pages = web_of({"/": ["/a", "/b"], "/a": ["/a1"], "/b": ["/b1"]})
    site = bench.site(pages | {"/b": html("/b1", text="tea")})
    start("follower", site=site.url, **options, **ONE_AT_A_TIME).succeeds()
    assert " ".join(site.paths[1:]) == order


def test_errors_in_their_code_fail_one_page_each(bench, start):
    site = bench.site(
        web_of({"/": ["/raise", "/bad-item", "/unserialisable"], "/raise": ["/child"]})
    )
    worker = start("follower", site=site.url, ITEM_PIPELINES=PIPELINE, CRAWL_STORE=True)
    assert worker.popen.wait() == 0 and "/child" in site.paths
    assert bench.reasons() == {
        "/raise": "callback raised KeyError",
        "/bad-item": "pipeline raised ValueError",
        "/unserialisable": "yielded a request that cannot be serialised",
    }
    assert "meta['guard'] holds a lock" in worker.log


def test_a_page_is_not_committed_while_its_item_is_in_a_pipeline(bench, start):
    site = bench.site(branching(3))
    bench.environment["PIPELINE_SECONDS"] = "600"
    victim = start(
        "follower", site=site.url, ITEM_PIPELINES=PIPELINE, LEASE_SECONDS=1, LOG_LEVEL="DEBUG"
    )
    wait_until(lambda: "Crawled (200)" in victim.log)
    victim.popen.kill()
    assert len(start("follower", site=site.url).succeeds().items) == 3


def test_a_lease_is_renewed_while_a_callback_blocks(bench, start):
    site = bench.site(web_of({"/block": [], "/unblock": []}))
    with site.holding("/unblock"):
        worker = start("follower", site=site.url + "block")
        site.wait_for("/unblock")
        wait_for_renewal(bench.redis.client)
    assert "1 done" in worker.succeeds().log and site.paths == ["/block", "/unblock"]


def test_a_url_that_keeps_killing_workers_ends_up_failed(bench, start):
    site = bench.site(web_of({"/": ["/kill", *(f"/{n}" for n in range(12))]}))
    workers = []
    while not workers or workers[-1].popen.wait() == -signal.SIGKILL:
        assert len(workers) < 4
        workers.append(start("follower", site=site.url, LEASE_SECONDS=1))
    assert "13 done, 1 failed" in workers[-1].log and "its worker died 3 times" in workers[-1].log


def test_a_damaged_entry_is_set_aside_and_counted(bench, start):
    site = bench.site(branching(5))
    start("follower", site=site.url, CRAWL_MAX_PAGES=1).succeeds()
    (entries,) = bench.redis.client.keys("*:entries:0")
    bench.redis.client.lset(entries, 1, b"\xc1 junk")
    bench.redis.client.lset(
        entries, 2, bench.redis.client.lindex(entries, 2).replace(b"url", b"uri")
    )
    worker = start("follower", site=site.url, CRAWL_MAX_PAGES="none").succeeds()
    assert "damaged entry (2)" in worker.log and len(worker.items) == 2


def middleware(name):
    return {"DOWNLOADER_MIDDLEWARES": json.dumps({f"tests.support.spiders.{name}": 543})}


def test_retries_and_redirects_store_no_secret_that_a_middleware_added(bench, start):
    site = bench.site({"/": moved("/broken"), "/broken": Answer(status=500)})
    start("follower", site=site.url, RETRY_TIMES=1, **middleware("TokenMiddleware")).succeeds()
    assert [asked.headers["X-Api-Key"] for asked in site.log] == ["hunter2"] * 4
    (entries,) = bench.redis.client.keys("*:entries:0")
    stored = b"".join(bench.redis.client.lrange(entries, 0, -1))
    assert b"retry_times" in stored and b"hunter2" not in stored


def test_a_login_serves_other_workers_too(bench, start):
    def serve(asked):
        if asked.path == "/":
            return html("/1", "/2", headers={"Set-Cookie": "session=s; Path=/"})
        return html() if asked.headers["Cookie"] == "session=s" else Answer(status=403)

    site = bench.site(serve)
    start("follower", site=site.url, CRAWL_MAX_PAGES=1).succeeds()
    assert len(start("follower", site=site.url, CRAWL_MAX_PAGES=9).succeeds().items) == 2


def test_a_slow_middleware_that_rewrites_requests_costs_no_budget(bench, start):
    site = bench.site(lambda asked: html("/1", "/2", "/3", "/4"))
    options = {"CRAWL_MAX_PAGES": 3, "LEASE_SECONDS": 2, **middleware("SlowRewritingMiddleware")}
    start("follower", site=site.url, **options).succeeds()
    assert sorted(site.paths) == ["/", "/1?rewritten", "/2?rewritten"]


def test_the_delay_holds_for_a_middleware_with_its_own_client(bench, start):
    site = bench.site(branching(4) | {"/robots.txt": text("")})
    options = {"DOWNLOAD_DELAY": 0.3, **middleware("OwnClientMiddleware")}
    start("follower", site=site.url, **options).succeeds()
    assert len(site.gaps) == 4 and min(site.gaps) >= 0.3


def test_downloads_that_bypass_the_scheduler_obey_robots_txt_and_sigterm(bench, start):
    pages = {"/": html("/forbidden", "/hangs", "/later"), "/hangs": html(wait=600)}
    site = bench.site(pages | {"/robots.txt": text("User-agent: *\nDisallow: /forbidden")})
    worker = start("downloader", site=site.url)
    wait_until(lambda: "/hangs" in site.paths)
    worker.popen.terminate()
    assert "0 done" in worker.succeeds().log and site.paths == ["/", "/hangs"]


def test_a_page_whose_callback_closes_the_spider_comes_again(bench, start):
    site = bench.site({"/": html(text="banned")})
    start("follower", site=site.url).succeeds()
    site.pages["/"] = html()
    assert start("follower", site=site.url).succeeds().urls == [site.url]


def test_a_redis_spider_rides_out_an_outage_and_reads_on_while_a_host_rests(bench, start):
    # It is killed at once, and on a busy disk would not have written the job yet.
    server = bench.another_redis("--appendonly", "yes", "--appendfsync", "always")
    site = bench.site(branching(2))
    resting = bench.site({"/": Answer(status=503, headers={"Retry-After": 600})})
    worker = start("listener", REDIS_URL=server.url)
    wait_until(lambda: "Job:" in worker.log)
    server.kill()
    wait_until(lambda: "Redis is away" in worker.log)
    time.sleep(6)
    server.start()
    for each in (resting, site):
        server.client.lpush("listener:start_urls", json.dumps({"url": each.url}))
        wait_until(lambda each=each: each.paths)
    wait_until(lambda: len(worker.items) == 2)


def test_sigterm_and_mistakes_end_their_worker_as_they_do_ours(bench, start):
    site = bench.site({"/": html(wait=600)})
    start("follower", site=site.url, CRAWL_STRATEGY="opci").fails_with("Did you mean opic?")
    worker = start("follower", site=site.url, LEASE_SECONDS=600)
    wait_until(lambda: site.paths)
    worker.popen.terminate()
    worker.says("Stopping").popen.terminate()
    assert "0 done, 0 failed, 1 waiting" in worker.succeeds().log


def test_a_scrapy_redis_project_moves_over_by_its_settings_and_closes_when_idle(bench, start):
    for _ in range(2):
        seed = json.dumps({"url": bench.site(branching(10)).url})
        bench.redis.client.lpush("listener:start_urls", seed)
    worker = start("listener", SCRAPY_REDIS, MAX_IDLE_TIME_BEFORE_CLOSE=1).succeeds()
    assert len(worker.items) == bench.redis.client.llen("listener:items") == 20
    assert "20 done" in worker.log


def test_a_scrapy_redis_project_listens_on_the_private_redis(bench, start):
    worker = start("rules", SCRAPY_REDIS, REDIS_URL=None).says("Job:")
    with redis.Redis.from_url(PrivateRedis(bench.crawls).url) as client:
        for total in (9, 18):
            client.lpush("rules:start_urls", json.dumps({"url": bench.site(branching(10)).url}))
            wait_until(lambda total=total: client.llen("rules:items") == total)
    worker.popen.terminate()
    assert len(worker.succeeds().items) == 18 and "20 done" in worker.log


def test_a_page_whose_link_cannot_be_queued_is_not_done(bench, start):
    site = bench.site(web_of({"/": ["/bad", "/good"]}))
    picky = {"REQUEST_FINGERPRINTER_CLASS": "tests.support.spiders.PickyFingerprinter"}
    worker = start("follower", site=site.url, CRAWL_STORE=True, **picky)
    assert worker.popen.wait() == 0 and "ValueError: no fingerprint" in worker.log
    assert bench.reasons() == {"/": "yielded a request that cannot be queued (ValueError)"}
    assert site.paths == ["/", "/good"]
    first = start("follower", site=site.url + "bad", CRAWL_JOB="other", **picky)
    assert first.popen.wait() == 1 and "A start request cannot be queued" in first.log


def test_a_strategy_is_shown_anchors_contexts_and_markup(bench, start):
    body = '<p>Buy <a href="/a?utm_source=x#top">green tea</a> here<p><a href=/b>cars</a>'
    site = bench.site(web_of({"/b": []}) | {"/": Answer(body)})
    start("follower", site=site.url, strategy="tests.support.strategies.Recorder").succeeds()
    assert json.loads((bench.folder / "shown.json").read_text()) == {
        "links": {"/a?utm_source=x": ["green tea", "Buy here"], "/b": ["cars", ""]},
        "markup": body,
    }


def test_a_middlewares_exception_is_shown_and_blamed_on_it(bench, start):
    pages = web_of({"/": ["/choke", "/unsent", "/forbidden", "/fine"]})
    site = bench.site(pages | {"/robots.txt": text("User-agent: *\nDisallow: /forbidden")})
    options = {"CRAWL_STORE": True, "RETRY_TIMES": 0, **middleware("ChokingMiddleware")}
    worker = start("follower", site=site.url, **options)
    assert worker.popen.wait() == 0 and 'raise KeyError("the_missing_key")' in worker.log
    assert bench.reasons() == {
        "/choke": "middleware ChokingMiddleware raised KeyError",
        "/unsent": "middleware ChokingMiddleware raised FileNotFoundError",
        "/forbidden": "robots.txt",
    }
    assert sorted(worker.urls) == [site.url, site.url + "fine"]


def test_a_middleware_that_lets_nothing_through_is_not_taken_for_a_silent_host(bench, start):
    site = bench.site(branching(3))
    options = {"CRAWL_STORE": True, **middleware("AlwaysChokingMiddleware")}
    worker = start("follower", site=site.url, **options)
    assert worker.popen.wait() == 0 and worker.log.count("KeyError: 'the_missing_key'") == 1
    assert bench.reasons() == {
        "/": "robots.txt: middleware AlwaysChokingMiddleware raised KeyError"
    }


def test_requests_may_come_from_a_lazy_start_or_straight_to_the_engine(bench, start):
    site = bench.site(branching(7) | web_of({"/late": []}))
    assert "6 done" in start("injector", site=site.url, CRAWL_MAX_DEPTH=1).succeeds().log


@pytest.mark.skipif(scrapy.version_info < (2, 20), reason="Scrapy cannot do it yet")
def test_a_callback_may_await_a_request(bench, start):
    site = bench.site(web_of({"/": ["/part"]}))
    assert start("awaiter", site=site.url).succeeds().urls == [site.url + "part"]


def test_a_media_pipelines_download_does_not_outlast_a_stop(bench, start):
    site = bench.site({"/": html(), "/hangs": html(wait=600)})
    files = {"ITEM_PIPELINES": '{"scrapy.pipelines.files.FilesPipeline": 1}', "FILES_STORE": "f"}
    worker = start("hoarder", site=site.url, **files)
    site.wait_for("/hangs")
    worker.popen.terminate()
    worker.says("Stopping").popen.terminate()
    assert "0 done, 0 failed, 1 waiting" in worker.succeeds(30).log and not worker.items


def test_given_cookies_keep_their_domain_path_and_secure_on_other_workers(bench, start):
    site = bench.site(web_of({"/": ["/next", "/admin/users"]}))
    start("baker", site=site.url, CRAWL_MAX_PAGES=1).succeeds()
    start("baker", site=site.url, CRAWL_MAX_PAGES="none").succeeds()
    sent = {asked.path: asked.headers["Cookie"] for asked in site.log if asked.path in site.paths}
    assert sent == {"/": "all=1", "/next": "all=1", "/admin/users": "admin=1; all=1"}


def test_a_challenge_reaches_no_callback_and_a_short_ban_loses_no_page(bench, start):
    pages = branching(12, 12) | {"/1": Answer("<script id=anubis_challenge></script>")}

    def serve(asked):
        return text("No.", status=403) if 5 < len(site.paths) < 10 else pages.get(asked.path)

    site = bench.site(serve)
    worker = start("follower", site=site.url, **ONE_AT_A_TIME).succeeds()
    assert sorted(item["path"] for item in worker.items) == sorted(pages.keys() - {"/1"})
    assert "/1 (bot challenge (Anubis))" in worker.log


def test_a_spider_that_asks_for_content_first_fetches_every_page(bench, start):
    site = bench.site(branching(30))
    worker = start("follower", site=site.url, CRAWL_STRATEGY="content").succeeds()
    assert sorted(item["path"] for item in worker.items) == sorted(site.pages)
    assert "of 30 requests gave new content" in worker.log
