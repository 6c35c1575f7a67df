"""A few hashes of what a page itself says, by which the frontier tells how much of it is new."""

import re
import string

from xxhash import xxh32_intdigest

from crawler.pages.document import Document
from crawler.pages.gist import without_echoes, without_host
from crawler.pages.page import Page, Sample

LINES, PICTURES = 10, 3
_END, _HASHED = 72, 32
_LINKS_OF_INDEX, _LINE_OF_PROSE, _SEARCHED = 5, 120, 200_000
_WORD = re.compile(rb"[A-Za-z\x80-\xff]{4,}")
_WEIGHT_OF_PICTURE, _WEIGHT_OF_FILE, _SHORT_TEXT = 150, 1000, 2000
_NUMBER = re.compile(rb"\d\w*")
_NO_LETTERS = (string.punctuation + " \t").encode()


def sample_of(document: Document, page: Page) -> Sample:
    """Both ends of its longest lines, less numbers and punctuation; and its few pictures."""
    if not (document.is_html or page.text):
        return Sample([xxh32_intdigest(document.body)], [_WEIGHT_OF_FILE], False)
    text = _without_teasers(page)
    if len(text) < _SHORT_TEXT:
        text = without_echoes(without_host(text, document.url), document.url)
    lines = text.encode(errors="replace").split(b"\n")
    longest = sorted(lines, key=len, reverse=True)[:LINES]
    if len(page.links) > _LINKS_OF_INDEX:
        longest = [
            line for line in longest if len(line) > _LINE_OF_PROSE or not _is_entry(line, document)
        ]
    ends = b"\n".join([end for line in longest for end in (line[:_END], line[-_END:])])
    letters = _NUMBER.sub(b"", ends).translate(None, _NO_LETTERS).split(b"\n")
    weights: dict[int, int] = {}
    for line, head, tail in zip(longest, letters[::2], letters[1::2], strict=False):
        if len(line) <= _END:
            weights[xxh32_intdigest(head)] = len(head)
        else:
            weights[xxh32_intdigest(head[:_HASHED])] = len(line) // 2
            weights[xxh32_intdigest(tail[-_HASHED:])] = len(line) // 2
    if len(text) < _SHORT_TEXT and len(page.own_media) <= PICTURES and not page.teaser_edges:
        for _, source in page.own_media:
            weights[xxh32_intdigest(source.encode(errors="replace"))] = _WEIGHT_OF_PICTURE
    return Sample(list(weights), list(weights.values()), document.is_html)


def _is_entry(line: bytes, document: Document) -> bool:
    """Whether a short line is a link's, as in an index. Its longest word has to tell."""
    body = document.body
    for word in sorted(_WORD.findall(line), key=len, reverse=True)[:2]:
        if (at := body.find(word, 0, _SEARCHED)) >= 0:
            start = max(at - 500, 0)
            return body.rfind(b"<a ", start, at) > body.rfind(b"</a>", start, at)
    return False


def _without_teasers(page: Page) -> str:
    """Its own text, less what stands under a heading that links to another page."""
    text = page.text if page.own_text is None else page.own_text
    if not page.teaser_edges:
        return text
    if page.own_text and (left_out := {h.text for h in page.teaser_edges if h.heads_article}):
        wanted = left_out.union(text.split("\n"))
        text = "\n".join([line for line in page.text.split("\n") if line in wanted])
    text = f"\n{text}\n"
    kept, start, at, is_teaser = [], 0, 0, False
    for heading in page.teaser_edges:
        # Bounded, since a heading in a margin is not in the text at all.
        if (found := text.find(f"\n{heading.text}\n", at, at + 100_000)) < 0:
            continue
        if not is_teaser:
            kept.append(text[start:found])
        start, at, is_teaser = found, found + len(heading.text) + 1, heading.is_teaser
    return "".join(kept if is_teaser else [*kept, text[start:]]).strip("\n")
