"""Says in the log when a script has changed a host's pace."""

import logging
from typing import Literal

from msgspec import Struct

from crawler.text import printable

logger = logging.getLogger("crawlrank")
AUTOTHROTTLE_LOGGER = "scrapy.extensions.throttle"


class PaceNotice(Struct, frozen=True):
    kind: Literal["overloaded", "recovered", "autothrottle"]
    name: str
    """Of the host or the download slot."""
    concurrency: int = 0
    delay: float = 0.0
    delay_before: float = 0.0
    latency: float = 0.0
    latency_after: float = 0.0
    size: int = 0

    def log(self) -> None:
        if self.kind == "recovered":
            logger.warning("%s copes with our load again, so it gets its full pace.", self.name)
        elif self.kind == "overloaded":
            self._log_overload()
        else:
            self._log_adjustment()

    def _log_adjustment(self) -> None:
        """With the fields and under the name of Scrapy's line, for those who search logs for it."""
        change = round(1000 * (self.delay - self.delay_before))
        parts = (
            f"slot: {printable(self.name)}",
            f"conc:{self.concurrency:2}",
            f"delay:{1000 * self.delay:5.0f} ms ({change:+})",
            f"latency:{1000 * self.latency:5.0f} ms",
            f"size:{self.size:6} bytes",
        )
        logging.getLogger(AUTOTHROTTLE_LOGGER).info("%s", " | ".join(parts))

    def _log_overload(self) -> None:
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
