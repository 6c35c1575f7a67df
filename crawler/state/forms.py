"""What a job knows of its search forms. A form lives in the partition of its host.

What is searched for and what was found are bytes here: crawler/deepweb/forms gives them meaning.
"""

from collections.abc import AsyncIterator, Sequence
from typing import Any, NamedTuple

from crawler.frontier.frontier import Frontier
from crawler.web.urls import Url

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


class FormStore:
    def __init__(self, frontier: Frontier) -> None:
        self._frontier = frontier
        self._partitions = frontier.side_partitions()

    @property
    def limit(self) -> int:
        return self._frontier.job.limits.form_queries or DEFAULT_QUERIES

    def name_of(self, form_id: str, action: Url) -> FormName:
        return FormName(self._frontier.partition_of(action.key).number, form_id)

    async def add(
        self, name: FormName, host: str, depth: int, description: bytes, search: bytes
    ) -> bool:
        """Returns whether the job has the form now."""
        details = {"host": host, "depth": depth, "description": description, "search": search}
        return bool(await self._run("form_add", name, most=MAX_FORMS_PER_HOST, **details))

    async def form_of(self, query: bytes) -> FormName | None:
        return await self._owner("form_queries", query)

    async def finder_of(self, page: bytes) -> FormName | None:
        return await self._owner("form_finds", page)

    async def add_text(self, name: FormName, page: bytes, words: str) -> None:
        await self._run("form_text", name, page=page, words=words)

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
            known = await self._partitions[partition.number].run("look_up", urls=keys)
            found += [key for key, record in zip(keys, known, strict=True) if not record]
        moved_to = links[0].key if moved else None
        await self._run(
            "form_answer", name, query=query, answer=answer, found=found, moved_to=moved_to
        )

    async def ended_round(self, name: FormName) -> Round | None:
        if not (reply := await self._run("form_round", name, limit=self.limit)):
            return None
        number, spent, depth, search, answers, texts = reply
        flat = list(map(_as_bytes, answers))
        by_key = dict(zip(flat[::2], flat[1::2], strict=True))
        return Round(number, spent, depth, _as_bytes(search), by_key, texts)

    async def ask(
        self,
        name: FormName,
        after: Round,
        search: bytes,
        kept: str,
        queries: dict[Url, float],
        is_done: bool,
    ) -> int | None:
        """How many of the queries are waited for; None if this round has been planned before."""
        asked = await self._run(
            "form_ask",
            name,
            round=after.number,
            spent=after.spent,
            search=search,
            kept=kept,
            urls=list(queries),
            offers=list(queries.values()),
            is_done=is_done,
        )
        return None if asked is False else int(asked)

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

    async def _run(self, script: str, name: FormName, **arguments: Any) -> Any:
        return await self._partitions[name.partition].run(script, form=name.id, **arguments)


def _key(name: FormName) -> str:
    return f"form:{name.id}"


def _as_bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
