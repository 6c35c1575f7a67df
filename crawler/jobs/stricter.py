"""What a newcomer can make of the politeness of a job that has workers."""

from collections.abc import Callable
from typing import Any

from msgspec import structs

from crawler.frontier.job import AutoThrottle, Politeness, SlotRules


def _stricter_autothrottle(
    one: AutoThrottle | None, other: AutoThrottle | None
) -> AutoThrottle | None:
    if not (one and other):
        return one or other
    return AutoThrottle(
        max(one.start_delay, other.start_delay),
        max(one.max_delay, other.max_delay),
        min(one.target_concurrency, other.target_concurrency),
    )


_STRICTER: dict[str, Callable[[Any, Any], Any]] = {
    "delay": max,
    "offsite_delay": max,
    "concurrency": min,
    "site_concurrency": min,
    "obey_robots": max,
    "autothrottle": _stricter_autothrottle,
}


def no_laxer(wanted: Politeness, agreed: Politeness) -> Politeness:
    granted = {
        name: stricter(getattr(wanted, name), getattr(agreed, name))
        for name, stricter in _STRICTER.items()
    }
    slots = {name: _stricter_slot(name, wanted, agreed) for name in wanted.slots | agreed.slots}
    return structs.replace(wanted, slots=slots, **granted)


def _stricter_slot(name: str, wanted: Politeness, agreed: Politeness) -> SlotRules:
    """A rule that a slot leaves out is the job's."""
    ours, theirs = (each.slots.get(name, SlotRules()) for each in (wanted, agreed))

    def stricter(rule: str) -> Any:
        own, other = getattr(ours, rule), getattr(theirs, rule)
        if own == other:
            return own
        own = getattr(wanted, rule) if own is None else own
        return _STRICTER[rule](own, getattr(agreed, rule) if other is None else other)

    return SlotRules(stricter("delay"), stricter("concurrency"), ours.jitter)
