"""When some pages changed."""

import math
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from crawler.errors import CrawlError
from crawler.store.page_log import read_page_logs
from crawler.web.urls import Url, make_key, parse_url


@dataclass(slots=True)
class ChangingPage:
    name: str
    """Its URL, if that is known."""
    times: list[float] = field(default_factory=list)
    weight: float = 1.0
    content_type: str = "text/html"
    size: int = 0

    @property
    def url(self) -> Url:
        url = parse_url(self.name) if "://" in self.name else None
        key = make_key("changes", self.name.encode())
        return url if isinstance(url, Url) else Url(key, "changes", "http://changes/")


@dataclass(slots=True)
class Changes:
    name: str
    pages: list[ChangingPage]
    start: float
    end: float
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if not self.count or self.end <= self.start:
            raise CrawlError(f"{self.name} has no changes, or all at one moment.")
        if not any(page.weight for page in self.pages):
            raise CrawlError(f"In {self.name}, every weight is 0.")
        for page in self.pages:
            page.times.sort()

    @property
    def count(self) -> int:
        return sum(len(page.times) for page in self.pages)

    @property
    def is_weighted(self) -> bool:
        return len({page.weight for page in self.pages}) > 1

    def fill_to(self, pages: int) -> None:
        """Add the pages that never change."""
        if pages < len(self.pages):
            raise CrawlError(f"--pages is {pages:,}, but {self.name} names {len(self.pages):,}.")
        weight = math.fsum(page.weight for page in self.pages) / len(self.pages)
        weight = weight if self.is_weighted else self.pages[0].weight
        self.pages += [ChangingPage(f"#{n}", [], weight) for n in range(len(self.pages), pages)]


def changes_of_job(folder: Path) -> Changes:
    """A change is put halfway between the visit that saw it and the one before."""
    visits = sorted(
        (
            datetime.fromisoformat(line.fetched_at).timestamp(),
            line.url,
            line.change or "new",
            line.content_type or "",
            line.length or 0,
        )
        for line in read_page_logs(folder)
        if line.change or (line.result == "done" and line.status == 200 and not line.role)
    )
    pages: dict[str, ChangingPage] = {}
    last: dict[str, tuple[float, str]] = {}
    for time, url, change, content_type, size in visits:
        if url not in pages:
            pages[url] = ChangingPage(url, content_type=content_type, size=size)
        elif change == "changed" or (change == "gone") != (last[url][1] == "gone"):
            pages[url].times.append((last[url][0] + time) / 2)
        last[url] = time, change
    if not any(page.times for page in pages.values()):
        raise CrawlError(
            f"Job {folder.name} has seen no page change yet. Let it run with -a recrawl=history "
            "until some have."
        )
    note = "A job sees at most one change a visit, so budgets above its own look too good."
    return Changes(folder.name, list(pages.values()), visits[0][0], visits[-1][0], [note])
