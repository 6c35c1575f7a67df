"""Which pages an export of text takes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from crawler.config import values
from crawler.errors import CrawlError
from crawler.pages.language import identifier
from crawler.pages.record import Details
from crawler.results.entries import Entry, State


@dataclass(frozen=True)
class Selection:
    takes_all: bool = False
    languages: frozenset[str] = frozenset()
    least_words: int = 0
    skips_opt_outs: bool = False

    @classmethod
    def of(cls, options: Mapping[str, Any]) -> Self:
        least = options.get("min_words")
        return cls(
            bool(options.get("all")),
            _languages(options.get("language") or []),
            0 if least is None else values.parse("--min-words", least, values.whole(0)),
            bool(options.get("skip_opt_outs")),
        )

    def may_take(self, entry: Entry) -> bool:
        """As far as the page log tells."""
        return entry.is_wanted or (self.takes_all and entry.state is State.PAGE)

    def objection_to(self, details: Details) -> str | None:
        if self.skips_opt_outs and details.ai_opt_out:
            return "opted_out"
        if self.languages and details.language not in self.languages:
            return "other_language"
        return "too_short" if (details.words or 0) < self.least_words else None


def _languages(lists: list[str]) -> frozenset[str]:
    codes = frozenset(code.strip().lower() for each in lists for code in each.split(","))
    for code in sorted(codes):
        if code not in (known := identifier().labels):
            raise CrawlError(f"--language takes these codes, not {code!r}: {' '.join(known)}.")
    return codes
