"""A search form, and the URL that a browser would ask for on submitting it."""

from datetime import date
from enum import StrEnum
from urllib.parse import quote_plus

from msgspec import Struct
from xxhash import xxh32_intdigest

Binding = dict[int, str]
"""Values by the index of their input. The other inputs keep their defaults."""


class Kind(StrEnum):
    FIXED = "fixed"
    MENU = "menu"
    TICK = "tick"
    """Radio buttons or check boxes, which send nothing for an empty value."""
    TEXT = "text"
    TYPED = "typed"
    RANGE = "range"
    """The lower of two bounds. Its values are two whole numbers, as "10 20"."""


class Input(Struct):
    name: str
    kind: Kind
    default: list[str]
    values: list[str] = []
    required: bool = False
    upper: int = 0
    """A range's other input."""
    date_format: str = ""
    """For a range of dates, whose numbers are ordinals."""


class Form(Struct):
    id: str
    action: str
    inputs: list[Input]
    codec: str = "utf-8"
    surroundings: frozenset[int] = frozenset()
    """Hashes of the links and lines of its page, which are no results if they come again."""

    @property
    def choices(self) -> list[int]:
        return [index for index, each in enumerate(self.inputs) if each.kind is not Kind.FIXED]

    def href_of(self, binding: Binding) -> str:
        sent = [each.default for each in self.inputs]
        for index, value in binding.items():
            each = self.inputs[index]
            if each.kind is Kind.RANGE:
                sent[index], sent[each.upper] = ([_bound(each, n)] for n in value.split())
            else:
                sent[index] = [value] if value or each.kind is not Kind.TICK else []
        pairs = (
            f"{self._escape(each.name)}={self._escape(value)}"
            for each, values in zip(self.inputs, sent, strict=True)
            for value in values
        )
        return f"{self.action}?{'&'.join(pairs)}"

    def name_of(self, index: int) -> str:
        each = self.inputs[index]
        return each.name + (f"..{self.inputs[each.upper].name}" if each.kind is Kind.RANGE else "")

    def _escape(self, text: str) -> str:
        return quote_plus(text, "*", self.codec, "xmlcharrefreplace").replace("~", "%7E")


def digest(text: str) -> int:
    return xxh32_intdigest(text.encode(errors="replace"))


def _bound(lower: Input, number: str) -> str:
    return (
        date.fromordinal(int(number)).strftime(lower.date_format) if lower.date_format else number
    )
