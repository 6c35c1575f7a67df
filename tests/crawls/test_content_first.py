"""The default strategy spends a budget on content, and leaves the rest for last."""

import itertools
import json
import random

from crawler.replay.simulation import Replay
from crawler.replay.stored_jobs import read_jobs
from crawler.strategies import Options, load_strategy
from tests.support.servers import Answer, html, prose, text

ONE_AT_A_TIME = {"CONCURRENT_REQUESTS": 1, "CONCURRENT_REQUESTS_PER_DOMAIN": 1}
POSTS = 60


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

    log = bench.crawl(site.url, job="blog", max_pages="none", until_dry="true").log
    assert "since it has run dry" in log and len(site.paths) < 160
    bench.crawl(site.url, job="blog", until_dry="false")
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


def test_a_command_without_a_strategy_resumes_a_job_of_the_first_release(bench):
    site, _ = serve_blog(bench)
    bench.crawl(site.url, strategy="opic", max_pages=3)
    [key] = bench.redis.client.keys("crawlrank:{*}:job")
    record = json.loads(bench.redis.client.get(key))
    del record["fingerprint_edition"], record["learns_groups"]
    bench.redis.client.set(key, json.dumps(record))
    assert f"{record['name']} (continued)" in bench.crawl(site.url, max_pages=6).log
    assert len(site.paths) == len(set(site.paths)) == 6
