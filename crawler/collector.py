"""Spares a crawl the work that Python's garbage collector would do in vain.

A program that has chosen its own threshold keeps it.
"""

import gc

_PYTHONS_OWN = (700, 2000)
_WHILE_STARTING = 500_000


def note_starting() -> None:
    """Imports make many objects and little garbage."""
    if gc.get_threshold()[0] in _PYTHONS_OWN:
        gc.set_threshold(_WHILE_STARTING)


def note_started() -> None:
    """A crawl makes many short-lived objects; there is no need to look at them so often."""
    if gc.get_threshold()[0] == _WHILE_STARTING:
        # The older generations get their turns sooner, or memory would creep up between them.
        gc.set_threshold(10_000, 2, 2)
