"""Sitemaps are read as their URLs are needed, and none of those is lost."""

from tests.support.bench import expire_leases
from tests.support.servers import html, prose, text

# Each of the others costs no request: it is taken from the queue, and skipped.
ROBOTS = "User-agent: *\nDisallow: /barred/\n"


def listing(site, name, size, every):
    paths = [f"{'page' if n % every == 0 else 'barred'}/{name}{n}" for n in range(size)]
    pages = {f"/{path}": html(text=prose(path, 30)) for path in paths if path.startswith("page")}
    site.pages |= pages
    return text("\n".join(site.url + path for path in paths))


def test_a_limit_queues_a_portion_and_a_kill_loses_none_of_the_rest(bench):
    site = bench.site({"/": html()})
    site.pages["/robots.txt"] = text(f"{ROBOTS}Sitemap: {site.url}map")
    site.pages["/map"] = listing(site, "a", 1300, 20)
    bench.crawl(site.url, job="long", max_pages=3)
    [status] = bench.ask("frontier", "status", "--job", "long")
    assert 900 < status["waiting"] <= 1000

    # It changes between the readings, and the worker dies during the second.
    newer = listing(site, "b", 5, 1)
    site.pages["/map"] = text(f"{newer.body}\n{site.pages['/map'].body}")
    site.log.clear()
    with site.holding("/map"):
        worker = bench.start(site.url, job="long", max_pages=5000)
        site.wait_for("/map")
        worker.popen.kill()
        worker.popen.wait()
    expire_leases(bench.redis.client)
    bench.crawl(site.url, job="long", max_pages="none")
    done = {line.url for line in bench.page_log() if line.result == "done"}
    assert done == {site.origin + path for path in site.pages.keys() - {"/robots.txt"}}
    assert site.paths.count("/map") == 2


def test_sitemaps_on_another_host_are_read_as_they_are_needed(bench):
    site, store = bench.site({"/": html()}), bench.site({})
    store.pages |= {f"/{name}": listing(site, name, 150, 1) for name in "abc"}
    site.pages["/robots.txt"] = text("".join(f"Sitemap: {store.url}{name}\n" for name in "abc"))
    bench.crawl(site.url, job="stored", max_host_pages=20)
    assert store.paths == ["/a"]
    bench.crawl(site.url, job="stored", max_host_pages="none")
    assert sorted(site.paths) == sorted(site.pages.keys() - {"/robots.txt"})
