"""A template: the inputs that some queries fill, and how those queries have fared."""

import itertools
import math
import random
from collections.abc import Sequence
from enum import StrEnum

from msgspec import Struct

from crawler.deepweb.forms.form import Binding
from crawler.deepweb.forms.words import Vocabulary

INFORMATIVE_SHARE = 0.25
MAX_CANDIDATES = 2000
# How many queries in a row may find nothing new. Empty results count for less: many are usual
# among combinations, and say nothing of how much is left.
PATIENCE, FIRST_PATIENCE, EMPTY_WEIGHT = 30, 10, 0.3


class Verdict(StrEnum):
    UNTESTED = "untested"
    INFORMATIVE = "informative"
    SAME = "same"
    """Its values change nothing but the presentation."""
    MUTE = "mute"
    """It gives only empty results or errors."""


class QueryResult(Struct, array_like=True, frozen=True):
    size: int
    signature: int


class Template(Struct):
    inputs: list[int]
    base: Binding = {}
    """A good query of the template that it extends. Its tests vary only the added input."""
    verdict: Verdict = Verdict.UNTESTED
    tests: list[int] = []
    """The digests of the queries that it is judged by."""
    vocabulary: Vocabulary | None = None
    best: Binding = {}
    best_size: int = 0
    found: int = 0
    gain: float = 0.0
    """What a query has lately found."""
    dry: float = 0.0
    is_spent: bool = False
    is_extended: bool = False

    @property
    def is_live(self) -> bool:
        patience = PATIENCE if self.found or len(self.inputs) == 1 else FIRST_PATIENCE
        return self.verdict is Verdict.INFORMATIVE and not self.is_spent and self.dry < patience

    def note(self, binding: Binding, size: int, new: int) -> None:
        self.found += new
        self.gain = 0.8 * self.gain + 0.2 * new if self.gain else new
        self.dry = 0 if new else self.dry + (1 if size else EMPTY_WEIGHT)
        if size > self.best_size:
            self.best, self.best_size = binding, size


def verdict_on(results: Sequence[QueryResult], parent: QueryResult | None) -> Verdict:
    """Empty results are left out of the share: a sparse table is still worth asking."""
    full = [result for result in results if result.size]
    distinct = {result.signature for result in full}
    if not full:
        return Verdict.MUTE
    if len(distinct) > 1 and len(distinct) >= INFORMATIVE_SHARE * len(full):
        return Verdict.INFORMATIVE
    if len(full) == 1 and full[0] != parent:
        return Verdict.INFORMATIVE
    # One line or link for every value is a complaint that we do not know the words of.
    return Verdict.SAME if full[0].size > 2 or parent else Verdict.MUTE


def combinations(values: dict[int, list[str]], rng: random.Random) -> list[Binding]:
    """In random order: all of them, or a sample if they are many."""
    rows: list[tuple[str, ...]]
    if math.prod(map(len, values.values())) <= MAX_CANDIDATES:
        rows = list(itertools.product(*values.values()))
    else:
        rows = [tuple(map(rng.choice, values.values())) for _ in range(MAX_CANDIDATES)]
    rng.shuffle(rows)
    return [dict(zip(values, row, strict=True)) for row in rows]
