"""The default strategy spends a budget on content, and leaves the rest for last."""

import itertools
import random
import re

from crawler.replay.simulation import Replay
from crawler.replay.stored_jobs import read_jobs
from crawler.strategies import Options, load_strategy
from tests.support.servers import Answer, html, prose, text

ONE_AT_A_TIME = {"CONCURRENT_REQUESTS": 1, "CONCURRENT_REQUESTS_PER_DOMAIN": 1}
POSTS = 60
ADDRESS = "127.0.0.77"


def post_path(n):
    return f"/post/{prose(n, 1)}"


def blog():
    """Lists of teasers, and posts that each have a form, a tag and a copy. Ten are only listed."""

    def teasers(numbers):
        return "".join(
            f'<h2><a href="{post_path(n)}">{prose(n, 3)}</a></h2>{prose(n, 30)}' for n in numbers
        )

    def page(body, head=""):
        return Answer(f'<title>Blog</title>{head}<nav><a href="/">Home</a></nav>{body}')

    pages = {}
    for n in range(POSTS):
        tools = f'<a href="/edit?p={n}">Edit</a> <a href="/print/{n}">Print</a>'
        body = f"<h1>{prose(n, 3)}</h1><p>{prose(n, 120)}</p>"
        pages[post_path(n)] = page(f'{body}<ul>{tools}</ul><p><a href="/tag/{n}">t{n}</a>')
        pages[f"/print/{n}"] = page(body)
        pages[f"/edit?p={n}"] = page(prose(-n, 50), '<meta name="robots" content="noindex">')
        pages[f"/tag/{n}"] = page(teasers([n]))
    for n in range(5):
        onward = f'<div><a href="/page/{n + 1}">Older</a></div>' * (n < 4)
        pages[f"/page/{n}" if n else "/"] = page(teasers(range(10 * n, 10 * n + 10)) + onward)
    return pages


def serve_blog(bench):
    pages = blog()
    site = bench.site(pages)
    pages["/robots.txt"] = text(f"Sitemap: {site.url}map.txt")
    pages["/map.txt"] = text("\n".join(site.url + post_path(n)[1:] for n in range(50, POSTS)))
    return site, pages


def test_content_comes_first_across_restarts_and_the_rest_follows(bench):
    site, pages = serve_blog(bench)
    bench.crawl(site.url, job="blog", max_pages=30, **ONE_AT_A_TIME)
    log = bench.crawl(site.url, job="blog", max_pages=80, **ONE_AT_A_TIME).log
    assert sum(path.startswith("/post/") for path in site.paths) == POSTS
    assert f"{POSTS} of 80 requests gave new content" in log

    [facts] = bench.ask("frontier", "why", site.url + post_path(30)[1:], "--job", "blog")
    assert facts["group"]["shape"] == "/post/*"
    assert facts["group"]["new_content"] == facts["group"]["requests"] > 30
    said = bench.command("frontier", "why", site.url + "print/30", "--job", "blog").succeeds().log
    assert 'URLs like /print/N, linked from the markup ul a "Print"' in said

    log = bench.crawl(site.url, job="blog", max_pages="none", until_dry="true").log
    assert "since it has run dry" in log and len(site.paths) < 160
    log = bench.crawl(site.url, job="blog", until_dry="false", LOGSTATS_INTERVAL=0.001).log
    assert re.search(r"waiting, .*, new content \d+% \(run dry\)", log)
    assert sorted(site.paths) == sorted(pages.keys() - {"/robots.txt"})


def test_a_replay_has_the_live_order(bench):
    site, _ = serve_blog(bench)
    bench.crawl(site.url, job="blog", cut_traps="false", **ONE_AT_A_TIME)
    corpus = read_jobs([bench.crawls / "blog"], None)
    order = Replay(corpus, load_strategy("content", Options())).order()
    assert [corpus.urls[node].path for node in order] == [p for p in site.paths if p != "/map.txt"]


def test_endless_content_starves_no_other_host(bench):
    def endless(asked):
        return html(f"/{int(asked.path[1:] or 0) + 1}", text=prose(asked.path))

    site, _ = serve_blog(bench)
    other = bench.site(lambda asked: None if "robots" in asked.path else endless(asked))
    bench.crawl(f"{other.url},{site.url}", max_pages=100, **ONE_AT_A_TIME)
    assert len(site.paths) > 30 and len(other.paths) > 30


def test_traps_that_vary_a_little_are_cut_off(bench):
    visitors, products = itertools.count(48211), [prose(n, 6) for n in range(20)]

    def serve(asked):
        rng = random.Random(asked.path)
        kind = asked.path[1:].partition("?")[0]
        onward = [f"/{kind}?q={rng.randrange(10**9)}" for _ in range(2)]
        return {
            "": html("/shop", "/diary", "/lost"),
            "shop": html(*onward, text="<p>".join(rng.sample(products, 5))),
            "diary": html(*onward, text=f"Free all day. Visitors: {next(visitors)}"),
            "lost": html(*onward, title="Page not found", text=f"Ref. {rng.getrandbits(64):x}"),
        }.get(kind)

    site = bench.site(serve)
    assert "trap (" in bench.crawl(site.url, max_pages=1000).log
    assert len(site.paths) < 700


def test_a_trap_over_subdomains_and_an_unknown_session_parameter_are_cut_off(bench):
    """On two partitions. Each trap would use up the budget alone."""
    fresh, posts = itertools.count(70001), [post_path(n) for n in range(30)]

    def serve(asked):
        path = asked.path.partition("?")[0]
        if path == "/hall":
            onward = [f"http://{ADDRESS}.h{next(fresh)}.{domain}/hall" for _ in range(2)]
            return html(*onward, text=f"Nothing is on here. Visitors: {next(fresh)}")
        if path in ("/", *posts):
            at = posts.index(path) + 1 if path in posts else 0
            links = [f"{link}?zq={next(fresh)}" for link in (posts[0], *posts[at : at + 2])]
            return html(*links, "/hall", title=path, text=prose(path, 80))
        return None

    site = bench.site(serve, ADDRESS)
    domain = f"venue.test:{site.port}"
    bench.make_tests_importable()
    log = bench.crawl(
        f"http://{ADDRESS}.{domain}/",
        scope="any",
        max_pages=2000,
        FRONTIER_PARTITIONS=2,
        HOST_RESOLVER="tests.support.resolver.PrefixResolver",
    ).log
    paths = [path.partition("?")[0] for path in site.paths]
    assert set(posts) <= set(paths[:300])
    assert "trap (" in log and ", 0 waiting" in log
