"""Groups a host's URLs into patterns, by learning which of their words are names and slugs."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable

from msgspec import Struct

# More different words than this in one position are names, unless each heads many URLs.
MOST_WORDS, MOST_KEYWORDS, URLS_OF_KEYWORD = 12, 24, 5
# `topic-12` is a keyword with a number once it has had this many. `my-question-12` has only one.
NUMBERS_OF_KEYWORD = 3
_MOST_TOKENS, _LONGEST_TOKEN = 24, 200
_NUMBER = re.compile(r"(?=[a-f]*\d)[\da-f]{16,}|\d+")
_ESCAPES = re.compile(r"(?:%[\dA-Fa-f]{2})+")
_SLUG = re.compile(r"([/=](?:[a-z]?#[-_.])?).*?((?:[-_.,][a-z]{0,4}#){0,3}(?:\.[a-z]{3,4})?)")
_ENDING = re.compile(r"(.+)([-_,][a-z]+)((?:\.[a-z]{3,4})?)")


class Patterns(Struct):
    keywords: dict[str, set[str]] = {}
    """For each start of a pattern after which names come, the words that are no names."""
    endings: set[str] = set()
    """Words that make another URL of a slug, as in `hello.html` and `hello-print.html`."""

    def of(self, path: str) -> str:
        pattern = ""
        for token in _tokens(path):
            pattern += self._general(pattern, _NUMBER.sub("#", token))
        return pattern

    def learn(self, paths: Iterable[str], slugs: Container[str] = ()) -> dict[str, str]:
        """Returns each path's pattern. `slugs` are paths that end in the text of their link."""
        found = {}
        pending = [("", 0, [(path, _tokens(path)) for path in paths])]
        while pending:
            start, at, urls = pending.pop()
            by_word = defaultdict(list)
            for path, tokens in urls:
                if at == len(tokens):
                    found[path] = start
                else:
                    by_word[_NUMBER.sub("#", tokens[at])].append((path, tokens))
            names = _names({word: [url[1][at] for url in each] for word, each in by_word.items()})
            spelt = {
                word
                for word, each in by_word.items()
                if any(path in slugs and tokens[at + 1 :] in ([], ["/"]) for path, tokens in each)
            }
            # At the top, such words are the site's sections.
            names |= spelt if at and len(spelt) > 2 else set()
            if names:
                self.keywords[start] = by_word.keys() - names
                self.endings |= _endings({url[1][at] for word in names for url in by_word[word]})
            merged: dict[str, list[tuple[str, list[str]]]] = defaultdict(list)
            for word, each in by_word.items():
                merged[self._general(start, word)] += each
            pending += [(start + word, at + 1, each) for word, each in merged.items()]
        return found

    def _general(self, start: str, word: str) -> str:
        if start not in self.keywords or word in self.keywords[start]:
            return word
        if self.endings and (parts := _ENDING.fullmatch(word)) and parts[2] in self.endings:
            return _shape(parts[1]) + parts[2] + parts[3]
        return _shape(word)


def readable(pattern: str) -> str:
    """`/a?x&y=#=up`, as patterns are kept, becomes `/a?x=#&y=up`."""
    path, mark, query = pattern.partition("?")
    names, *values = query.split("=")
    pairs = zip(names.split("&"), values, strict=False)
    return (path + mark + "&".join(f"{name}={value}".strip("=") for name, value in pairs)).replace(
        "#", "N"
    )


def _tokens(path: str) -> list[str]:
    """Segments, then all the query's names as one, then its values."""
    folder, _, query = _ESCAPES.sub("%", path).partition("?")
    tokens = ["/" + segment for segment in folder.split("/")[1:]]
    if query:
        parts = [part.partition("=") for part in re.split("[&;]", query) if part]
        # A part with no name, as in `index.php?/topic/12-hello/`, may be a path of its own.
        tokens += ["/" + s for name, is_pair, _ in parts if not is_pair for s in name.split("/")]
        pairs = sorted((name, value) for name, is_pair, value in parts if is_pair)
        tokens += ["?" + "&".join(name for name, _ in pairs)] if pairs else []
        tokens += ["=" + ("*" if "/" in value else value.replace("=", "-")) for _, value in pairs]
    return [token[:_LONGEST_TOKEN] for token in tokens[:_MOST_TOKENS]]


def _shape(word: str) -> str:
    """A slug keeps the numbers at its ends, and its file ending."""
    parts = _SLUG.fullmatch(word) if re.search(r"[^/=#.,_-]", word) else None
    return f"{parts[1]}*{parts[2]}" if parts else word


def _names(tokens_of: dict[str, list[str]]) -> set[str]:
    alike = defaultdict(list)
    for word in tokens_of:
        if (shape := _shape(word)) != word:
            alike[shape].append(word)
    names: set[str] = set()
    for shape, words in alike.items():
        if "#" in shape:
            slugs = [w for w in words if _first_numbers(tokens_of[w]) < NUMBERS_OF_KEYWORD]
            names.update(slugs if len(slugs) > 2 else ())
        elif len(words) > MOST_WORDS:
            busy = {word for word in words if len(tokens_of[word]) >= URLS_OF_KEYWORD}
            names.update(set(words) - busy if len(busy) <= MOST_KEYWORDS else words)
        names.update(word for word in words if word.count("-") > 2 + word.count("#"))
    return names


def _endings(tokens: set[str]) -> set[str]:
    split = filter(None, map(_ENDING.fullmatch, tokens))
    uses = Counter(parts[2] for parts in split if parts[1] + parts[3] in tokens)
    return {ending for ending, count in uses.items() if count > 2}


def _first_numbers(tokens: list[str]) -> int:
    return len({number[0] for token in set(tokens) if (number := _NUMBER.search(token))})
