"""What servers see of several jobs, of many names for one server, and of a stranger's job."""

from tests.support.servers import flat, html, most_at_once, text

RESOLVER = "tests.support.resolver.PrefixResolver"


def test_two_jobs_keep_the_delay_together_and_take_turns(bench):
    pages = {f"/{job}/": html(*(f"/{job}/{n}" for n in range(6))) for job in "ab"}
    site = bench.site(lambda asked: pages.get(asked.path) or html(title=asked.path))
    polite = {"DOWNLOAD_DELAY": 0.15, "CONCURRENT_REQUESTS_PER_DOMAIN": 1}
    with site.holding("/a/"):
        first = bench.start(f"{site.url}a/", job="a", **polite)
        site.wait_for("/a/")
        second = bench.start(f"{site.url}b/", job="b", FRONTIER_PARTITIONS=4, **polite)
        second.says("Job:")
    assert len(first.succeeds().items) == len(second.succeeds().items) == 7
    assert min(site.gaps) >= 0.15 and most_at_once(site.log) == 1
    assert site.paths.index("/b/") < site.paths.index("/a/5")


def test_many_sites_on_one_address_share_its_rate_across_partitions(bench):
    bench.make_tests_importable()
    site = bench.site(flat(1))
    seeds = ",".join(f"http://{site.address}.name{n}.test:{site.port}/" for n in range(12))
    options = {"DOWNLOAD_DELAY": 0.2, "CONCURRENT_REQUESTS_PER_SITE": 2, "FRONTIER_PARTITIONS": 8}
    bench.crawl(seeds, HOST_RESOLVER=RESOLVER, **options)
    assert len(site.log) == 24 and sum(site.gaps) >= 1.5


def test_no_delay_for_ones_own_site_is_not_for_the_hosts_of_its_assets_and_links(bench):
    cdn, linked = bench.site(lambda _: text("")), bench.site(flat(1))
    images = "".join(f'<img src="{cdn.url}{n}.png">' for n in range(2))
    pages = flat(4) | {"/": html("/1", "/2", linked.url, head=images)}
    own = bench.site(pages)
    with own.holding("/1", "/2"):
        worker = bench.start(own.url, assets=True, job="own")
        own.wait_for("/1", "/2")
    worker.succeeds()
    assert len(cdn.log) == 3 and min(cdn.gaps) >= 1
    bench.command("export", "broken-links", "--external", "-s", "DOWNLOAD_DELAY=0").succeeds()
    assert len(linked.log) == 2 and min(linked.gaps) >= 1
