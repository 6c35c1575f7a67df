"""`forms=true`: finds search forms in pages, and reads the answers to their queries."""

import heapq
import itertools
import re
from datetime import date
from typing import TypeVar

from msgspec import msgpack
from msgspec.structs import replace
from selectolax.lexbor import LexborHTMLParser

from crawler.deepweb.forms import answers
from crawler.deepweb.forms.answers import Answer
from crawler.deepweb.forms.finding import find_forms
from crawler.deepweb.forms.form import Form, Kind
from crawler.deepweb.forms.paging import sort_links
from crawler.deepweb.forms.rounds import Progress, Rounds
from crawler.deepweb.forms.search import Search
from crawler.deepweb.forms.words import seed_words, words_of
from crawler.deepweb.markup import base_of
from crawler.frontier.messages import Lease
from crawler.pages.directives import directives_in
from crawler.pages.document import Document
from crawler.pages.page import Page
from crawler.pages.quality import Junk
from crawler.state.forms import FormName, FormStore
from crawler.text import printable
from crawler.web.robots import product_token
from crawler.web.urls import LinkResolver, Url
from crawler.worker.context import JobContext
from crawler.worker.plugin import Plugin
from crawler.worker.products import Classification, Links, Parsed

T = TypeVar("T")

PAGE_WORDS, RESULT_WORDS = 60, 500
REMEMBERED_FORMS, SHOWN_FORMS = 1000, 50
_HAS_FORM = re.compile(r"<form\b", re.IGNORECASE).search


class Forms(Plugin):
    wants_anchors = True

    def __init__(self, context: JobContext) -> None:
        self._context = context
        self._store = FormStore(context.frontier)
        self._rounds = Rounds(context, self._store)
        self._given = seed_words(context.frontier.job.identity.form_words)
        self._depths: dict[FormName, int] = {}
        self._has_box: dict[FormName, bool] = {}

    async def prepare(self) -> None:
        await self._rounds.advance_all()

    async def on_page(
        self, lease: Lease, parsed: Parsed, page: Page, classification: Classification, links: Links
    ) -> Links:
        document, names, answered = parsed.document, [], None
        if name := await self._store.form_of(_query_of(lease)):
            names.append(name)
            if description := await self._store.description_of(name):
                answered = msgpack.decode(description, type=Form)
                links, answer = self._read_answer(
                    answered, lease, document, page, classification, links
                )
                found = links.followed[: answers.MAX_ITEMS]
                packed = msgpack.encode(answer)
                await self._store.answer(name, _query_of(lease), packed, found, moved=False)
        elif name := await self._store.finder_of(_query_of(lease)):
            await self._take_words(name, lease, page, classification)
        is_astray = classification.is_below_threshold and lease.depth
        if document.is_html and _HAS_FORM(document.source) and not is_astray:
            added, links = await self._take_forms(lease, document, page, answered, links)
            names += added
        for name in names:
            # They are in the frontier already. As links they get their share of the page's score.
            queries = await self._rounds.advance(name)
            if not links.off_topic_hops:
                links = links.plus([(url, None) for url in queries])
        await self._rounds.advance_overdue()
        return links

    async def on_no_page(self, lease: Lease, links: Links) -> None:
        if name := await self._store.form_of(query := _query_of(lease)):
            target = links.followed[:1] if links.is_redirect else []
            answer = msgpack.encode(Answer(list(map(answers.link_digest, target))))
            await self._store.answer(name, query, answer, target, moved=bool(target))
            await self._rounds.advance(name)

    async def on_idle(self) -> bool:
        frontier = self._context.frontier
        before = frontier.total("changes")
        await self._rounds.advance_all()
        await frontier.refresh_status()  # Another worker may have been the one to add queries.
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

    def _read_answer(
        self,
        form: Form,
        lease: Lease,
        document: Document,
        page: Page,
        classification: Classification,
        links: Links,
    ) -> tuple[Links, Answer]:
        """Of the page's links, only the results are left."""
        tree = document.parse() if document.is_html else None
        # A redirect may have led to a record, whose next is no page of results.
        nexts = self._marked_next(tree, document) if tree and not lease.redirect_chain else set()
        marked = {
            self._context.scope.canonicalizer.without(url, links.session_ids).key for url in nexts
        }
        found = sort_links(form, document.url, links.followed, page.anchors, marked)
        links = links.without("form query", [u for u in found.queries if u != found.next_page])
        lines = answers.lines_of(tree) if tree else [page.text.lower()]
        answer = answers.read_answer(form, document.url.href, lines, found.results)
        if classification.junk == Junk.SOFT_404:
            answer = Answer()
        answer.next_page = found.next_page.href if found.next_page else None
        # Many empty results are no trap, and the form has its own limit.
        return replace(links, followed=found.results, may_be_trap=False), answer

    async def _take_words(
        self, name: FormName, lease: Lease, page: Page, classification: Classification
    ) -> None:
        if name not in self._has_box:
            description = await self._store.description_of(name)
            inputs = msgpack.decode(description, type=Form).inputs if description else []
            _remember(self._has_box, name, any(each.kind is Kind.TEXT for each in inputs))
        if (
            self._has_box[name]
            and not classification.junk
            and not classification.is_below_threshold
        ):
            words = itertools.islice(words_of(f"{page.title} {page.text}"), RESULT_WORDS)
            await self._store.add_text(name, lease.key, " ".join(words))
            self._rounds.watch(name)

    async def _take_forms(
        self, lease: Lease, document: Document, page: Page, answered: Form | None, links: Links
    ) -> tuple[list[FormName], Links]:
        tree, scope = document.parse(), self._context.scope
        obeys_nofollow = self._context.frontier.job.identity.nofollow == "obey"
        if obeys_nofollow and self._says_nofollow(tree, document):
            return [], links
        names, lines = [], None
        for form in find_forms(tree, document.url.href, document.encoding, date.today()):
            action = scope.canonicalizer.parse(form.href_of({}))
            if not action or (answered and answered.action == form.action):
                continue
            if not scope.rules.covers(action):
                links = links.without("scope", [action])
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
                links = links.without("too many forms", [action])
            _remember(self._depths, name, lease.depth)
        return names, links

    def _marked_next(self, tree: LexborHTMLParser, document: Document) -> set[Url]:
        base = base_of(tree, document.url.href)
        resolve = LinkResolver(base, self._context.scope.canonicalizer, document.codec).resolve
        urls = (resolve(node.attrs.sget("href")) for node in tree.css("[rel~=next][href]")[:4])
        return {url for url in urls if isinstance(url, Url)}

    def _says_nofollow(self, tree: LexborHTMLParser, document: Document) -> bool:
        agent = product_token(self._context.config.robots_agent)
        metas = [node.attrs for node in tree.tags("meta")]
        tags = [m.sget("content") for m in metas if m.sget("name").lower() in ("robots", agent)]
        return bool(directives_in([*document.robots_tags, *tags], agent) & {"nofollow", "none"})


def _remember(known: dict[FormName, T], name: FormName, value: T) -> None:
    if len(known) >= REMEMBERED_FORMS:
        known.clear()
    known[name] = value


def _query_of(lease: Lease) -> bytes:
    """The key of the URL that was first asked for, before any redirects."""
    return (
        lease.redirect_chain[: len(lease.key)]
        if lease.redirect_chain and not lease.role
        else lease.key
    )
