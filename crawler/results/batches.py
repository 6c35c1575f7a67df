"""Pages in batches that are worth reading in lockstep, and small enough to hold as trees."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

Note = TypeVar("Note")
Task = TypeVar("Task")
BATCH_TASKS, BATCH_BYTES = 32, 500_000


def batches_of(tasks: Iterable[tuple[Note, Task, int]]) -> Iterator[tuple[list[Note], list[Task]]]:
    """Each task comes with a note, and with its size in bytes."""
    notes, batch, total = [], [], 0
    for note, task, size in tasks:
        notes.append(note)
        batch.append(task)
        if (total := total + size) >= BATCH_BYTES or len(batch) == BATCH_TASKS:
            yield notes, batch
            notes, batch, total = [], [], 0
    if batch:
        yield notes, batch
