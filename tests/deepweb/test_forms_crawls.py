"""Crawls of sites whose records lie behind forms."""

import io
import itertools
import re
from urllib.parse import parse_qsl, urlencode, urlsplit

import msgpack
import pytest

from crawler.deepweb.forms.search import ROUND
from tests.deepweb.test_login import Club, login_file
from tests.support.servers import Answer, html, moved, prose, text, wait_until

TOWNS = "Ash Birch Cedar Elm Fir Oak".split()
CHINESE = "茶叶 火山 面包 帆船 河流 森林 音乐 历史 城市 天气 铁路 医院".split()


def menu(name, values, more="", blank=True):
    options = "<option value=''>any" * blank + "".join(f"<option>{value}" for value in values)
    return f"<select name={name} {more}>{options}</select>"


def ticks(kind, name, values):
    return "".join(f"<input type={kind} name={name} value={value}>" for value in values)


def everything(query, record):
    return all(str(record[name]) == query[name] for name in query.keys() & record.keys())


class Catalogue:
    """Shows the first few matches, with its form again and a token that keeps changing."""

    def __init__(self, inputs, records, matches=everything, shown=5, pages=1, codec="utf-8"):
        self.inputs, self.records, self.matches = inputs, records, matches
        self.shown, self.pages, self.codec = shown, pages, codec
        self.tokens = itertools.count()

    def __call__(self, asked):
        parts = urlsplit(asked.path)
        if parts.path == "/find":
            return self.page(self.results(dict(parse_qsl(parts.query, encoding=self.codec))))
        if parts.path == "/" or parts.path.startswith("/r/"):
            return self.page(f"<p>{prose(parts.path, 5) if parts.path != '/' else 'Welcome'}")
        return None

    def results(self, query):
        found = [n for n, record in enumerate(self.records) if self.matches(query, record)]
        found, at = found[: self.shown * self.pages], int(query.get("page", 1))
        rows = [
            f"<li><a href=/r/{n}>{self.records[n].get('text', f'Record {n}')}</a>"
            for n in found[(at - 1) * self.shown : at * self.shown]
        ]
        for number in range(1, -(-len(found) // self.shown) + 1):
            fields = urlencode(query | {"page": number}, encoding=self.codec)
            rows.append(f"<a href='/find?{fields}'>{number}</a>")
        return "".join(rows) or "<p>Sorry, that drew a blank."

    def page(self, body):
        token = f"<input type=hidden name=token value=t{next(self.tokens)}>"
        form = f"<form action=/find>{token}{self.inputs}</form>"
        markup = f"<meta charset={self.codec}><a href=/>Home</a>{form}{body}"
        return Answer(markup.encode(self.codec))


class Table(Catalogue):
    """Its results are rows without links, and it notes which it has shown."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.revealed = set()

    def results(self, query):
        found = [n for n, record in enumerate(self.records) if self.matches(query, record)]
        self.revealed.update(found)
        rows = "".join(f"<tr><td>{query['from']}<td>Train {n + 100}" for n in found)
        return f"<p>On {query.get('date')}, found in 0.0{next(self.tokens)} s<table>{rows}</table>"


def grid(**options):
    records = [{"town": TOWNS[n % 6], "kind": n // 6 % 5} for n in range(120)]
    inputs = menu("town", TOWNS) + menu("kind", range(5)) + menu("skin", ["red", "blue", "grey"])
    return Catalogue(inputs, records, **options)


def timetable():
    trips = [{"from": a, "to": b} for a, b in itertools.permutations(TOWNS[:4], 2)] * 3

    def matches(query, trip):
        is_dated = re.fullmatch(r"\d{4}-\d\d-\d\d", query.get("date", ""))
        return is_dated and all(query.get(name) == trip[name] for name in trip)

    return trips, matches


def catalogues():
    stops = menu("from", TOWNS[:4], "{0}") + menu("to", TOWNS[:4], "{0}")
    stops += "<input type=date name=date {0}>"
    worded = [
        {"text": " ".join(CHINESE[(n + step * (n // 12 + 1)) % 12] for step in range(2))}
        for n in range(60)
    ]
    boxed = [{"text": f"{TOWNS[n % 6]} {TOWNS[n // 6 % 6]}", "kind": n % 5} for n in range(100)]

    def has_word(query, record):
        word = query.get("q", "").lower()
        return word in record["text"].lower().split() and everything(query, record)

    return {
        "menus": grid(),
        "pages": Catalogue(
            menu("town", TOWNS), [{"town": TOWNS[n % 6]} for n in range(120)], pages=9
        ),
        "required": Catalogue(stops.format("required"), *timetable()),
        "unmarked": Catalogue(stops.format(""), *timetable()),
        "range": Catalogue(
            "<input type=number name=min_price><input type=number name=max_price>",
            [{"price": 50 + n * n} for n in range(80)],
            lambda q, r: int(q.get("min_price", 0)) <= r["price"] <= int(q.get("max_price", 1e9)),
        ),
        "ticks": Catalogue(
            ticks("radio", "town", TOWNS) + ticks("checkbox", "kind", range(3)),
            [{"town": TOWNS[n % 6], "kind": n // 6 % 3} for n in range(90)],
        ),
        "table": Table(stops.format("required"), *timetable()),
        "gbk": Catalogue("<input name=q>", worded, has_word, shown=12, codec="gbk"),
        "box and menu": Catalogue("<input name=q>" + menu("kind", range(5)), boxed, has_word, 8),
    }


def queries_of(site):
    return [path for path in site.paths if path.startswith("/find")]


def records_of(site):
    return {path for path in site.paths if path.startswith("/r/")}


def all_cash(client):
    total = sum(float(client.hget(key, "virtual_cash") or 0) for key in client.keys("*:state"))
    for key in client.keys("*:records:*"):
        for packed in client.hvals(key):
            total += list(msgpack.Unpacker(io.BytesIO(packed)))[3]
    return total


def test_forms_of_every_kind_give_up_their_records(bench):
    sites = {name: bench.site(catalogue) for name, catalogue in catalogues().items()}
    seeds = ",".join(site.url for site in sites.values())
    log = bench.crawl(seeds, forms="true", form_words="火山，ash", FRONTIER_PARTITIONS=3).log
    figures = {
        name: (len(records_of(site)), len(site.pages.records), len(queries_of(site)))
        for name, site in sites.items()
    }
    assert figures.pop("table")[2] <= 200 and len(sites["table"].pages.revealed) == 36
    for name, (found, records, queries) in figures.items():
        assert found >= 0.95 * records and queries <= 200, (name, figures)
        assert len(set(queries_of(sites[name]))) == queries
        line = f"{sites[name].url}find: {found} new pages from {queries} queries;"
        assert line in log
    assert figures["menus"][2] <= 50 and figures["pages"][2] == 24
    assert "templates kept: town, kind, town+kind\n" in log
    assert "templates kept: from+to+date\n" in log
    assert log.count("templates kept") == len(sites)


def test_workers_share_one_limit_and_a_killed_one_loses_nothing(bench):
    catalogue, is_held = grid(shown=2, pages=2), True

    def serve(asked):
        answer = catalogue(asked)
        if is_held and len(queries_of(site)) > 20 and asked.path.startswith("/find"):
            answer.wait = 60
        return answer

    site = bench.site(serve)
    options = {"forms": "true", "form_queries": 45, "strategy": "opic", "max_depth": 2}
    first = bench.start(site.url, LEASE_SECONDS=1, **options)
    wait_until(lambda: len(queries_of(site)) > 20)
    first.popen.kill()
    first.popen.wait()
    is_held = False
    for worker in [bench.start(site.url, **options) for _ in range(2)]:
        worker.succeeds()
    assert 45 < len(queries_of(site)) <= 45 + ROUND
    assert len(set(queries_of(site))) == 45
    assert len(records_of(site)) > 40
    assert all_cash(bench.redis.client) == pytest.approx(1)


def test_queries_that_are_barred_fail_or_redirect_do_not_stall_a_form(bench):
    catalogue = grid()

    def serve(asked):
        if asked.path == "/robots.txt":
            return text("User-agent: *\nDisallow: /*town=Ash")
        if asked.path.startswith("/shown"):
            asked.path, shown = asked.path.replace("/shown", "/find"), asked.path
            answer, asked.path = catalogue(asked), shown
            return answer
        if "town=Birch&kind=&" in asked.path:
            return Answer(hang_up=True)
        if "town=Cedar&kind=&" in asked.path:
            return moved("/")
        if "town=Elm&kind=&" in asked.path:
            return html(status=400)
        if "town=Fir" in asked.path:
            return moved(asked.path.replace("/find", "/shown"))
        return catalogue(asked)

    site = bench.site(serve)
    bench.crawl(site.url, forms="true", strategy="bfs", RETRY_TIMES=0)
    assert not [path for path in site.paths if "town=Ash" in path]
    assert records_of(site) >= {f"/r/{n}" for n in range(120) if n % 6}


def test_a_form_behind_a_login_on_a_cluster(bench, shared_cluster):
    catalogue, club = grid(), Club(lasts=100)

    def serve(asked):
        answer = club(asked)
        return catalogue(asked) if answer and "X-Id" in answer.headers else answer

    site = bench.site(serve)
    login = login_file(bench, site.url + "enter")
    run = bench.crawl(site.url, forms="true", login=login, REDIS_URL=shared_cluster.url)
    assert sum("/r/" in url for url in run.urls) == 120 and club.tries > 1
    assert "120 new pages from" in run.log


def test_a_resumed_job_takes_up_higher_limits(bench):
    site = bench.site(grid())
    bench.crawl(site.url, forms="true", form_queries=10, max_depth=0)
    assert site.paths == ["/"]
    log = bench.crawl(site.url, forms="true", max_depth=2).log
    assert len(queries_of(site)) == 10 and "(all of form_queries)" in log
    bench.crawl(site.url, forms="true", form_queries=500)
    assert len(records_of(site)) == 120
    assert len(queries_of(site)) == len(set(queries_of(site)))
