"""What a site's template and a page's opt-outs mean for changes and copies."""

import pytest
from msgspec.structs import replace

from crawler.frontier.not_done import Retry
from crawler.recrawl.page_state import PageState
from crawler.worker.products import Links, PageVersion, Rendering
from crawler.worker.steps.classifier import Classifier
from crawler.worker.steps.parser import Parser, document_in
from crawler.worker.steps.revisits import Revisits
from tests.recrawl.test_recrawls import ALL_DUE
from tests.support.servers import Answer, prose
from tests.support.steps import context_of, fetched_of, lease_of

PAGES = range(20)
OLD, NEW = (f"<div>{prose(name, 40)}.</div>" for name in ("old", "new"))


def page(name, own="", after=OLD, head=""):
    content = f"<h1>Page {name}</h1><p>{prose(name, 60)}.</p>{own}"
    return f"<title>{name}</title>{head}<div>{content}</div>{after}"


class Site:
    def __init__(self, context):
        self._revisits, self.states = Revisits(context), {}

    async def visit(self, name, body, **answer):
        """The change in the page log, and in the item if there is one."""
        lease = lease_of(f"/{name}", page_state=self.states.get(name), age=9)
        fetched = fetched_of(lease, body, **answer)
        document = document_in(fetched, Rendering())
        version = await self._revisits.compare(fetched, document, Rendering())
        item = None if version.is_unchanged else {"url": ""}
        version, item = await self._revisits.conclude(fetched, version, Links(), item)
        self.states[name] = version.next_visit.page_state
        return version.change, item and item["change"]

    async def changed(self, body_of):
        return [n for n in PAGES if (await self.visit(n, body_of(n)))[1] == "changed"]


@pytest.fixture
async def site(connection):
    return Site(await context_of(connection, recrawl="uniform"))


@pytest.mark.parametrize(
    "frame",
    [
        lambda edition: f"<div>{prose(edition, 40)}.</div>",
        lambda edition: f"<div>© 20{edition}0 Acme</div>",
        lambda edition: f"<div><a href=/post{edition}>{prose(edition, 8)}</a></div>{OLD}",
    ],
    ids=["footer", "short footer", "teaser"],
)
async def test_a_new_template_changes_no_page_and_hides_no_edit(site, frame):
    await site.changed(lambda n: page(n, after=frame(1)))
    for edition, edited in ((2, []), (2, []), (3, [4]), (4, [4])):
        own = dict.fromkeys(edited, f"<div>{prose(edition + 9, 40)}.</div>")
        bodies = {n: page(n, own.get(n, ""), frame(edition)) for n in PAGES}
        assert await site.changed(bodies.get) == edited


async def test_a_box_in_place_of_the_sites_is_a_change_once_no_other_page_has_it(site):
    await site.changed(page)
    bodies = {n: page(n, after=NEW if n < 3 else OLD) for n in PAGES}
    assert [await site.changed(bodies.get) for _ in range(3)] == [[], [0, 1, 2], []]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (page, lambda n: page(n, NEW)),
        (lambda n: page(n, "<div>In stock</div>"), lambda n: page(n, "<div>Sold out</div>")),
        (lambda n: f"<h1>{n}</h1>{OLD}", lambda n: f"<h1>{n}</h1>{NEW}"),
        (lambda n: page(0, OLD + f"<p>{n}"), lambda n: page(0, NEW + f"<p>{n}")),
    ],
    ids=["added", "a short line", "all that it says", "copies"],
)
async def test_what_many_pages_say_may_yet_be_their_own(site, before, after):
    await site.changed(before)
    assert await site.changed(lambda n: (after if n < 5 else before)(n)) == [*range(5)]


async def test_an_opt_out_is_a_change(site):
    reserving = page(0, head="<meta name=TDM-Reservation content=1>")
    await site.visit(0, page(0))
    assert await site.visit(0, reserving) == ("changed", "changed")
    assert await site.visit(0, reserving) == ("unchanged", None)
    assert await site.visit(0, reserving, Content_Signal="ai-train=no") == ("changed", "changed")
    assert await site.visit(0, page(0), ETag="1") == ("changed", "changed")
    with pytest.raises(Retry) as retry:
        await site.visit(0, "", status=304, TDM_Reservation="1")
    assert not PageState.unpack(retry.value.page_state).conditions()


async def test_the_same_bytes_are_not_read_again_unless_a_header_bears_on_them(site, monkeypatch):
    await site.visit(0, page(0))
    with monkeypatch.context() as patch:
        patch.delattr("crawler.worker.steps.page_states.substance_of")
        assert await site.visit(0, page(0), ETag="2") == ("unchanged", None)
    assert PageState.unpack(site.states[0]).etag == b"2"
    assert await site.visit(0, page(0), X_Robots_Tag="nofollow") == ("changed", "changed")


async def test_a_version_whose_opt_outs_were_not_noted_is_stored_again_but_is_no_news(site):
    await site.visit(0, page(0))
    site.states[0] = replace(PageState.unpack(site.states[0]), opt_outs=None).pack()
    assert await site.visit(0, page(0), TDM_Reservation="1") == ("new", None)
    assert await site.visit(0, page(0), TDM_Reservation="1") == ("unchanged", None)


async def test_short_notices_above_a_long_plain_footer_are_no_copies(connection):
    context = await context_of(connection)
    parser, classifier = Parser(context, False), Classifier(context.frontier, None)

    async def original_of(path, notice, heading="Notice"):
        body = f"<title>Town</title><h1>{heading}</h1><p>{notice}</p><div>{prose(1, 900)}</div>"
        fetched = fetched_of(lease_of(path), body)
        parsed = await parser.parse(fetched, document_in(fetched, Rendering()), PageVersion())
        return (await classifier.classify(parsed)).duplicate_of

    await original_of("/", "Welcome", "Home")
    assert not any([await original_of(f"/{n}", f"Road {n} is closed.") for n in range(9)])
    assert (await original_of("/again", "Road 4 is closed.")).endswith("/4")


def test_the_links_in_a_new_template_are_followed_and_a_new_opt_out_is_exported(bench):
    latest, headers = "/0", {}

    def serve(asked):
        if asked.path == "/tagged":
            status = 304 if asked.headers["If-None-Match"] else 200
            return Answer(page("tagged") * (status == 200), status, {"ETag": '"1"', **headers})
        menu = "".join(f"<li><a href=/{n}>Part {n}</a>" for n in (*range(5), "tagged"))
        teaser = f"<div><a href={latest}>The latest</a></div>"
        return Answer(page(asked.path, f"<ul>{menu}</ul>", teaser))

    site = bench.site(serve)
    bench.crawl(site.url)
    latest, headers = "/post", {"TDM-Reservation": "1"}
    worker = bench.crawl(recrawl="uniform", **ALL_DUE)
    changes = {item["url"]: item["change"] for item in worker.items}
    assert changes == {site.url + "post": "new", site.url + "tagged": "changed"}
    said = bench.command("export", "pages", "--skip-opt-outs", "--to", "p.jsonl").succeeds().log
    assert "Wrote 7 pages" in said and "1 that opt out" in said
