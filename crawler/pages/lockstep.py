"""Work on several pages in lockstep: one step for each of them, and then the next step.

A step's code then stays in the processor's caches, which saves a seventh of a page's time. And a
step that costs nearly as much for one page as for many can be taken `together`.
"""

import contextlib
from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

T = TypeVar("T")
Given = TypeVar("Given")


@dataclass
class _Call:
    function: Callable[[list[Any]], list[Any]]
    argument: Any
    results: list[Any] = field(default_factory=list)
    """Its own, if the call has been made with others."""


Steps = Generator[Any, None, T]
"""It yields after each step (nothing, but through `together`), and returns its result."""


def together(function: Callable[[list[Given]], list[T]], argument: Given) -> Steps[T]:
    """A step in which `function` gets the arguments of all works, and gives a result for each."""
    yield (call := _Call(function, argument))
    result: T = (call.results or function([argument]))[0]
    return result


def alone(steps: Steps[T]) -> T:
    try:
        while True:
            next(steps)
    except StopIteration as end:
        result: T = end.value
        return result


def in_lockstep(works: Iterable[Steps[T]]) -> list[T | None]:
    """None for each that raises."""
    unfinished = dict(enumerate(works))
    results: list[T | None] = [None] * len(unfinished)
    while unfinished:
        calls = []
        for number, steps in list(unfinished.items()):
            try:
                if call := next(steps):
                    calls.append(call)
            except StopIteration as end:
                results[number] = end.value
                del unfinished[number]
            except Exception:
                del unfinished[number]
        _make_together(calls)
    return results


def map_in_lockstep(work: Callable[[Given], Steps[T]], tasks: Sequence[Given]) -> list[T]:
    """One that raises is begun again alone, so that its error reaches the caller."""
    results = zip(tasks, in_lockstep(map(work, tasks)), strict=True)
    return [alone(work(task)) if result is None else result for task, result in results]


def _make_together(calls: list[_Call]) -> None:
    for function in {call.function for call in calls}:
        alike = [call for call in calls if call.function is function]
        with contextlib.suppress(Exception):  # Each then calls it alone, and only one need fail.
            for call, result in zip(alike, function([c.argument for c in alike]), strict=True):
                call.results.append(result)
