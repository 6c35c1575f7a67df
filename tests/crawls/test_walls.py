"""Hosts that put up a wall, and hosts that only look as if they had."""

import random
import secrets
import threading
from collections import Counter

import pytest

from crawler.results.catalog import open_catalog
from crawler.results.versions import changes_since
from tests.support.servers import Answer, html, moved, prose, text, wait_until

ONE_PASS = {
    "recrawl": "uniform",
    "recrawl_rate": "100000/s",
    "recrawl_min": 0,
    "recrawl_once": "true",
}
ALIKE = "host gives one answer for every URL"


def article(name, *links):
    return html(
        "/", *links, title=f"On {name}", text=prose(name, random.Random(name).randint(90, 250))
    )


def articles(host, size=40):
    pages = {f"/{n}": article(f"{host} {n}") for n in range(size - 1)}
    return pages | {"/": article(host, *pages)}


def unknown_wall(asked):
    return html(title="Hold on", text=f"Not now, {asked.path}. Ticket {secrets.token_hex(8)}0")


WALLS = {
    "bot challenge (AWS WAF)": lambda _: Answer(
        status=202, headers={"x-amzn-waf-action": "challenge"}
    ),
    "maintenance notice": lambda _: html(title="Down for maintenance"),
    "host keeps answering HTTP 403": lambda _: text("No.", status=403),
    "host keeps answering HTTP 502": lambda _: text("No.", status=502),
    ALIKE: unknown_wall,
    f"{ALIKE} ": lambda asked: moved(f"/gate?to={asked.path}&t={secrets.token_hex(8)}0"),
}


class Walled:
    """Gives `wall` to the requests whose numbers are in `spell`."""

    def __init__(self, bench, name, wall, spell):
        self.pages, self.wall, self.spell = articles(name), wall, spell
        self.site = bench.site(self.serve)

    def serve(self, asked):
        if asked.path.startswith("/gate"):
            return html(title="Gate", text="Wait here.")
        if asked.path in self.pages and len(self.site.paths) in self.spell:
            return self.wall(asked)
        return self.pages.get(asked.path)


def seeds_of(hosts):
    return ",".join(host.site.url for host in hosts)


def indexed(bench):
    (folder,) = (path.parent for path in bench.crawls.glob("*/job.json"))
    with open_catalog(folder) as catalog:
        titles = {entry.url: entry.line.title for entry in catalog.entries() if entry.is_wanted}
        return titles, Counter(version.change for version in changes_since(catalog, ""))


def test_a_wall_fails_its_urls_and_the_same_command_fetches_them_later(bench):
    hosts = [Walled(bench, *each, range(16, 999)) for each in WALLS.items()]
    options = {"HOST_GIVE_UP_SECONDS": 0, "CONCURRENT_REQUESTS_PER_DOMAIN": 1}
    worker = bench.crawl(seeds_of(hosts), **options)
    assert "90 done" in worker.log
    assert [item["title"][:3] for item in worker.items] == ["On "] * 90
    last = {line.url: line.reason for line in bench.page_log()}
    for host, reason in zip(hosts, WALLS, strict=True):
        own = [last[host.site.origin + path] for path in host.pages]
        assert Counter(own) == {None: 15, reason.strip(): 25}
        assert len(host.site.paths) < 30
        host.spell = ()
    assert len(indexed(bench)[0]) == 90

    assert "240 done" in bench.crawl(seeds_of(hosts), **options).log
    titles, changes = indexed(bench)
    assert [title[:3] for title in titles.values()] == ["On "] * 240 and changes == {"new": 240}


def test_a_rebuilt_frontier_does_not_take_a_walls_answers_for_pages(bench):
    host = Walled(bench, "host", unknown_wall, range(4, 999))
    options = {"job": "j", "HOST_GIVE_UP_SECONDS": 0, "CONCURRENT_REQUESTS_PER_DOMAIN": 1}
    bench.crawl(host.site.url, **options)
    assert any(line.retracts for line in bench.page_log())
    bench.redis.client.flushall()
    log = bench.crawl(host.site.url, **options).log
    assert "Rebuilding" in log and " 3 done" in log


def test_a_short_spell_loses_no_page(bench):
    spells = [range(4, 7), range(4, 9)]
    hosts = [
        Walled(bench, f"{name} {spell}", wall, spell)
        for name, wall in WALLS.items()
        for spell in spells
    ]
    bench.crawl(seeds_of(hosts), CONCURRENT_REQUESTS_PER_DOMAIN=1)
    titles, _ = indexed(bench)
    assert {host.site.origin + path for host in hosts for path in host.pages} <= set(titles)
    assert "Hold on" not in titles.values()


def test_a_wall_on_a_revisit_changes_nothing(bench):
    walls = [unknown_wall, WALLS[f"{ALIKE} "], lambda _: moved("/gate", 301)]
    walls.append(lambda _: html(title="Long", text=prose("wall", 900)))
    hosts = [Walled(bench, f"host {n}", wall, ()) for n, wall in enumerate(walls)]
    bench.crawl(seeds_of(hosts), **ONE_PASS)
    before = indexed(bench)
    for host in hosts:
        host.spell = range(999)
    worker = bench.start(HOST_GIVE_UP_SECONDS=0, **ONE_PASS)
    worker.popen.wait(90)
    assert ALIKE in worker.log and indexed(bench) == before
    assert not [url for url in worker.urls if url.startswith(hosts[0].site.url)]
    for host in hosts:
        host.spell = ()
    worker = bench.crawl(**ONE_PASS)
    assert not worker.items and ALIKE not in worker.log
    assert indexed(bench) == before


@pytest.mark.parametrize("gate_is_slow", [False, True])
def test_the_page_that_a_wall_sends_the_seed_to_is_taken_back(bench, gate_is_slow):
    host = Walled(bench, "host", lambda _: moved("/gate", 301), ())
    asked_for_gate, wall_is_known = threading.Event(), threading.Event()

    def serve(asked):
        if asked.path == "/gate":
            asked_for_gate.set()
            if gate_is_slow:
                wall_is_known.wait(20)
        elif host.spell and asked.path != "/":
            asked_for_gate.wait(20)  # So the seed is the first to be sent there.
        return host.serve(asked)

    host.pages = articles("host", 6)
    site = bench.site(serve)
    bench.crawl(site.url, **ONE_PASS)
    before, host.spell = indexed(bench), range(999)
    worker = bench.start(**ONE_PASS)
    client = bench.redis.client
    [hosts] = client.keys("*:hosts")
    wait_until(lambda: b"wall_signature" in b"".join(client.hvals(hosts)))
    host.spell = ()
    wall_is_known.set()
    worker.succeeds()
    assert asked_for_gate.is_set() and indexed(bench) == before
    assert not bench.crawl(**ONE_PASS).items and indexed(bench) == before


def test_answers_that_are_all_alike_on_a_healthy_host_are_no_wall(bench):
    shell = Answer("<title>App</title><div id=root></div><script src=/app.js></script>")
    kinds = [html(title="Page not found"), article("copy"), shell, html(text="No results.")]
    kinds += [moved("/"), moved("/", 301), text("No.", status=403), WALLS["maintenance notice"](0)]
    sites = []
    for n, answer in enumerate(kinds):
        alike = dict.fromkeys((f"/alike/{k}" for k in range(40)), answer)
        sites.append(bench.site(alike | {"/": article(n, *alike, "/z"), "/z": article(f"z{n}")}))
    worker = bench.crawl(",".join(site.url for site in sites), HOST_GIVE_UP_SECONDS=0)
    assert Counter(line.reason for line in bench.page_log() if line.result == "failed") == {
        "HTTP 403": 40,
        "maintenance notice": 40,
    }
    assert len(worker.urls) == len(set(worker.urls)) == 2 * 8 + 4 * 40
    assert all(len(site.paths) < 42 + 24 for site in sites)


def test_a_407_pauses_the_crawl_and_fails_no_url(bench):
    pages, refusals = articles("far", 5), [text("Who?", status=407)]

    def serve(asked):
        is_due = refusals and len(proxy.log) > 3
        return refusals.pop() if is_due else pages.get(asked.path.removeprefix("http://127.0.0.99"))

    proxy = bench.site(serve)
    bench.environment["http_proxy"] = proxy.origin.replace("//", "//ann:hunter2@")
    worker = bench.crawl("http://127.0.0.99/", RETRY_TIMES=0)
    assert "answers HTTP 407" in worker.log and "hunter2" not in worker.log
    assert len(worker.items) == 5 and not bench.reasons()


def test_a_proxy_that_never_opens_a_tunnel_ends_the_worker(bench):
    proxy = bench.site(lambda _: text("Who?", status=407))
    bench.environment["https_proxy"] = proxy.origin
    worker = bench.start("https://127.0.0.99/", NETWORK_OUTAGE_SECONDS=0.1)
    worker.fails_with("answers HTTP 407", "NETWORK_OUTAGE_SECONDS")
    assert not bench.reasons()


def test_pages_that_move_or_swap_stay_in_the_index(bench):
    texts = {name: article(name) for name in ("moved", "early", "left", "right", "gone")}
    pages = {f"/{name}": page for name, page in texts.items()}
    pages |= {"/": article("home", *pages, "/copy"), "/copy": texts["gone"]}
    site = bench.site(pages)
    options = {"CONCURRENT_REQUESTS_PER_DOMAIN": 1, **ONE_PASS}
    bench.crawl(site.url, **options)
    pages |= {"/new": texts["moved"], "/moved": moved("/new", 301), "/gone": None}
    pages |= {"/left": texts["right"], "/right": texts["left"], "/soon": texts["early"]}
    pages["/"] = article("home", "/soon")
    items = {item["url"]: item for item in bench.crawl(**options).items}
    assert items[site.url + "new"]["junk"] is None and items[site.url + "soon"]["junk"]
    pages["/early"] = moved("/soon", 301)
    bench.crawl(**options)
    names = ("", "new", "soon", "left", "right", "copy")
    assert set(indexed(bench)[0]) == {site.url + name for name in names}
