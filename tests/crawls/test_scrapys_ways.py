"""What people who know Scrapy will type."""

from tests.support.servers import html


def test_limits_can_be_settings(bench):
    site = bench.site({"/": html("/1"), "/1": html("/2"), "/2": html()})
    mistakes = {
        "-a max_pages": bench.start(site.url, "-s", "max_pages=3"),
        "-s DOWNLOAD_DELAY": bench.start(site.url, delay=0),
        "-a seeds=URL": bench.start(None, site.url),
        "in quotes": bench.start(site.url, "-a", "topic=sea", "ice"),
    }
    worker = bench.crawl(site.url, DEPTH_LIMIT=1, CRAWL_JOB="named")
    assert site.paths == ["/", "/1"] and "job named" in worker.log
    for advice, mistake in mistakes.items():
        mistake.fails_with(advice)


def test_the_commands_for_debugging_make_no_job(bench):
    site = bench.site({"/": html(title="Home")})
    fetch = bench.command("fetch", site.url)
    shell = bench.command("shell", site.url, "-c", "response.css('title::text').get()")
    assert "<title>Home</title>" in fetch.succeeds().log
    assert shell.succeeds().log.splitlines()[-1] == "Home"
    assert not bench.redis.client.keys()
