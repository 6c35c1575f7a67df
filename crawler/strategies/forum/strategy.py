"""Gives each pattern a trial, then spends the budget on threads and leaves dead ends waiting."""

from collections import defaultdict
from collections.abc import Sequence

import msgspec
import numpy as np
from xxhash import xxh32_intdigest

from crawler.strategies.base import GraphStrategy, Options, Parent
from crawler.strategies.forum.patterns import Patterns, readable
from crawler.strategies.forum.survey import (
    FIRST_PAGE,
    Address,
    Group,
    Sighting,
    Survey,
    host_of,
    is_first,
)
from crawler.strategies.forum.verdicts import THREADS, USELESS, Kind, judge
from crawler.strategies.graph import Floats, Graph
from crawler.web.urls import Url

TRIAL, UNKNOWN = 5.0, 2.0
SCORES = {
    Kind.THREAD_PAGE: 4.0,
    Kind.THREAD: 3.0,
    Kind.INDEX: 3.0,
    Kind.INDEX_PAGE: 3.0,
    Kind.OTHER: 1.0,
    Kind.DUPLICATE: -1.0,
    Kind.DEAD_END: -1.0,
}
LEAST_TRIALS = 3
# A fetch that fails leaves no row. A trial that this many lesser URLs have overtaken has failed.
PATIENCE = 40
_HEADINGS = {
    "Threads": [Kind.THREAD],
    "Indexes": [Kind.INDEX],
    "Paging": [Kind.THREAD_PAGE, Kind.INDEX_PAGE],
    "Copies": [Kind.DUPLICATE],
    "Useless": [Kind.DEAD_END],
}
_SHOWN = 4


class Lesson(msgspec.Struct):
    """What has been learnt about one host."""

    patterns: Patterns = msgspec.field(default_factory=Patterns)
    kinds: dict[str, Kind] = {}
    """The patterns with the most URLs come first."""
    trials: dict[str, int] = {}
    """Each path that was put on trial, and how many other pages had been fetched by then."""


class Forum(GraphStrategy):
    reads_text = True
    seed_score = 10.0
    least_score = 0.0

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self._decoded: tuple[bytes, dict[str, Lesson]] = b"", {}

    def pages_until_refresh(self, fetched: int) -> int:
        return max(4, fetched // 25)

    def page_facts(self, parent: Parent, links: Sequence[Url]) -> bytes:
        return Sighting.of(parent.url, parent.page, links).pack()

    def score_links(self, parent: Parent, links: Sequence[Url]) -> Sequence[float]:
        lessons = self._lessons()

        def score(link: Url) -> float:
            if not (lesson := lessons.get(host_of(link.href))) or not lesson.kinds:
                return UNKNOWN
            ending = FIRST_PAGE * is_first(parent.page.anchors.get(link.key, ""))
            kind = lesson.kinds.get(lesson.patterns.of(link.path) + ending)
            return SCORES[kind] if kind else UNKNOWN

        return list(map(score, links))

    def rank(self, graph: Graph) -> Floats:
        surveys: dict[str, Survey] = defaultdict(Survey)
        fetched = np.flatnonzero(graph.fetched)
        for node in fetched[np.argsort(graph.fetched_at[fetched], kind="stable")].tolist():
            href, seen = graph.url_of(node), Sighting.unpack(graph.page_facts(node))
            depth = int(graph.depth[node])
            surveys[host_of(href)].add(node, href, depth, seen, graph.targets_of(node))
        scores, before, lessons = np.full(graph.size, UNKNOWN), self._lessons(), {}
        for host, survey in surveys.items():
            lessons[host] = _learn(survey, before.get(host, Lesson()).trials, scores)
            survey.close()
        self.model = msgspec.json.encode(lessons)
        return scores

    def findings(self) -> dict[str, str]:
        if not self.model:  # As in a worker that finds its job finished.
            return {}
        forums = {host: lesson for host, lesson in self._lessons().items() if lesson.kinds}
        if not forums:
            return {"Forum": "no threads were recognised, so no link was passed over"}
        lines = {}
        for heading, kinds in _HEADINGS.items():
            patterns = [
                (host if len(forums) > 1 else "") + readable(pattern)
                for host, lesson in forums.items()
                for pattern in lesson.kinds
                if lesson.kinds[pattern] in kinds
            ]
            more = f" and {len(patterns) - _SHOWN} more" if len(patterns) > _SHOWN else ""
            lines[heading] = ", ".join(patterns[:_SHOWN]) + more
        return lines

    def _lessons(self) -> dict[str, Lesson]:
        if (model := self.model) is not self._decoded[0] and model:
            self._decoded = model, msgspec.json.decode(model, type=dict[str, Lesson])
        return self._decoded[1]


def _learn(survey: Survey, trials: dict[str, int], scores: Floats) -> Lesson:
    survey.sort()
    kinds = judge(survey)
    lesson = Lesson(survey.patterns, {}, dict(trials))
    clock = sum(page.path not in trials for page in survey.pages)
    for group in sorted(survey.groups.values(), key=lambda group: -len(group.urls)):
        waiting = [url for url in group.urls if not url.is_fetched]
        failed = {url for url in waiting if clock - trials.get(url.path, clock) >= PATIENCE}
        kind = kinds.get(group.pattern, Kind.DEAD_END if kinds and failed else None)
        lacking = _trials_due(group, kind) - len(group.pages) - len(failed)
        if kind in USELESS and lacking > 0 and len(group.pages) + len(failed) < LEAST_TRIALS:
            kind = Kind.OTHER
        if kind:
            lesson.kinds[group.pattern] = kind
        scores[[url.node for url in waiting]] = SCORES[kind or Kind.OTHER] if kinds else UNKNOWN
        if lacking > 0:
            for url in _sample([url for url in waiting if url not in failed], lacking, trials):
                scores[url.node] = TRIAL
                lesson.trials.setdefault(url.path, clock)
    return lesson


def _trials_due(group: Group, kind: Kind | None) -> int:
    """A pattern that is passed over gets one more whenever its URLs have doubled."""
    if kind in THREADS:
        return 0
    due = LEAST_TRIALS + (len(group.urls) // 32).bit_length()
    return 2 * due if kind in USELESS and group.turns_pages else due


def _sample(urls: list[Address], count: int, trials: dict[str, int]) -> list[Address]:
    """Scattered, since a list's first entries are not typical; those on trial stay on it."""
    return sorted(urls, key=lambda u: (u.path not in trials, xxh32_intdigest(u.path.encode())))[
        :count
    ]
