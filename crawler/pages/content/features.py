"""What is measured of each box with text, for the model. Nothing here reads a language's words."""

from collections.abc import Hashable, Iterable, Iterator
from itertools import compress

import numpy as np

from crawler.pages.content.outline import Flags, Indices, Numbers, Outline
from crawler.pages.names import Name

_KINDS = ("p", "h1", "h2", "h3", "h4 h5 h6", "li", "td th dt dd", "pre", "div")
_STOPS = tuple('.!?:…”"。！？：।؟')
# A box is seen with the smallest boxes around it that have this much text.
_SCALES = (150, 600, 2500)
_NEIGHBOURS = (1, 4, 16)
_NAMES, _LANDMARKS = list(map(int, Name)), (int(Name.MAIN), int(Name.ARTICLE))


def features_of(outline: Outline, boxes: Indices) -> Numbers:
    """A row for each of `boxes`, which are those with text."""
    sizes, links = outline.sizes, outline.sizes * outline.linked
    stops = np.array([text.endswith(_STOPS) for text in outline.texts])
    # Text counts as prose as far as it is long and not in links.
    prose = (sizes - links) * np.minimum(sizes / 150, 1)
    own = np.stack([sizes, links, prose, sizes * stops, sizes > 0, outline.images], axis=1)
    inside = outline.within(own)
    page = inside[0]
    own = own[boxes]
    alike = _groups(compress(zip(outline.places, outline.classes, strict=True), outline.texts))
    totals = np.stack([np.bincount(alike, column) for column in own.T], axis=1, dtype=float)
    around = [outline.parents, *(outline.nearest(inside[:, 0] >= scale) for scale in _SCALES)]
    # All at once, since on most pages a call of numpy costs more than its work.
    seen = _describe(np.stack([own, *inside[np.array(around)[:, boxes]], totals[alike]]), page)
    columns = [
        *(outline.tagged(*tags.split())[boxes] for tags in _KINDS),
        *seen[0],
        np.full(len(boxes), np.log1p(page[2]) / 8),
        np.full(len(boxes), page[2] / page[0]),
        *seen[1:-1].reshape(-1, len(boxes)),
        np.full(len(boxes), float(outline.tagged("pre").any())),
        *_of_neighbours(own),
        *seen[-1],
    ]
    same = _groups(filter(None, outline.texts))
    columns.append(np.log(np.bincount(same)[same]) / 2)
    columns.append(np.diff(np.maximum.accumulate(same), prepend=-1) == 0)
    columns += _of_position(outline, boxes, prose, inside[:, 2], outline.tagged("h1"))
    columns += _of_names(outline, boxes, (inside[:, 2] + 1) / (page[2] + 1))
    return np.array(columns, np.float32).T


def _describe(sums: Numbers, page: Numbers) -> Numbers:
    """From views, boxes and sums to views, measures and boxes."""
    sizes, links, prose, stopped, count, images = sums.transpose(2, 0, 1)
    measures = [
        np.log1p(sizes) / 8,
        np.log1p(sizes / count) / 5,
        links / sizes,
        prose / sizes,
        stopped / sizes,
        np.minimum(images / count, 1),
        np.sqrt(np.abs(prose) / (page[2] + 1)),
    ]
    return np.stack(measures, axis=1)


def _of_neighbours(own: Numbers) -> Numbers:
    """For each reach, before and after: the share of links, and the amount of prose."""
    totals = np.vstack([np.zeros(3), own[:, :3].cumsum(axis=0)])
    at, count, reach = np.arange(len(own)), len(own), np.array(_NEIGHBOURS)[:, None]
    before = totals[at] - totals[np.maximum(at - reach, 0)]
    after = totals[np.minimum(at + 1 + reach, count)] - totals[at + 1]
    sizes, links, prose = np.stack([before, after], axis=1).transpose(3, 0, 1, 2)
    measures = [links / (sizes + 1), np.log1p(np.abs(prose) / reach[:, None]) / 5]
    return np.stack(measures, axis=2).reshape(-1, count)


def _of_position(
    outline: Outline, boxes: Indices, prose: Numbers, inside: Numbers, is_h1: Flags
) -> Iterator[Numbers]:
    """In the page, and towards its heading and the box that has most prose close under it."""
    total = inside[0] + 1
    before = (prose.cumsum() - prose) / total
    yield before[boxes]
    yield np.arange(len(boxes)) / len(boxes)
    parents, count = outline.parents, len(prose)
    close = np.bincount(parents, prose, count) + np.bincount(parents[parents], prose, count) / 2
    headings = np.flatnonzero(is_h1 * outline.within(outline.sizes))
    core = int(close.argmax())
    earlier = headings[headings < outline.ends[core]]
    heading = int(earlier[-1]) if len(earlier) else core
    yield np.full(len(boxes), float(bool(len(earlier))))
    for landmark in (heading, core):
        common = outline.nearest(outline.around(landmark))[boxes]
        yield (boxes < landmark) * 1.0
        yield (boxes >= outline.ends[landmark]) * 1.0
        yield np.abs(before[boxes] - before[landmark])
        yield inside[common] / total
        yield (inside[common] - inside[landmark]) / total
    both = np.flatnonzero(outline.around(heading) & outline.around(core))[-1]
    yield ((boxes >= both) & (boxes < outline.ends[both])) * 1.0


def _of_names(outline: Outline, boxes: Indices, shares: Numbers) -> Iterator[Numbers]:
    """A name says less the more of the page it covers, as for a wrapper named after its sidebar."""
    present = int(np.bitwise_or.reduce(outline.names))
    zeros = np.zeros(len(boxes))
    for name in _NAMES:
        is_landmark = name in _LANDMARKS
        if not present & name:
            yield from [zeros] * (2 + is_landmark)
            continue
        is_named = (outline.names & name).astype(bool)
        nearest = outline.nearest(is_named)[boxes]
        is_inside = nearest > 0
        yield is_inside * 1.0
        yield is_inside * (1 - shares[nearest])
        if is_landmark:
            yield ~is_inside * shares[is_named].max()


def _groups(keys: Iterable[Hashable]) -> Indices:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])
