"""What is measured of each box with text, for the model. Nothing here reads a language's words."""

from collections.abc import Hashable, Iterable, Iterator
from itertools import count, repeat

import numpy as np

from crawler.pages.content.boxes import Boxes, Indices, Numbers
from crawler.pages.names import Name

_KINDS = ("p", "h1", "h2", "h3", "h4 h5 h6", "li", "td th dt dd", "pre", "div")
_STOPS = frozenset('.!?:…”"。！？：।؟')
# A box is seen with the smallest boxes around it that have this much text.
_SCALES = (150, 600, 2500)
_NEIGHBOURS = np.array([1, 4, 16])[:, None]
_NAMES, _LANDMARKS = list(map(int, Name)), (int(Name.MAIN), int(Name.ARTICLE))


def features_of(boxes: Boxes, rated: Indices) -> Numbers:
    """A row for each of the `rated` boxes, which are those with text."""
    outlines, sizes, links = boxes.outlines, boxes.sizes, boxes.sizes * boxes.linked
    stops = boxes.column(([text[-1:] in _STOPS for text in each.texts] for each in outlines), bool)
    # Text counts as prose as far as it is long and not in links.
    prose = (sizes - links) * np.minimum(sizes / 150, 1)
    own = np.array([sizes, links, prose, sizes * stops, sizes > 0, boxes.images]).T
    inside = boxes.within(own)
    own, page = own[rated], inside[boxes.roots[rated]]
    alike = _firsts(boxes, (zip(e.places, e.classes, strict=True) for e in outlines))[rated]
    totals = np.array([np.bincount(alike, column) for column in own.T]).T
    around = [boxes.parents, *(boxes.nearest(inside[:, 0] >= scale) for scale in _SCALES)]
    views = np.array([own, *inside[np.array(around)[:, rated]], totals[alike]])
    seen = _describe(views, page[:, 2])
    same = _firsts(boxes, (each.texts for each in outlines))[rated]
    columns = [
        *(boxes.tagged(*tags.split())[rated] for tags in _KINDS),
        *seen[0],
        np.log1p(page[:, 2]) / 8,
        page[:, 2] / page[:, 0],
        *seen[1:-1].reshape(-1, len(rated)),
        boxes.anywhere(boxes.tagged("pre"))[rated],
        *_of_neighbours(own, boxes.pages[rated]),
        *seen[-1],
        np.log(np.bincount(same)[same]) / 2,
        same < rated,
        *(column[rated] for column in _of_position(boxes, prose, inside[:, 2], inside[:, 0])),
        *_of_names(boxes, rated, (inside[:, 2] + 1) / (inside[boxes.roots, 2] + 1)),
    ]
    return np.array(columns, np.float32).T


def _describe(sums: Numbers, prose_of_page: Numbers) -> Numbers:
    """From views, boxes and sums to views, measures and boxes."""
    sizes, links, prose, stopped, count, images = sums.transpose(2, 0, 1)
    measures = [
        np.log1p(sizes) / 8,
        np.log1p(sizes / count) / 5,
        links / sizes,
        prose / sizes,
        stopped / sizes,
        np.minimum(images / count, 1),
        np.sqrt(np.abs(prose) / (prose_of_page + 1)),
    ]
    return np.array(measures, np.float32).swapaxes(0, 1)


def _of_neighbours(own: Numbers, pages: Indices) -> Numbers:
    """For each reach, before and after: the share of links, and the amount of prose."""
    totals = np.zeros((3, len(own) + 1))
    totals[:, 1:] = own[:, :3].T.cumsum(axis=1)
    at = np.arange(len(own))
    earliest = np.maximum(at - _NEIGHBOURS, pages.searchsorted(pages))
    latest = np.minimum(at + 1 + _NEIGHBOURS, pages.searchsorted(pages, "right"))
    before = totals[:, None, :-1] - totals.take(earliest, axis=1)
    after = totals.take(latest, axis=1) - totals[:, None, 1:]
    sizes, links, prose = np.array([before, after]).swapaxes(0, 1)
    measures = [links / (sizes + 1), np.log1p(np.abs(prose) / _NEIGHBOURS) / 5]
    return np.array(measures).transpose(2, 1, 0, 3).reshape(-1, len(own))


def _of_position(
    boxes: Boxes, prose: Numbers, prose_inside: Numbers, text_inside: Numbers
) -> Iterator[Numbers]:
    """In the page, and towards its heading and the box that has most prose close under it."""
    numbers, parents, ends = boxes.numbers, boxes.parents, boxes.ends
    total, has_text = prose_inside[boxes.roots] + 1, np.sign(boxes.sizes)
    yield (before := boxes.before(prose) / total)
    yield boxes.before(has_text) / np.maximum(boxes.total(has_text), 1)
    size = len(prose)
    close = np.bincount(parents, prose, size) + np.bincount(parents[parents], prose, size) / 2
    core = boxes.first(close == boxes.greatest(close))
    heading = boxes.last(boxes.tagged("h1") & (text_inside > 0) & (numbers < ends[core]))
    has_heading = heading > boxes.roots
    heading = np.where(has_heading, heading, core)
    yield has_heading * 1.0
    for landmark in (heading, core):
        common = prose_inside[boxes.nearest(boxes.around(landmark))]
        yield (numbers < landmark) * 1.0
        yield (numbers >= ends[landmark]) * 1.0
        yield np.abs(before - before[landmark])
        yield common / total
        yield (common - prose_inside[landmark]) / total
    both = boxes.last(boxes.around(heading) & boxes.around(core))
    yield boxes.inside(numbers == both) * 1.0


def _of_names(boxes: Boxes, rated: Indices, shares: Numbers) -> Iterator[Numbers]:
    """A name says less the more of the page it covers, as for a wrapper named after its sidebar."""
    present = int(np.bitwise_or.reduce(boxes.names))
    zeros, roots = np.zeros(len(rated), np.float32), boxes.roots[rated]
    for name in _NAMES:
        is_landmark = name in _LANDMARKS
        if not present & name:
            yield from repeat(zeros, 2 + is_landmark)
            continue
        is_named = (boxes.names & name).astype(bool)
        nearest = boxes.nearest(is_named)[rated]
        is_inside = nearest > roots
        yield is_inside * 1.0
        yield is_inside * (1 - shares[nearest])
        if is_landmark:
            yield ~is_inside * boxes.greatest(shares * is_named)[rated]


def _firsts(boxes: Boxes, keys_by_page: Iterable[Iterable[Hashable]]) -> Indices:
    """For each box, the first of its page that has the same key."""
    firsts = (map(dict[Hashable, int]().setdefault, keys, count()) for keys in keys_by_page)
    numbers: Indices = boxes.column(firsts) + boxes.roots
    return numbers
