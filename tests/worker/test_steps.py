"""The steps of a page, each by itself."""

import pytest
from msgspec.structs import replace
from scrapy import Request

from crawler.frontier.messages import Extra, FetchStatus, Result, Role
from crawler.frontier.not_done import Failed, Released, Retry
from crawler.pages.quality import Junk
from crawler.store.page_log import Change, read_page_logs
from crawler.store.writer import Store
from crawler.strategies import Options, load_strategy
from crawler.web.urls import parse_url
from crawler.worker.archive import Archive
from crawler.worker.conclusion import Conclusion
from crawler.worker.output import Yielded
from crawler.worker.products import Classification, Links, PageResult, PageVersion, Rendering
from crawler.worker.steps.classifier import Classifier
from crawler.worker.steps.items import item_of
from crawler.worker.steps.link_filter import LinkFilter
from crawler.worker.steps.parser import Parser, document_in
from crawler.worker.steps.revisits import Revisits
from tests.support.servers import html, prose
from tests.support.steps import SITE, context_of, fetched_of, lease_of, paths

SITEMAP = f"<urlset><url><loc>{SITE}/a</loc></url><url><loc>http://b.test/</loc></url></urlset>"


@pytest.fixture
async def context(connection):
    return await context_of(connection)


async def parse(context, fetched, version=None):
    document = document_in(fetched, Rendering())
    return await Parser(context, False).parse(fetched, document, version or PageVersion())


async def links_of(context, fetched, classification=None):
    parsed = await parse(context, fetched)
    return LinkFilter(context, None).apply(fetched, parsed, classification or Classification())


async def test_the_parser_tells_pages_sitemaps_redirects_and_assets_apart(context):
    page = await parse(context, fetched_of(lease_of(), html(title="Tea").body))
    assert page.is_wanted and page.page.title == "Tea"
    assert (await parse(context, fetched_of(lease_of(depth=0), SITEMAP))).sitemap
    assert (await parse(context, fetched_of(lease_of(), SITEMAP))).sitemap
    assert not (await parse(context, fetched_of(lease_of(role=Role.ASSET), SITEMAP))).sitemap
    moved = await parse(context, fetched_of(lease_of(), status=301, Location="/new"))
    assert moved.redirect.path == "/new" and not moved.page
    image = await parse(context, fetched_of(lease_of(role=Role.ASSET), Content_Type="image/png"))
    assert not (image.page or image.is_wanted)
    unchanged = await parse(
        context, fetched_of(lease_of(), status=304), PageVersion(Change.UNCHANGED)
    )
    assert not unchanged.page


@pytest.mark.parametrize(("status", "reason"), [(302, "no http"), (304, "HTTP 304")])
async def test_a_3xx_that_leads_nowhere_fails(context, status, reason):
    with pytest.raises(Failed, match=reason):
        await parse(context, fetched_of(lease_of(), status=status, Location="mailto:a@b.test"))


async def test_a_body_is_wanted_by_its_type_or_because_it_was_asked_for(context):
    limit, plain = Parser(context, False).body_limit, Request(SITE)
    assert limit(lease_of(), plain, "application/zip") == 0
    assert limit(lease_of(), plain, "text/html") is None
    assert limit(lease_of(depth=0), plain, "application/zip") is None
    assert limit(lease_of(), Request(SITE, print), "application/zip") is None


async def test_a_copy_is_junk_unless_its_original_is_never_indexed(context):
    classifier = Classifier(context.frontier, None)

    async def classify(path, head=""):
        fetched = fetched_of(lease_of(path), html(text=prose(1), head=head).body)
        parsed = await parse(context, fetched)
        classification = await classifier.classify(parsed)
        return classification, item_of(fetched, parsed, classification, ())

    assert (await classify("/hidden", "<meta name=robots content=noindex>"))[1] is None
    assert (await classify("/first"))[0].junk is None
    classification, item = await classify("/second")
    assert (classification.junk, item["duplicate_of"]) == (Junk.DUPLICATE, f"{SITE}/first")


async def test_each_link_is_followed_or_dropped_by_a_named_rule(connection):
    context = await context_of(connection, deny="private")
    body = html("/a", "/private", "http://b.test/", "mailto:x").body + "<a rel=nofollow href=/n>"
    links = await links_of(context, fetched_of(lease_of(), body))
    assert paths(links.followed) == ["/a"] and sum(links.unusable.values()) == 1
    dropped = {rule: paths(urls) for rule, urls in links.dropped.items()}
    assert dropped == {"deny": ["/private"], "scope": ["http://b.test/"], "nofollow": ["/n"]}


@pytest.mark.parametrize(("hops", "followed"), [(1, ["/a"]), (2, [])])
async def test_off_topic_pages_lead_on_for_a_few_hops(context, hops, followed):
    fetched = fetched_of(lease_of(off_topic_hops=hops), html("/a").body)
    links = await links_of(context, fetched, Classification(is_below_threshold=True))
    assert (paths(links.followed), links.off_topic_hops) == (followed, hops + 1)


async def test_a_redirect_may_come_back_for_a_cookie_but_not_for_ever(context):
    lease = lease_of()
    links = await links_of(
        context, fetched_of(lease, status=302, Location="/page", Set_Cookie="a=1")
    )
    assert links.followed[0].href == lease.href and links.followed[0].key != lease.key
    assert links.is_redirect and links.shared_extra.redirect_chain == lease.key
    with pytest.raises(Failed, match="too many redirects"):
        await links_of(context, fetched_of(lease, status=302, Location="/page"))


async def test_yielded_requests_are_added_to_the_links(context):
    links = await links_of(context, fetched_of(lease_of(), html("/a", "/b").body))
    own = parse_url(f"{SITE}/b")._replace(key=b"its own..")
    yielded = [Yielded(Request(own.href), own, Extra(payload=b"request"))]
    for href in (f"{SITE}/a", f"{SITE}/c", "http://b.test/"):
        yielded.append(Yielded(Request(href), parse_url(href), None))
    links = LinkFilter(context, None).with_yielded(links, yielded)
    assert paths(links.followed) == ["/a", "/b", "/c"] and links.followed[1] == own
    assert links.extras == {1: Extra(payload=b"request")}
    assert paths(links.dropped["scope"]) == ["http://b.test/"]


async def test_a_revisit_makes_an_item_only_if_there_is_news(connection):
    revisits, state = Revisits(await context_of(connection, recrawl="uniform")), None

    async def visit(words, item, links=None, **answer):
        nonlocal state
        fetched = fetched_of(lease_of(page_state=state, age=9), html(text=words).body, **answer)
        version = await revisits.compare(fetched, document_in(fetched, Rendering()), Rendering())
        version, item = await revisits.conclude(fetched, version, links or Links(), item)
        state = version.next_visit.page_state
        return version.change, item and item["change"]

    assert await visit("tea", {"url": ""}) == ("new", "new")
    assert await visit("tea", None) == ("unchanged", None)
    assert await visit("coffee", {"url": ""}) == ("changed", "changed")
    moved = {"links": Links(is_redirect=True), "status": 302, "Location": "/down"}
    with pytest.raises(Failed, match="temporary redirect") as doubt:
        await visit("", None, **moved)
    state = doubt.value.page_state
    assert await visit("", None, **moved) == ("changed", "gone")


@pytest.mark.parametrize(
    ("failure", "result", "links", "lines"),
    [
        (None, Result.DONE, 1, 1),
        (Failed("callback raised KeyError"), Result.FAILED, 1, 1),
        (Retry(), Result.RETRY, 0, 1),
        (Released(FetchStatus(503)), Result.RELEASED, 0, 0),
    ],
)
async def test_the_conclusion_writes_up_a_try_and_scores_its_links(
    context, tmp_path, failure, result, links, lines
):
    store, fetched = Store(tmp_path, "worker", 10**6), fetched_of(lease_of(), "<p>tea")
    found = Links([parse_url(f"{SITE}/a")], unusable={"not http": 2})
    found = replace(found, dropped={"scope": [parse_url("http://b.test/")]})
    conclusion = Conclusion(context.strategy, False, Archive(store))
    outcome = conclusion.outcome_of(PageResult(fetched, failure, found))
    assert (outcome.result, len(outcome.links), len(outcome.link_scores)) == (result, links, links)
    assert outcome.drops == ({"not http": 2, "scope": 1} if links else {})
    assert outcome.fetch_status.status == (200 if lines else 503)
    logged = [(line.result, bool(line.warc)) for line in read_page_logs(tmp_path)]
    assert logged == [(result, True)] * lines


@pytest.mark.parametrize(
    ("strategy", "keeps_graph", "extra", "is_sent"),
    [
        ("content", False, None, False),
        ("content", False, Extra(again=True), True),
        ("content", True, None, True),
        ("opic", False, None, True),
    ],
)
def test_a_link_to_a_done_page_is_sent_only_if_it_can_matter(strategy, keeps_graph, extra, is_sent):
    conclusion = Conclusion(load_strategy(strategy, Options()), keeps_graph, Archive(None))
    done, new = lease_of("/done"), parse_url(f"{SITE}/new")
    conclusion.outcome_of(PageResult(fetched_of(done, "<p>tea"), None))
    links = Links([done.url, new], shared_extra=extra)
    outcome = conclusion.outcome_of(PageResult(fetched_of(lease_of(), "<p>"), None, links))
    assert list(outcome.links) == ([done.url, new] if is_sent else [new])
    assert list(outcome.link_scores) == [0.5] * len(outcome.links)
