"""A topic as people give it: words or a file of them, and examples as URLs, files or folders."""

import mimetypes
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
from xxhash import xxh3_64_hexdigest

from crawler.errors import CrawlError
from crawler.pages.document import Document
from crawler.pages.nesting import TooDeep
from crawler.topics.terms import EDITION, terms_of
from crawler.topics.topic import Group, Keyword, TopicRecord
from crawler.web.encoding import decode_text
from crawler.web.media import PAGES
from crawler.web.urls import Url, parse_url

MAX_KEYWORDS = 2000
MAX_EXAMPLES = 1000
MAX_FILE_BYTES = 10_000_000

_NUMBER = r"-?\d*[.,]?\d+"
_HEADING = re.compile(
    r"(?:term|keyword|word|phrase|synonym|weight)s?|begriff|gewicht|terme|poids|término|peso"
    r"|关键词|同义词|权重",
    re.IGNORECASE,
)
_COMMENT_OR_BULLET = re.compile(r"(?:^|\s)#.*|^sep=.$|^\s*(?:\d+[.)]|[-*•])\s+")
_SEPARATOR = re.compile("[,;\t:|=，；：、]")
_LIKE_A_PATH = re.compile(r"(?:~|\.{0,2})/\S+|.*\.(?:txt|csv|tsv|md|list)", re.IGNORECASE)
_NAMED = re.compile(r"\s*([\w -]+?)\s*=(.*)", re.DOTALL)
_FILE_URL = Url(b"", "file", "http://file/")

Example = tuple[str | None, str | Url]
"""The name of its group, and its text or the URL that has it."""


@dataclass(frozen=True)
class TopicSource:
    words: str = ""
    keywords: tuple[Keyword, ...] = ()
    examples: list[Example] = field(default_factory=list)
    labels: dict[str, str] = field(default_factory=dict)
    """For `topic` and `examples`: short, and different whenever the content is."""

    @classmethod
    def read(cls, topic: str | None, examples: str | None) -> "TopicSource":
        words, labels = " ".join((topic or "").split()), {}
        keywords: tuple[Keyword, ...] = ()
        if file := _topic_file(topic or ""):
            words, keywords = "", tuple(_read_keywords(file))
            labels["topic"] = f"{len(keywords)} terms ({_digest(keywords)})"
        elif words:
            labels["topic"] = words
        found = _read_examples(examples or "")
        if found:
            labels["examples"] = f"{len(found)} pages ({_digest(found)})"
        return cls(words, keywords, found, labels)

    @property
    def urls(self) -> list[Url]:
        return [example for _, example in self.examples if isinstance(example, Url)]

    def record(
        self, fetched: Mapping[Url, str], model: str | None, threshold: float | None
    ) -> TopicRecord:
        texts: dict[str | None, list[str]] = {}
        for name, example in self.examples:
            text = fetched[example] if isinstance(example, Url) else example
            texts.setdefault(name, []).append(text)
        groups = tuple(Group.of(name, each) for name, each in texts.items())
        return TopicRecord(self.words, self.keywords, groups, model, threshold, EDITION)


def example_text(document: Document, where: object) -> str:
    from crawler.pages.reader import PageReader  # Slow to import, and most crawls have no examples.

    try:
        page = PageReader(main_text=True).read(document)
    except TooDeep:
        raise CrawlError(f"The example {where} is nested too deeply.") from None
    if not terms_of(text := f"{page.title} {page.main_text}".strip()):
        raise CrawlError(f"The example {where} has no text. Give HTML or plain text.")
    return text


def _digest(content: object) -> str:
    return xxh3_64_hexdigest(msgspec.json.encode(content))[:8]


def _bytes_of(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise CrawlError(f"{path} has more than {MAX_FILE_BYTES:,} bytes.")
        return path.read_bytes()
    except OSError as error:
        raise CrawlError(f"Cannot read {path}: {error.strerror}.") from None


def _topic_file(typed: str) -> Path | None:
    # A plain word is a keyword, even if a file of that name happens to be there.
    if len(typed) > 250 or not re.search(r"[./]", typed):
        return None
    path = Path(os.path.expanduser(typed))  # noqa: PTH111
    is_in_a_folder = "/" in typed and path.parent.is_dir()
    return path if path.is_file() or is_in_a_folder or _LIKE_A_PATH.fullmatch(typed) else None


def _read_keywords(path: Path) -> list[Keyword]:
    rows: list[tuple[int, list[str]]] = []
    for number, line in enumerate(decode_text(_bytes_of(path)).splitlines(), 1):
        line = _COMMENT_OR_BULLET.sub("", line.lstrip("\ufeff"))
        line = re.sub(r'([;\t:|="]\s*-?\d+),(\d+\W*)$', r"\1.\2", line)
        cells = [c for cell in _SEPARATOR.split(line) if (c := cell.strip(' "\xa0'))]
        others = [cell for cell in cells if not _HEADING.fullmatch(cell)]
        # Above a header there is at most a title.
        is_header = len(rows) <= 1 and len(cells) - len(others) >= (2 if rows or others else 1)
        if is_header and others:
            raise CrawlError(f"{path}: the column {others[0]!r} is no term, synonym or weight.")
        if is_header:
            rows.clear()
        elif cells:
            rows.append((number, cells))
    if not 0 < len(rows) <= MAX_KEYWORDS:
        raise CrawlError(f"{path} must have from 1 to {MAX_KEYWORDS:,} lines of terms.")
    all_end_in_numbers = all(re.search(rf"\s{_NUMBER}$", cells[-1]) for _, cells in rows)
    return [_keyword(cells, all_end_in_numbers, f"{path}, line {n}") for n, cells in rows]


def _keyword(cells: list[str], all_end_in_numbers: bool, where: str) -> Keyword:
    weight = "1"
    if len(cells) > 1 and (numbers := [cell for cell in cells if re.fullmatch(_NUMBER, cell)]):
        cells.remove(weight := numbers[-1])
    elif parts := re.fullmatch(rf"(.*)\s({_NUMBER})", cells[-1]):
        if not all_end_in_numbers:
            raise CrawlError(
                f"{where}: is {parts[2]} a weight? Write '{parts[1]}: {parts[2]}' if so, "
                f"and '{cells[-1]}: 1' if not."
            )
        cells[-1], weight = parts[1].strip(), parts[2]
    if not 0 < float(weight) < 1e9:
        raise CrawlError(f"{where}: a weight must be above 0.")
    return Keyword(tuple(cells), float(weight))


def _read_examples(typed: str) -> list[Example]:
    examples: list[Example] = []
    name = None
    # A comma in a URL's query or path stays, unless a name, a URL or a file follows it.
    pieces: list[str] = []
    for gap, piece in re.findall(r"([,;]*)([^,;]+)", typed):
        starts = "://" in piece or Path((_NAMED.sub(r"\2", piece)).strip()[:250]).exists()
        starts = starts or bool(pieces and "?" not in pieces[-1] and _NAMED.fullmatch(piece))
        if pieces and "://" in pieces[-1] and not starts:
            pieces[-1] += gap + piece
        elif piece.strip():
            pieces.append(piece)
    for piece in pieces:
        if named := _NAMED.fullmatch(piece):
            name, piece = named[1], named[2]
        for example in _examples_at(piece.strip(), name):
            examples.append(example)
            if len(examples) > MAX_EXAMPLES:
                raise CrawlError(f"examples: there are more than {MAX_EXAMPLES:,}.")
    return examples


def _examples_at(place: str, name: str | None) -> Iterator[Example]:
    if "://" in place:
        if not (url := parse_url(place)):
            raise CrawlError("examples: one of the URLs is not a valid http(s) URL.")
        yield name, url
        return
    root = Path(place).expanduser()
    if not root.is_dir():
        yield name, _text_of(root)
        return
    inside = (path.relative_to(root) for path in sorted(root.rglob("*")) if path.is_file())
    files = list(filter(_is_a_page, inside))
    if not files:
        raise CrawlError(f"examples: the folder {root} has no HTML or text files.")
    for path in files:
        yield name or (path.parts[0] if len(path.parts) > 1 else None), _text_of(root / path)


def _is_a_page(path: Path) -> bool:
    """Not hidden, and not among what a browser saves beside a page."""
    is_beside = any(part.startswith(".") or part.endswith("_files") for part in path.parts)
    return not is_beside and (mimetypes.guess_type(path)[0] or "") in PAGES


def _text_of(path: Path) -> str:
    body = _bytes_of(path)
    is_markup = body.lstrip()[:1] == b"<"
    kind = mimetypes.guess_type(path)[0] or ("text/html" if is_markup else "text/plain")
    return example_text(Document(_FILE_URL, kind, body), path)
