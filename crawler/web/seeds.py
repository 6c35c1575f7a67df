"""Seeds as people bring them: typed in a row, or saved by an editor, a spreadsheet or a program."""

import itertools
import re
from base64 import b64encode
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

import ada_url
from xxhash import xxh3_64

from crawler.errors import CrawlError
from crawler.text import without_account
from crawler.web.hosts import is_address, is_public_name
from crawler.web.scope import AUTO, implied_scope
from crawler.web.seed_json import is_json, read_json
from crawler.web.tables import SEPARATORS, URL_HEADING, reading, readings_of, rows_of
from crawler.web.text_files import raw_lines
from crawler.web.urls import Url, parse_url

_SAMPLE_LINES = 200
_SCHEME = re.compile(r"https?://", re.IGNORECASE)
_LONE_URL = re.compile(r"https?://[^\s,;|\"'<>]+").fullmatch
_BARE = re.compile(r"(\[[\da-fA-F:]+\]|[\w-]+(?:\.[\w-]+)*)(:\d+)?(?:[/?]\S*)?")
_DOTTED_QUAD = re.compile(r"\d+\.\d+\.\d+\.\d+")
_FILE_ENDINGS = (".txt", ".csv", ".tsv", ".md", ".list", ".zip", ".py", ".sh")


class Seeds:
    """Checks its source in one pass when made, and reads it again for each iteration."""

    def __init__(self, typed: str) -> None:
        self.file = _as_file(typed)
        self._typed = typed
        self.count = 0
        self.skipped_lines: list[int] = []
        self.credentials: dict[str, str] = {}
        """An Authorization header for each origin whose seed had a user name."""
        digest, scopes = xxh3_64(), set()
        for number, text in self._entries():
            if not (url := parse_seed(text)):
                self._reject(number, text)
                continue
            if not self.count:
                self.first = url
            self.count += 1
            digest.update(url.key)
            scopes.add(implied_scope(url))
            if "@" in text and (header := _authorization(text)):
                self.credentials[url.origin] = header
        if not self.count:
            raise CrawlError(f"There is no URL in {self.file or 'seeds'}.")
        self.digest = digest.hexdigest()
        self.implied_scope = scopes.pop() if len(scopes) == 1 else AUTO

    def __iter__(self) -> Iterator[Url]:
        return (url for _, text in self._entries() if (url := parse_seed(text)))

    def _entries(self) -> Iterator[tuple[int, str]]:
        if not self.file:
            yield from ((0, text) for text in _split_row(self._typed))
            return
        with reading("the seed file", self.file):
            yield from read_json(self.file) if is_json(self.file) else _read_file(self.file)

    def _reject(self, number: int, text: str) -> None:
        if self.file:
            if self.skipped_lines[-1:] != [number]:
                self.skipped_lines.append(number)
            return
        shown = without_account(text)
        raise CrawlError(f"seeds: {shown!r} is neither a file that exists nor an http(s) URL.")


def write_seeds(path: Path, urls: Iterable[Url]) -> int:
    """As a table, so that no comma in a URL is taken for a separator. Returns how many."""
    with path.open("w", encoding="utf-8") as file:
        return sum(bool(file.write(f"{url.href}\t-\n")) for url in urls)


def _as_file(typed: str) -> Path | None:
    if "://" in typed:
        return None
    try:
        path = Path(typed).expanduser()
        return path if typed and path.is_file() else None
    except (OSError, RuntimeError):
        return None


def _with_scheme(text: str) -> str | None:
    if _SCHEME.match(text):
        return text
    if not (bare := _BARE.fullmatch(text)):
        return None
    host, port = bare[1].lower(), bare[2]
    if port or host == "localhost" or host[0] == "[" or _DOTTED_QUAD.fullmatch(host):
        return f"{'https' if port == ':443' else 'http'}://{text}"
    is_file_name = text == bare[1] and host.endswith(_FILE_ENDINGS)
    if is_address(host) or is_file_name or not is_public_name(host):
        return None
    return f"https://{text}"


def parse_seed(text: str) -> Url | None:
    absolute = _with_scheme(text)
    return parse_url(absolute) if absolute and "\ufffd" not in text else None


def _authorization(text: str) -> str | None:
    url = ada_url.URL(_with_scheme(text) or text)
    secret = unquote_to_bytes(f"{url.username}:{url.password}")
    return "Basic " + b64encode(secret).decode() if secret != b":" else None


def _split_row(row: str) -> list[str]:
    """Split where a new URL starts, so that a URL can hold a comma."""
    seeds: list[str] = []
    for gap, piece in re.findall(r"([,;\s]*)([^,;\s]+)", row):
        continues = (
            seeds and gap in (",", ";") and "://" not in piece[:12] and not _with_scheme(piece)
        )
        if continues and re.search(r"[^:/]/|\?", seeds[-1]):
            seeds[-1] += gap + piece
        else:
            seeds.append(piece)
    return seeds


class _Table(NamedTuple):
    separator: str
    column: int


def _read_file(path: Path) -> Iterator[tuple[int, str]]:
    table = _find_table(path, [line for _, line in itertools.islice(_lines(path), _SAMPLE_LINES)])
    if table:
        yield from _read_table(path, table)
        return
    for number, line in _lines(path):
        if _LONE_URL(line):
            yield number, line
            continue
        line = re.sub(r"\s+#.*", "", line).strip(SEPARATORS + " ")
        line = line[1:-1].strip() if line[:1] + line[-1:] in ('""', "''", "<>") else line
        if not line or URL_HEADING.fullmatch(line):
            continue
        texts = _split_row(line)
        # With other words beside it, where a URL ends is a guess.
        understood = len(texts) == 1 or all(map(_with_scheme, texts))
        yield from ((number, text) for text in (texts if understood else [""]))


def _read_table(path: Path, table: _Table) -> Iterator[tuple[int, str]]:
    started = False
    for number, row in rows_of(raw_lines(path), table.separator):
        if table.column >= len(row) and any("://" in each.partition("\n")[2] for each in row):
            raise CrawlError(f"A quote before line {number} of {path} is never closed.")
        cell = row[table.column] if table.column < len(row) else ""
        started = started or bool(_SCHEME.match(cell))
        is_heading = not started and URL_HEADING.fullmatch(cell)
        if any(row) and not row[0].startswith("#") and not is_heading:
            yield number, cell


def _find_table(path: Path, sample: list[str]) -> _Table | None:
    """The separator and the column of URLs, if the lines are rows of a table."""
    best, most = None, 0
    for separator, all_rows in readings_of(sample):
        rows = [row for row in all_rows if len(row) > 1]
        found = Counter(n for row in rows for n, cell in enumerate(row) if parse_seed(cell))
        above = itertools.takewhile(lambda row: not any(map(parse_seed, row)), rows)
        headings = {n: cell for row in above for n, cell in enumerate(row) if n in found}
        named = [n for n, cell in headings.items() if URL_HEADING.fullmatch(cell)]
        # In a plain list a separator can be a part of the URL before it.
        is_table = (
            named or separator == "\t" or any(row[0] and not parse_seed(row[0]) for row in rows)
        )
        is_table = is_table or (
            path.suffix.lower() in (".csv", ".tsv") and len(rows) == len(sample)
        )
        if not is_table or max(found.values(), default=0) <= most:
            continue
        columns = [n for n in named if headings[n].lower() == "url"] or named
        columns = columns or [n for n, count in found.items() if count * 2 > max(found.values())]
        best, most = (separator, columns), max(found.values())
    # One odd line does not make a list a table.
    if not best or most * 2 < sum(bool(parse_seed(line)) for line in sample):
        return None
    if len(best[1]) > 1:
        numbers = " and ".join(str(n + 1) for n in sorted(best[1]))
        raise CrawlError(f"Columns {numbers} of {path} all hold URLs. Head one of them 'url'.")
    return _Table(best[0], best[1][0])


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(raw_lines(path), 1):
        if (line := line.rstrip("\r\n")).strip() and not line.lstrip().startswith("#"):
            yield number, line
