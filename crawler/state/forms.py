"""What a job knows of its search forms. A form lives in the partition of its host.

What is searched for and what was found are bytes here: crawler/deepweb/forms gives them meaning.
"""

from collections.abc import AsyncIterator, Sequence
from typing import Any, NamedTuple, TypeVar

from crawler.frontier.frontier import Frontier
from crawler.frontier.views import LookUpScript
from crawler.redis_io.scripts import Script, as_bytes
from crawler.web.urls import Url

T = TypeVar("T")

DEFAULT_QUERIES = 1000
MAX_FORMS_PER_HOST = 50


class FormName(NamedTuple):
    partition: int
    id: str


class Round(NamedTuple):
    """One that has ended."""

    number: int
    spent: int
    depth: int
    """Of the shallowest page that has the form."""
    search: bytes
    answers: dict[bytes, bytes]
    """By the query's key."""
    texts: list[str]
    """Of pages that the form has found, and that were fetched during the round."""


class Standing(NamedTuple):
    description: bytes
    kept: str
    spent: int
    found: int


class FormAddScript(Script[bool], frozen=True):
    file = "state/lua/form_add.lua"

    form: str
    host: str
    depth: int
    description: bytes
    search: bytes
    most_per_host: int


class FormTextScript(Script[None], frozen=True):
    file = "state/lua/form_text.lua"

    form: str
    page: bytes
    words: str


class FormAnswerScript(Script[None], frozen=True):
    file = "state/lua/form_answer.lua"

    form: str
    query: bytes
    answer: bytes
    found: Sequence[bytes]
    moved_to: bytes | None


class FormRoundScript(Script[Round | None], frozen=True):
    file = "state/lua/form_round.lua"

    form: str
    limit: int

    def decode(self, reply: Any) -> Round | None:
        if reply is None:
            return None
        flat = [*map(as_bytes, reply["answers"])]
        answers = dict(zip(flat[::2], flat[1::2], strict=True))
        return Round(**reply)._replace(search=as_bytes(reply["search"]), answers=answers)


class FormQueriesScript(Script[int | None], frozen=True):
    file = "state/lua/form_queries.lua"

    form: str
    round: int
    """The one that has ended."""
    spent: int
    search: bytes
    kept: str
    urls: Sequence[Url]
    link_scores: Sequence[float]
    is_done: bool


class FormStore:
    """Keeps each form's search, so that any worker can plan its next round, and only one does."""

    def __init__(self, frontier: Frontier) -> None:
        self._frontier = frontier
        self._partitions = frontier.partitions

    @property
    def limit(self) -> int:
        return self._frontier.job.limits.form_queries or DEFAULT_QUERIES

    def name_of(self, form_id: str, action: Url) -> FormName:
        return FormName(self._frontier.partition_of(action.key).number, form_id)

    async def add(
        self, name: FormName, host: str, depth: int, description: bytes, search: bytes
    ) -> bool:
        """Returns whether the job has the form now."""
        script = FormAddScript(name.id, host, depth, description, search, MAX_FORMS_PER_HOST)
        return await self._run(name, script)

    async def form_of(self, query: bytes) -> FormName | None:
        return await self._owner("form_queries", query)

    async def finder_of(self, page: bytes) -> FormName | None:
        return await self._owner("form_finds", page)

    async def add_text(self, name: FormName, page: bytes, words: str) -> None:
        await self._run(name, FormTextScript(name.id, page, words))

    async def description_of(self, name: FormName) -> bytes | None:
        partition = self._partitions[name.partition]
        description: bytes | None = await partition.command("HGET", _key(name), "description")
        return description

    async def answer(
        self, name: FormName, query: bytes, answer: bytes, links: Sequence[Url], moved: bool
    ) -> None:
        """Those of `links` that the job does not know yet count as found by the form."""
        found = []
        for partition, keys in self._frontier.by_partition((u.key for u in links), bytes).items():
            known = await partition.run(LookUpScript(keys))
            found += [key for key, record in zip(keys, known, strict=True) if not record]
        moved_to = links[0].key if moved else None
        await self._run(name, FormAnswerScript(name.id, query, answer, found, moved_to))

    async def ended_round(self, name: FormName) -> Round | None:
        return await self._run(name, FormRoundScript(name.id, self.limit))

    async def add_queries(
        self,
        name: FormName,
        after: Round,
        search: bytes,
        kept: str,
        queries: dict[Url, float],
        is_done: bool,
    ) -> int | None:
        """How many of the queries are waited for; None if this round has been planned before."""
        script = FormQueriesScript(
            form=name.id,
            round=after.number,
            spent=after.spent,
            search=search,
            kept=kept,
            urls=list(queries),
            link_scores=list(queries.values()),
            is_done=is_done,
        )
        return await self._run(name, script)

    async def unfinished(self) -> list[FormName]:
        """Those that may have more to ask, even if the job has no URL waiting."""
        return await self._names(f"({self.limit}")

    async def standings(self) -> AsyncIterator[Standing]:
        for name in await self._names("+inf"):
            partition, key = self._partitions[name.partition], _key(name)
            fields = await partition.command("HMGET", key, "description", "kept", "spent", "found")
            yield Standing(fields[0], fields[1].decode(), int(fields[2]), int(fields[3]))

    async def _owner(self, table: str, key: bytes) -> FormName | None:
        number = self._frontier.partition_of(key).number
        form_id = await self._partitions[number].command("HGET", table, key)
        return FormName(number, form_id.decode()) if form_id else None

    async def _names(self, below: str) -> list[FormName]:
        return [
            FormName(partition.number, form_id.decode())
            for partition in self._partitions
            for form_id in await partition.command("ZRANGEBYSCORE", "forms", "-inf", below)
        ]

    async def _run(self, name: FormName, script: Script[T]) -> T:
        return await self._partitions[name.partition].run(script)


def _key(name: FormName) -> str:
    return f"form:{name.id}"
