"""Takes a job's forms from one round of queries to the next. Any worker may do it for any form."""

import time

from msgspec import Struct, msgpack

from crawler.deepweb.forms.answers import Answer
from crawler.deepweb.forms.search import Search
from crawler.pages.page import Page
from crawler.state.forms import FormName, FormStore
from crawler.strategies import Merge, Parent
from crawler.web.urls import Url
from crawler.worker.context import JobContext

# How often a worker looks after rounds whose last query may have ended without an answer.
LOOK_SECONDS, FORMS_PER_LOOK = 2, 20


class Progress(Struct):
    """A form's search, with what the strategy made of its page."""

    search: Search
    score: float
    relevance: float
    inherited: float


class Rounds:
    def __init__(self, context: JobContext, store: FormStore) -> None:
        self._context, self._store = context, store
        self._watched: dict[FormName, None] = {}
        self._looked_at = time.monotonic()

    def watch(self, name: FormName) -> None:
        self._watched[name] = None

    async def advance(self, name: FormName) -> list[Url]:
        """If its round has ended, start the next. Returns the queries that this call added."""
        self.watch(name)
        while ended := await self._store.ended_round(name):
            progress = msgpack.decode(ended.search, type=Progress)
            search, room = progress.search, self._store.limit - ended.spent
            urls = {query.href: self._url(query.href) for query in search.under_way}
            search.learn(
                {
                    href: msgpack.decode(ended.answers[url.key], type=Answer)
                    for href, url in urls.items()
                    if url and url.key in ended.answers
                }
            )
            for text in ended.texts:
                search.read(text.split())
            hrefs = search.next_round(room)
            queries = [url for url in map(self._url, hrefs) if url and self._may_ask(name, url)]
            # Later rounds rank with the results, so that under max_pages both get their share.
            offers = self._offers(progress, ended.depth + bool(ended.number), queries)
            kept, is_done = ", ".join(search.kept), room > 0 and not hrefs
            asked = await self._store.add_queries(
                name, ended, msgpack.encode(progress), kept, offers, is_done
            )
            if asked != 0:
                return queries if asked else []
            if not hrefs:
                self._watched.pop(name, None)
                break
        return []

    async def advance_all(self) -> None:
        for name in await self._store.unfinished():
            await self.advance(name)

    async def advance_overdue(self) -> None:
        if time.monotonic() - self._looked_at >= LOOK_SECONDS:
            self._looked_at = time.monotonic()
            for name in list(self._watched)[:FORMS_PER_LOOK]:
                self._watched.pop(name, None)  # To the back of the line.
                await self.advance(name)

    def _url(self, href: str) -> Url | None:
        return self._context.scope.canonicalizer.parse(href)

    def _may_ask(self, name: FormName, url: Url) -> bool:
        is_local = self._store.name_of(name.id, url) == name
        return is_local and not self._context.scope.rules.rule_against(url)

    def _offers(self, progress: Progress, depth: int, queries: list[Url]) -> dict[Url, float]:
        strategy = self._context.strategy
        # What is summed, as cash is, must come from a page that is committed with these links.
        if strategy.merge is not Merge.MAX or not queries:
            return dict.fromkeys(queries, 0.0)
        page = Page(relevance=progress.relevance)
        parent = Parent(
            progress.search.form.action, depth, progress.score, page, progress.inherited
        )
        return dict(zip(queries, strategy.score_links(parent, queries), strict=True))
