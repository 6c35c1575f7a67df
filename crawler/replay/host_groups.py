"""One host's groups in a replay, as url_groups.lua and group_choice.lua keep and choose them."""

import math
from collections import deque
from typing import NamedTuple

from crawler.replay.group_values import Group, review
from crawler.strategies.content.messages import LinkGroup
from crawler.strategies.content.strategy import SITEMAP

_ROOMY, _MOST_GROUPS = 96, 127
_TRIAL = 8
_AS_PROMISING, _TURN = 0.85, 4
_SITEMAP_VALUE, _FIRST_SITEMAP_DUE = 0.5, 25
_RANGE, _BANDS, _BANDS_PER_OCTAVE, _PAGES_OF_A_NEW_HOST = 1024, 256, 4, 8
_FIRST_SLOT = 2.0**17 + _BANDS * _RANGE


class Choice(NamedTuple):
    """Choices sort as their hosts do."""

    band: float
    cash_rank: float
    number: int
    group: Group | None
    """None stands for the host's first sitemap."""


def cash_rank(cash: float) -> float:
    """Rounded as it is in a queue."""
    rank = max(min(64 - _octaves(cash), _RANGE - 2), 0) if cash > 0 else _RANGE - 1
    return _FIRST_SLOT + rank - _FIRST_SLOT


def _octaves(number: float) -> float:
    fraction, exponent = math.frexp(number)
    return exponent + 2 * fraction - 2


class HostGroups:
    def __init__(self) -> None:
        self.groups: list[Group] = []
        self.pages = 0
        self.head_start: int | None = None
        self.sitemaps: deque[tuple[int, int]] = deque()
        """The discovery number and the node of each that waits."""
        self._sitemap_due = _FIRST_SITEMAP_DUE
        self._needs_review = False

    def admit(self, named: LinkGroup) -> Group:
        groups = self.groups
        for group in groups:
            if (group.shape, group.place) == named[:2]:
                return group
        slot = len(groups)
        if slot >= _ROOMY:
            if idle := [group for group in groups if not group.waiting]:
                slot = groups.index(min(idle, key=lambda group: group.requests))
            elif (like := self._nearest(named)).shape == named.shape or slot == _MOST_GROUPS:
                return like
        groups[slot : slot + 1] = [Group(*named)]
        self._needs_review = True
        return groups[slot]

    def teach(self, group: Group, reward: float, found: list[Group]) -> None:
        if group not in self.groups:
            return
        if group.requests < _TRIAL and group.source and group.source is not group:
            group.source.credit_for(group, reward)
        if self._needs_review:
            review(self.groups)
        lead = 0.0
        for target in found:
            lead += target.promise_for(group)
            if target in self.groups:
                target.source = group
        group.learn(reward, lead)
        group.requests += 1
        self._needs_review |= group.requests <= _TRIAL or group.requests % 8 == 0

    def choose(self) -> Choice | None:
        """The first entry of each group's heap must be that of a waiting URL."""
        if self._needs_review:
            review(self.groups)
            self._needs_review = False
        values = {group: group.value for group in self.groups if group.waiting}
        if not values:
            return Choice(math.inf, 0, self.sitemaps[0][0], None) if self.sitemaps else None
        best = max(values.values())
        if self.sitemaps and self._is_sitemap_due(best):
            return Choice(self._band(max(best, _SITEMAP_VALUE)), 0, self.sitemaps[0][0], None)
        by_turn = self.pages % _TURN == 0
        group = min(
            (group for group, value in values.items() if value >= _AS_PROMISING * best),
            key=lambda group: (group.served_at if by_turn else 0, group.heap[0]),
        )
        return Choice(self._band(best), *group.heap[0][:2], group)

    def take_sitemap(self) -> int:
        if any(group.waiting for group in self.groups):
            self._sitemap_due = 2 * self.pages + _FIRST_SITEMAP_DUE
        return self.sitemaps.popleft()[1]

    def _nearest(self, named: LinkGroup) -> Group:
        def likeness(group: Group) -> float:
            shared = 2 * (group.shape == named.shape) + (group.place == named.place)
            return shared - abs(group.appeal - named.appeal)

        return max(self.groups, key=likeness)

    def _is_sitemap_due(self, best: float) -> bool:
        is_poor, is_late = best < _SITEMAP_VALUE, self.pages >= self._sitemap_due
        has_listed = any(each.waiting and each.place.startswith(SITEMAP) for each in self.groups)
        return (is_poor and is_late) or ((is_poor or is_late) and not has_listed)

    def _band(self, value: float) -> int:
        pages = self.pages + (self.head_start or 0) + _PAGES_OF_A_NEW_HOST
        claim = pages / math.sqrt(max(value, 0.001))
        return min(math.floor(_BANDS_PER_OCTAVE * _octaves(claim)), _BANDS - 1)
