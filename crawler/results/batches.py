"""Pages in batches that are worth reading in lockstep, and small enough to hold as trees."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Task = TypeVar("Task")
BATCH_TASKS, BATCH_BYTES = 32, 500_000


def batches_of(tasks: Iterable[Task], bytes_of: Callable[[Task], int]) -> Iterator[list[Task]]:
    batch, total = [], 0
    for task in tasks:
        batch.append(task)
        if (total := total + bytes_of(task)) >= BATCH_BYTES or len(batch) == BATCH_TASKS:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
