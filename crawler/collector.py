"""Spares a crawl the work that Python's garbage collector would do in vain.

A program that has chosen its own threshold keeps it.
"""

import contextlib
import gc
from collections.abc import Iterator

_PYTHONS_OWN = (700, 2000)
_WHILE_STARTING = 500_000
_has_frozen = False


def note_starting() -> None:
    """Imports make many objects and little garbage."""
    if gc.get_threshold()[0] in _PYTHONS_OWN:
        gc.set_threshold(_WHILE_STARTING)


def note_started() -> None:
    """A crawl makes many short-lived objects; there is no need to look at them so often."""
    global _has_frozen
    if gc.get_threshold()[0] != _WHILE_STARTING:
        return
    if not gc.get_freeze_count():  # Or it is for another to say when they thaw.
        gc.freeze()
        _has_frozen = True
    # The older generations get their turns sooner, or memory would creep up between them.
    gc.set_threshold(10_000, 2, 2)


def note_stopped() -> None:
    """What stayed frozen would never be freed, and a spider's open file never flushed."""
    global _has_frozen
    if _has_frozen:
        gc.unfreeze()
        _has_frozen = False


@contextlib.contextmanager
def resting() -> Iterator[None]:
    """For imports in a process that may not go on to crawl."""
    thresholds = gc.get_threshold()
    note_starting()
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
