"""Patterns, and the strategy's verdicts on forums that are crawled in memory."""

from types import SimpleNamespace

import pytest

from crawler.pages.document import Document
from crawler.pages.page import Page
from crawler.pages.reader import PageReader
from crawler.strategies import Options, Parent, load_strategy
from crawler.strategies.forum.patterns import Patterns, readable
from crawler.strategies.forum.survey import Sighting, Survey
from crawler.strategies.forum.verdicts import THREADS, judge
from crawler.strategies.steps import next_refresh, rescore, score_page
from crawler.web.urls import USUAL_CANONICALIZER, parse_url
from crawler.worker.steps.session_ids import ignore_session_ids
from tests.support.forums import STYLES, Forum, figures
from tests.support.servers import html, prose


def crawl(site, at_once=8):
    """The paths fetched, by batches that learn nothing from each other."""
    strategy, seed = load_strategy("forum", Options()), parse_url("http://forum.test/")
    known, waiting, rows, paths, due = {seed.key: (seed, 0)}, {seed.key: 1.0}, {}, [], 0
    while best := sorted((k for k in waiting if waiting[k] >= 0), key=lambda k: -waiting[k]):
        for key, score in [(key, waiting.pop(key)) for key in best[:at_once]]:
            url, depth = known[key]
            paths.append(url.path)
            if not (answer := site(SimpleNamespace(path=url.path))) or answer.status >= 400:
                continue
            if target := answer.headers.get("Location"):
                page = Page(links=[parse_url(target, url.href)])
            else:
                document = Document(url, "text/html", answer.body.encode())
                page = PageReader(anchors=True).read(document)
                lease = SimpleNamespace(url=url, href=url.href, redirect_chain=b"")
                ignore_session_ids(page, lease, False, USUAL_CANONICALIZER)
            parent = Parent(url.href, depth, score, page)
            offers, _, rows[key] = score_page(strategy, parent, page.links, bool(target), len(rows))
            for link, offer in zip(page.links, offers, strict=True):
                if link.key not in known:
                    known[link.key], waiting[link.key] = (link, depth + (not target)), offer
                elif link.key in waiting:
                    waiting[link.key] = max(offer, waiting[link.key])
        if len(rows) >= due:
            waiting |= {k: s for k, s in zip(*rescore(strategy, rows), strict=True) if k in waiting}
            due = next_refresh(strategy, len(rows))
    return paths


@pytest.mark.parametrize("style", STYLES)
def test_the_budget_goes_to_threads(style):
    forum = Forum(style, 100, seed=2)
    found = figures(list(map(forum.truth, crawl(forum))), forum.thread_pages)
    assert found["coverage"] == 1 and found["useful"] > 0.8


def surveyed(forum, paths):
    survey, nodes = Survey(), {path: node for node, path in enumerate(forum.urls)}
    for path in paths:
        url, body = parse_url(path, "http://forum.test/"), forum(SimpleNamespace(path=path)).body
        page = PageReader(anchors=True).read(Document(url, "text/html", body.encode()))
        seen, targets = Sighting.of(url.href, page, page.links), [nodes[u.path] for u in page.links]
        survey.add(nodes[path], url.href, int(path != "/"), seen, targets)
    survey.sort()
    return survey


def test_a_view_of_the_whole_thread_is_no_further_page_of_it():
    # Most later pages are not in the sample, so much of a print view's text is new.
    forum = Forum("next", 60)
    long = [t for t, (_, _, posts) in forum.threads.items() if len(posts) > 10]
    paths = [
        path
        for path, (kind, item, _, _) in forum.urls.items()
        if kind in ("home", "board", "board_page", "thread")
        or (kind == "print" and item in long[:5])
        or (kind == "thread_page" and item in long[5:])
    ]
    survey = surveyed(forum, paths)
    kinds = judge(survey)
    taken = [page.path for page in survey.pages if kinds[page.pattern] in THREADS]
    assert {forum.truth(path)[0] for path in taken} == {"thread"}


def test_a_late_pattern_gets_a_trial_and_keeps_its_place_if_it_has_text_of_its_own():
    forum, articles = Forum("rewritten", 60), [f"/help/{n}" for n in range(30)]

    def site(asked):
        if asked.path in articles:
            return html(title=prose(asked.path, 2), text=prose(asked.path, 80))
        answer = forum(asked)
        if asked.path == "/thread-59-1-1.html":
            answer.body += html(*articles).body
        return answer

    paths = crawl(site)
    assert set(articles) <= set(paths) and len(paths) < len(forum.urls) / 4


def test_slugs_and_names_are_told_from_keywords():
    words = prose("slugs", 60).split()
    shapes = {
        "/topic/{n}-{a}-{b}/": "/topic/N-*/",
        "/topic/{n}-{a}-{b}/print": "/topic/N-*/print",
        "/{a}-{b}-t{n}.html": "/*-tN.html",
        "/{a}-{b}-t{n}-print.html": "/*-tN-print.html",
        "/reply-{n}.html": "/reply-N.html",
        "/print-{n}.html": "/print-N.html",
        "/user/{a}": "/user/*",
        "/index.php?t={n}&do=show": "/index.php?do=show&t=N",
        "/index.php?do=quote;t={n}": "/index.php?do=quote&t=N",
    }
    paths = {
        shape.format(n=n, a=words[n], b=words[n + 1]): pattern
        for shape, pattern in shapes.items()
        for n in range(30)
    }
    patterns = Patterns()
    assert {path: readable(found) for path, found in patterns.learn(paths).items()} == paths
    assert readable(patterns.of("/topic/99-never-seen-before/")) == "/topic/N-*/"
