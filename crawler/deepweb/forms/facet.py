"""`forms=true`: finds search forms in pages, and reads the answers to their queries."""

import heapq
import itertools
import re
from datetime import date
from typing import TypeVar

from frostwork.encoding import codec_name, decode
from msgspec import msgpack
from msgspec.structs import replace
from selectolax.lexbor import LexborHTMLParser

from crawler.deepweb.facet import Facet
from crawler.deepweb.forms import answers
from crawler.deepweb.forms.answers import Answer
from crawler.deepweb.forms.finding import find_forms
from crawler.deepweb.forms.form import Form, Kind
from crawler.deepweb.forms.paging import sort_links
from crawler.deepweb.forms.rounds import Progress, Rounds
from crawler.deepweb.forms.search import Search
from crawler.deepweb.forms.words import seed_words, words_of
from crawler.deepweb.markup import base_of
from crawler.pages.directives import directives_in
from crawler.pages.page import Page
from crawler.pages.quality import Junk
from crawler.pages.reader import Document
from crawler.scheduling.link_spider import JobContext
from crawler.scheduling.visit import Visit
from crawler.state.forms import FormName, FormStore
from crawler.text import printable
from crawler.web.robots import product_token
from crawler.web.urls import LinkResolver, Url

T = TypeVar("T")

PAGE_WORDS, RESULT_WORDS = 60, 500
REMEMBERED_FORMS, SHOWN_FORMS = 1000, 50
_HAS_FORM = re.compile(r"<form\b", re.IGNORECASE).search


class Forms(Facet):
    wants_anchors = True

    def __init__(self, context: JobContext) -> None:
        super().__init__(context)
        self._store = FormStore(context.frontier)
        self._rounds = Rounds(context, self._store)
        self._given = seed_words(context.frontier.job.identity.form_words)
        self._depths: dict[FormName, int] = {}
        self._has_box: dict[FormName, bool] = {}

    async def prepare(self) -> None:
        await self._rounds.advance_all()

    async def on_page(self, visit: Visit, document: Document, page: Page) -> None:
        source = decode(document.body, document.encoding) if document.is_html else ""
        names, answered = [], None
        if name := await self._store.form_of(_query_of(visit)):
            answered = await self._take_answer(name, visit, document, page, source)
            names.append(name)
        elif name := await self._store.finder_of(_query_of(visit)):
            await self._take_words(name, visit, page)
        if _HAS_FORM(source) and not (visit.is_off_topic and visit.lease.depth):
            names += await self._take_forms(visit, document, page, source, answered)
        for name in names:
            # They are in the frontier already. As links they get their share of the page's score.
            queries = await self._rounds.advance(name)
            if not visit.outcome.off_topic_hops:
                links = {url.key: url for url in (*visit.outcome.links, *queries)}
                visit.outcome.links = list(links.values())
        await self._rounds.advance_overdue()

    async def on_no_page(self, visit: Visit) -> None:
        if name := await self._store.form_of(query := _query_of(visit)):
            target = visit.outcome.links[:1] if visit.outcome.is_redirect else []
            answer = msgpack.encode(Answer(list(map(answers.link_digest, target))))
            await self._store.answer(name, query, answer, target, moved=bool(target))
            await self._rounds.advance(name)

    async def on_idle(self) -> bool:
        frontier = self.context.frontier
        before = frontier.total("changes")
        await self._rounds.advance_all()
        await frontier.look()  # Another worker may have been the one to add queries.
        return frontier.total("changes") != before

    async def findings(self) -> dict[str, str]:
        standings = [each async for each in self._store.standings()]
        lines = {}
        for place, each in enumerate(heapq.nlargest(SHOWN_FORMS, standings, lambda s: s.found), 1):
            action = msgpack.decode(each.description, type=Form).action
            capped = " (all of form_queries)" if each.spent >= self._store.limit else ""
            lines[f"Form {place}"] = printable(
                f"{action}: {each.found:,} new pages from {each.spent:,} queries{capped}; "
                f"templates kept: {each.kept or 'none'}"
            ).replace("\n", " ")
        if len(standings) > SHOWN_FORMS:
            lines["Forms"] = f"and {len(standings) - SHOWN_FORMS:,} more, which found fewer pages"
        return lines or {"Forms": "no search form was found"}

    async def _take_answer(
        self, name: FormName, visit: Visit, document: Document, page: Page, source: str
    ) -> Form | None:
        if not (description := await self._store.description_of(name)):
            return None
        form, outcome = msgpack.decode(description, type=Form), visit.outcome
        tree = LexborHTMLParser(source)
        # A redirect may have led to a record, whose next is no page of results.
        marked = set() if visit.lease.redirect_chain else self._marked_next(tree, document)
        links = sort_links(form, document.url, outcome.links, page.anchors, marked)
        visit.drop("form query", [url for url in links.queries if url != links.next_page])
        # Many empty results are no trap, and the form has its own limit.
        outcome.links, outcome.trap_signature = links.results, None
        lines = answers.lines_of(tree) if source else [page.text.lower()]
        answer = answers.read_answer(form, document.url.href, lines, links.results)
        if outcome.junk == Junk.SOFT_404:
            answer = Answer()
        answer.next_page = links.next_page.href if links.next_page else None
        found = links.results[: answers.MAX_ITEMS]
        await self._store.answer(name, _query_of(visit), msgpack.encode(answer), found, moved=False)
        return form

    async def _take_words(self, name: FormName, visit: Visit, page: Page) -> None:
        if name not in self._has_box:
            description = await self._store.description_of(name)
            inputs = msgpack.decode(description, type=Form).inputs if description else []
            _remember(self._has_box, name, any(each.kind is Kind.TEXT for each in inputs))
        if self._has_box[name] and not visit.outcome.junk and not visit.is_off_topic:
            words = itertools.islice(words_of(f"{page.title} {page.text}"), RESULT_WORDS)
            await self._store.add_text(name, visit.lease.key, " ".join(words))
            self._rounds.watch(name)

    async def _take_forms(
        self, visit: Visit, document: Document, page: Page, source: str, answered: Form | None
    ) -> list[FormName]:
        tree, lease, bounds = LexborHTMLParser(source), visit.lease, self.context.bounds
        if self._says_nofollow(tree, document):
            return []
        names, lines = [], None
        for form in find_forms(tree, document.url.href, document.encoding, date.today()):
            action = bounds.canonicalizer.parse(form.href_of({}))
            if not action or (answered and answered.action == form.action):
                continue
            if not bounds.scope.covers(action):
                visit.drop("scope", [action])
                continue
            name = self._store.name_of(form.id, action)
            if self._depths.get(name, lease.depth + 1) <= lease.depth:
                continue
            lines = lines or answers.lines_of(tree)
            words = words_of(f"{page.title} {' '.join(lines)} {page.text}").most_common(PAGE_WORDS)
            seeds = list(dict.fromkeys([*self._given, *(word for word, _ in words)]))
            search = Search(form, seeds, len(self._given))
            progress = msgpack.encode(
                Progress(search, lease.score, page.relevance, lease.inherited)
            )
            described = replace(form, surroundings=answers.surroundings_of(lines, page.links))
            description = msgpack.encode(described)
            if await self._store.add(name, action.host, lease.depth, description, progress):
                names.append(name)
            else:
                visit.drop("too many forms", [action])
            _remember(self._depths, name, lease.depth)
        return names

    def _marked_next(self, tree: LexborHTMLParser, document: Document) -> set[bytes]:
        codec = codec_name(document.encoding) or "utf-8"
        base = base_of(tree, document.url.href)
        resolve = LinkResolver(base, self.context.bounds.canonicalizer, codec).resolve
        urls = (resolve(node.attrs.sget("href")) for node in tree.css("[rel~=next][href]")[:4])
        return {url.key for url in urls if isinstance(url, Url)}

    def _says_nofollow(self, tree: LexborHTMLParser, document: Document) -> bool:
        agent = product_token(self.context.config.robots_agent)
        metas = [node.attrs for node in tree.tags("meta")]
        tags = [m.sget("content") for m in metas if m.sget("name").lower() in ("robots", agent)]
        return bool(directives_in([*document.robots_tags, *tags], agent) & {"nofollow", "none"})


def _remember(known: dict[FormName, T], name: FormName, value: T) -> None:
    if len(known) >= REMEMBERED_FORMS:
        known.clear()
    known[name] = value


def _query_of(visit: Visit) -> bytes:
    """The key of the URL that was first asked for, before any redirects."""
    lease = visit.lease
    return (
        lease.redirect_chain[: len(lease.key)]
        if lease.redirect_chain and not lease.role
        else lease.key
    )
