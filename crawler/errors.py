"""Errors that a user can act on."""

import asyncio
from collections.abc import Iterable
from difflib import get_close_matches


class CrawlError(Exception):
    """Ends the command with its message, no traceback and a non-zero exit."""


def raise_if_cancelled() -> None:
    """If this task has been. Otherwise a CancelledError is just an error of the user's code."""
    if (task := asyncio.current_task()) and task.cancelling():
        raise asyncio.CancelledError


def unknown(kind: str, given: str, choices: Iterable[str]) -> CrawlError:
    """The error for a mistyped name, with the likeliest fix."""
    names = list(choices)
    guess = get_close_matches(given.lower(), names, n=1)
    hint = f" Did you mean {guess[0]}?" if guess else ""
    return CrawlError(f"Unknown {kind} {given!r}.{hint} Choose from: {', '.join(names)}.")
