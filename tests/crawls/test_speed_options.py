import resource

from tests.support.servers import html


def test_a_bare_crawl_follows_links_and_keeps_only_titles(bench):
    copy = html(title="Copy", text="The same words")
    site = bench.site({"/": html("/a", "/b", title="Home", text="Hello"), "/a": copy, "/b": copy})
    bench.environment["PYTHONPROFILEIMPORTTIME"] = "1"
    worker = bench.crawl(site.url, text="false", CRAWL_STORE="false")
    imported = {line.rpartition("|")[2].strip() for line in worker.log.splitlines()}
    assert imported & {"aiohttp", "aiohttp.web", "tldextract", "scipy", "boto3"} == {"aiohttp"}
    items = worker.items
    found = sorted((item["title"], item["text"], item["junk"]) for item in items)
    assert found == [("Copy", "", None), ("Copy", "", None), ("Home", "", None)]
    assert not bench.archived()


def test_a_low_limit_on_open_files_only_lowers_the_concurrency(bench):
    sites = [bench.site({"/": html(title="Home")}) for _ in range(100)]
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (100, 100))}
    worker = bench.crawl(",".join(site.url for site in sites), popen=limit)
    assert "100 done, 0 failed" in worker.log
