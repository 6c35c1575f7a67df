"""What the page's forms send, checked field by field.

A value never becomes a path or an import: seeds go into a file of our own, a strategy is one of
ours, and a topic is only words.
"""

import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from crawler.config import values
from crawler.config.arguments import ARGUMENTS
from crawler.errors import CrawlError
from crawler.frontier.frontier import Frontier
from crawler.redis_io.connection import RedisAway
from crawler.strategies import BUILT_IN, strategy_class
from crawler.topics.terms import terms_of
from crawler.web.blocks import Block
from crawler.web.seeds import parse_seed
from crawler.web.urls import Url

T = TypeVar("T")
MOST_WORKERS = 32


class Mistakes(CrawlError):
    def __init__(self, fields: dict[str, str]) -> None:
        super().__init__(" ".join(f"{name}: {text}" for name, text in fields.items()))
        self.fields = fields


class Form:
    """Gathers the mistakes of all fields, so that they can be shown together."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        self._unread = dict(given)
        self.mistakes: dict[str, str] = {}

    def optional(self, name: str, parser: Callable[[str], T]) -> T | None:
        value = self._unread.pop(name, None)
        text = "\n".join(map(str, value)) if isinstance(value, list) else str(value)
        if value is None or not text.strip():
            return None
        try:
            if re.search("[\0\ud800-\udfff]", text):
                raise ValueError("text")
            return parser(text.strip())
        except ValueError as expected:
            self.mistakes[name] = f"This must be {expected}."
        except CrawlError as error:
            self.mistakes[name] = str(error)
        return None

    def required(self, name: str, parser: Callable[[str], T]) -> T:
        """Its value can be used once `check` has passed."""
        if self._unread.get(name) is None or not str(self._unread[name]).strip("[] \r\n\t"):
            self.mistakes[name] = "This is needed."
        value: Any = self.optional(name, parser)
        return value  # type: ignore[no-any-return]

    def check(self) -> None:
        if mistakes := self.mistakes | dict.fromkeys(self._unread, "There is no such field."):
            raise Mistakes(mistakes)


@dataclass(frozen=True)
class NewJob:
    seeds: list[Url]
    arguments: dict[str, str]
    workers: int
    delay: float | None


def read_new_job(form: Form) -> NewJob:
    seeds = form.required("seeds", seed_urls)
    parsers = {name: ARGUMENTS[name].kind.parse for name in ("job", "scope", "max_pages")}
    parsers |= {"strategy": values.one_of(*BUILT_IN), "topic": _topic_words}
    given = {name: form.optional(name, parser) for name, parser in parsers.items()}
    if given["strategy"] and strategy_class(given["strategy"]).needs_topic and not given["topic"]:
        form.mistakes.setdefault("topic", f"The strategy {given['strategy']} needs a topic.")
    workers, delay = read_workers(form), form.optional("delay", values.duration())
    form.check()
    arguments = {name: str(value) for name, value in given.items() if value is not None}
    return NewJob(seeds, arguments, workers, delay)


def read_workers(form: Form) -> int:
    return form.optional("workers", values.whole(1, MOST_WORKERS)) or 1


async def read_block(
    form: Form, frontier: Frontier, reader: Callable[[Frontier, str, bool], Awaitable[Block]]
) -> Block:
    what, is_pattern = form.required("what", str), form.optional("pattern", values.flag)
    form.check()
    try:
        return await reader(frontier, what, bool(is_pattern))
    except RedisAway:
        raise
    except CrawlError as error:
        raise Mistakes({"what": str(error)}) from None


def seed_urls(text: str) -> list[Url]:
    urls = []
    for typed in filter(None, re.split(r"[,;]?\s+|[,;](?=https?://)", text)):
        if re.match(r"(?:\w+://)?[^/?#]*@", typed):
            raise CrawlError("A seed with a password can be given only on the command line.")
        if not (url := parse_seed(typed)):
            raise CrawlError(f"{typed[:80]!r} is not an http(s) URL.")
        urls.append(url)
    if not urls:
        raise ValueError("one or more URLs")
    return urls


def _topic_words(text: str) -> str:
    if len(text) > 2000 or not terms_of(text):
        raise ValueError("some keywords, in at most 2,000 characters")
    return " ".join(re.sub("[./]", " ", text).split())  # Only a file's name has these.
