"""Says in the log when a script has changed a host's pace."""

import logging
from typing import Literal

from msgspec import Struct

logger = logging.getLogger("crawlrank")


class PaceNotice(Struct, frozen=True):
    kind: Literal["overloaded", "recovered"]
    name: str
    """Of the host."""
    concurrency: int = 0
    delay: float = 0.0
    latency: float = 0.0
    latency_after: float = 0.0

    def log(self) -> None:
        if self.kind == "recovered":
            logger.warning("%s copes with our load again, so it gets its full pace.", self.name)
            return
        pause = f", with a pause of {self.delay:.2g} s after each" if self.delay else ""
        logger.warning(
            "Slowing down for %s: its answers take %.2f s under our load, and %.2f s under less. "
            "It now gets %s at a time%s.",
            self.name,
            self.latency,
            self.latency_after,
            "one request" if self.concurrency == 1 else f"{self.concurrency} requests",
            pause,
        )
