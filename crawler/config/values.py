"""Typed values from what people type. Each parser raises ValueError with what it expected."""

import math
import re
from collections.abc import Callable
from typing import TypeVar

from crawler.errors import CrawlError
from crawler.web.addresses import AddressGuard
from crawler.web.media import MediaRules

T = TypeVar("T")

_SECONDS_IN = {"": 1, "ms": 0.001, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
_FLAGS = {"true": True, "yes": True, "on": True, "1": True}
_FLAGS |= {"false": False, "no": False, "off": False, "0": False}


def parse(name: str, value: object, parser: Callable[[str], T]) -> T:
    try:
        text = " ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
        return parser(text.strip())
    except ValueError as expected:
        raise CrawlError(f"{name}={value!r} is not {expected}.") from None


def flag(text: str) -> bool:
    if text.lower() not in _FLAGS:
        raise ValueError("true or false")
    return _FLAGS[text.lower()]


def whole(least: int, most: int = 10**12) -> Callable[[str], int]:
    def parser(text: str) -> int:
        text = text.removesuffix(".0")
        if re.fullmatch(r"\d{1,15}|\d{1,3}([,_]\d{3}){1,4}", text):
            number = int(re.sub("[,_]", "", text))
            if least <= number <= most:
                return number
        top = f" to {most}" if most < 10**12 else " up"
        raise ValueError(f"a whole number from {least}{top}")

    return parser


def number(text: str) -> float:
    try:
        if math.isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    raise ValueError("a number")


def duration(least: float = 0) -> Callable[[str], float]:
    def parser(text: str) -> float:
        match = re.fullmatch(r"(\d{1,9}\.?\d*(?:e-\d+)?|\.\d+) *([a-z]*)", text.lower())
        if not match or match[2] not in _SECONDS_IN:
            raise ValueError("a time such as 0.5, 90s, 10m, 2h or 1d")
        if (seconds := float(match[1]) * _SECONDS_IN[match[2]]) < least:
            raise ValueError(f"at least {least:g} s")
        return seconds

    return parser


def rate(text: str) -> float:
    """So many a second."""
    words = {"sec": "s", "second": "s", "minute": "m", "hr": "h", "hour": "h", "day": "d"}
    if match := re.fullmatch(r"(\d{1,9}\.?\d*|[\d,_]+) *(?:/|per ) *([a-z]+)", text.lower()):
        amount = whole(1)(match[1]) if re.search("[,_]", match[1]) else float(match[1])
        if amount and (seconds := _SECONDS_IN.get(words.get(match[2], match[2]))):
            return amount / seconds
    raise ValueError("a budget such as 15/s, 600/h or 5000/d")


def or_off(*choices: str) -> Callable[[str], str | None]:
    def parser(text: str) -> str | None:
        return None if text.lower() in ("off", "none", "false") else one_of(*choices, "off")(text)

    return parser


def pattern(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise ValueError(f"a regular expression ({error})") from None
    return text


def one_of(*choices: str) -> Callable[[str], str]:
    def parser(text: str) -> str:
        if text.lower() not in choices:
            raise ValueError(f"one of {', '.join(choices)}")
        return text.lower()

    return parser


def job_name(text: str) -> str:
    if not re.fullmatch(r"\w[\w.-]*", text) or len(text.encode()) > 200:
        raise ValueError("a name of letters, digits, '.', '_' and '-', in at most 200 bytes")
    return text


def or_none(parser: Callable[[str], T]) -> Callable[[str], T | None]:
    return lambda text: None if text.lower() == "none" else parser(text)


def media_rules(text: str) -> str:
    MediaRules(text)
    return ",".join(rule.strip() for rule in text.lower().split(","))


def words(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\s,]+", text))


def networks(text: str) -> tuple[str, ...]:
    AddressGuard(entries := words(text.lower()))
    return entries


def label(text: str) -> str:
    if not re.fullmatch(r"[\w-]{0,40}", text):
        raise ValueError("a word of at most 40 letters, digits, '_' and '-'")
    return text.lower()


def pins(text: str) -> tuple[tuple[str, str], ...]:
    pairs = [word.partition("=")[::2] for word in words(re.sub(" *= *", "=", text.lower()))]
    try:
        if not all(name and re.fullmatch(r"[\w.*-]+", hosts) for hosts, name in pairs):
            raise ValueError
        return tuple((hosts.lstrip(".").encode("idna").decode(), label(n)) for hosts, n in pairs)
    except ValueError:
        raise ValueError("a list such as *.de=europe,example.cn=asia") from None


def share(text: str) -> float:
    if not 0 <= (value := number(text)) <= 1:
        raise ValueError("a number from 0 to 1")
    return value


def weights(text: str) -> str:
    from crawler.strategies import read_weights  # Slow to import, and help must be quick.

    pairs = sorted(read_weights(text).items())
    return ",".join(f"{name}:{value:f}".rstrip("0").rstrip(".") for name, value in pairs)
