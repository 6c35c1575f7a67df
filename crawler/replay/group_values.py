"""What a group of URLs is worth. frontier/lua/lib/group_values.lua has the same arithmetic."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

_PRIOR, _LEAD_PRIOR = 0.6, 0.3
_MOST_FOR_KIN, _PLACE_WEIGHT = 3, 0.5
_LEAD_WORTH = 0.6
_KEPT = 0.9


@dataclass
class _Evidence:
    tried: float = 0
    content: float = 0
    leads: float = 0


@dataclass(eq=False)
class Group:
    shape: str
    place: str
    appeal: float
    tried: float = 0
    content: float = 0
    leads: float = 0
    prior: float = 0
    lead_prior: float = 0
    requests: int = 0
    served_at: int = 0
    waiting: int = 0
    source: "Group | None" = None
    heap: list[tuple[float, int, int]] = field(default_factory=list)
    """The rank, the discovery number and the node of each of its URLs."""

    @property
    def estimate(self) -> float:
        return (self.content + self.prior) / (self.tried + 1)

    @property
    def value(self) -> float:
        content = self.estimate
        if self.tried < 2:
            content *= 1 - 0.4 / max(self.waiting + self.tried, 1)
        leads = (self.leads + self.lead_prior) / (self.tried + 1)
        return (content + (1 - content) * _LEAD_WORTH * leads) * self.appeal

    def promise_for(self, source: "Group") -> float:
        promise = self.estimate * min(self.appeal / source.appeal, 1)
        return promise * promise

    def credit_for(self, group: "Group", reward: float) -> None:
        self.leads = min(self.leads + max(reward - group.estimate, 0), self.tried)

    def learn(self, reward: float, lead: float) -> None:
        self.tried = _KEPT * self.tried + 1
        self.content = _KEPT * self.content + reward
        self.leads = _KEPT * self.leads + lead / (lead + 1)


def review(groups: Sequence[Group]) -> None:
    shapes: dict[str, _Evidence] = defaultdict(_Evidence)
    places: dict[str, _Evidence] = defaultdict(_Evidence)
    for group in groups:
        share = _MOST_FOR_KIN / max(group.tried, _MOST_FOR_KIN)
        for kin in (shapes[group.shape], places[group.place]):
            kin.tried += share * group.tried
            kin.content += share * group.content
            kin.leads += share * group.leads
    for group in groups:
        shape, place = shapes[group.shape], places[group.place]
        tried = shape.tried + _PLACE_WEIGHT * place.tried + 1
        group.prior = (shape.content + _PLACE_WEIGHT * place.content + _PRIOR) / tried
        group.lead_prior = (shape.leads + _PLACE_WEIGHT * place.leads + _LEAD_PRIOR) / tried
