"""The settings of rendering, checked and typed; and what it needs installed."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TypeVar

from scrapy.settings import BaseSettings

from crawler.config import values
from crawler.errors import CrawlError

T = TypeVar("T")

MB = 1024 * 1024
# It opens a profile, as each page needs, for much less CPU than a whole browser does.
HEADLESS_SHELL = "chromium-headless-shell"
BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")


@dataclass(frozen=True)
class Options:
    browser: str
    pages: int
    seconds: float
    scrolls: int
    max_requests: int
    max_bytes: int
    max_memory: int


def find_browser() -> str | None:
    return next(filter(None, map(shutil.which, (HEADLESS_SHELL, *BROWSERS))), None)


def read_options(settings: BaseSettings) -> Options:
    def read(name: str, default: int, parser: Callable[[str], T]) -> T:
        return values.parse(name, settings.get(name, default), parser)

    return Options(
        browser=_require_browser(settings.get("RENDER_BROWSER")),
        pages=read("RENDER_PAGES", 4, values.whole(1, 256)),
        seconds=read("RENDER_TIMEOUT", 30, values.duration(1)),
        scrolls=read("RENDER_SCROLLS", 10, values.whole(0)),
        max_requests=read("RENDER_MAX_REQUESTS", 100, values.whole(0)),
        max_bytes=read("RENDER_MAX_MB", 30, values.whole(1)) * MB,
        max_memory=read("RENDER_MEMORY_MB", 2048, values.whole(256)) * MB,
    )


def _require_browser(named: str | None) -> str:
    browser = shutil.which(Path(named).expanduser()) if named else find_browser()
    missing = []
    if not find_spec("playwright"):
        missing.append("Rendering needs the `render` extra: pip install 'crawlrank[render]'.")
    if named and not browser:
        missing.append(f"RENDER_BROWSER is {named}, which is no program. Name a Chromium.")
    elif not browser:
        missing.append(
            "Rendering needs Chromium, and none is on PATH. Install it (apt install chromium), "
            "or name one with -s RENDER_BROWSER=PATH."
        )
    if missing or not browser:
        raise CrawlError(" ".join(missing))
    return browser
