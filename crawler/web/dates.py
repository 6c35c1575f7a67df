"""Dates as HTTP writes them."""

import contextlib
from email.utils import mktime_tz, parsedate_tz


def epoch_of(http_date: bytes) -> float | None:
    with contextlib.suppress(ValueError, OverflowError):
        parsed = parsedate_tz(http_date.decode("latin-1"))
        return parsed and mktime_tz(parsed)
    return None
