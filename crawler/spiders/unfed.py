"""A feed gets only what its run fetches. The summary tells how to get the rest from the store."""

import itertools
import shlex
from pathlib import Path
from urllib.parse import urlparse

from scrapy.settings import SETTINGS_PRIORITIES

from crawler.scheduling.feed_history import FeedHistory, numbered
from crawler.state.schedule import Schedule
from crawler.worker.context import JobContext

_EXPORTED = (".jsonl", ".jl", ".ndjson", ".csv")


async def advice_on_feeds(context: JobContext, is_over: bool) -> str:
    """Empty if no feed lacks pages. Call before the feeds begin, since that notes them."""
    frontier, settings = context.frontier, context.crawler.settings
    feeds = list(map(str, settings.getdict("FEEDS")))
    if not (feeds and frontier.counts.done and context.config.store):
        return ""
    if not is_over and (await frontier.roster.presence()).workers > 1:
        return ""  # Each worker's feed has its share.
    history = FeedHistory(frontier.roster, await frontier.roster.feeds())
    for uri in feeds:
        path = _single_file(uri)
        if path and path.is_file() and path.stat().st_size and history.has_file(path):
            continue
        if is_over:
            export = _export(context, "-" if uri == "stdout:" else _free_name(path))
            return f"got nothing, since no page was fetched. For the stored pages: {export}"
        if path:
            export = _export(context, _free_name(path, is_taken=True))
            return f"{path} lacks the pages of earlier runs. For all stored pages: {export}"
    return ""


async def changes_of_sync(context: JobContext) -> str:
    if not (sync := context.frontier.job.sync):
        return ""
    counts = await Schedule(context.frontier).changes()
    text = ", ".join(f"{counts[change]:,} {change}" for change in ("new", "changed", "gone"))
    if context.crawler.settings.getdict("FEEDS") or not counts:
        return text
    export = _export(context, _free_name(Path("changes.jsonl")), "--since", sync.unread_since)
    return f"{text}. For their records: {export}"


def _single_file(uri: str) -> Path | None:
    parsed = urlparse(uri)
    if parsed.scheme not in ("", "file") or "%(" in uri:
        return None
    path = Path(parsed.path if parsed.scheme else uri)
    return path if path.is_file() or not path.exists() else None


def _free_name(feed: Path | None, is_taken: bool = False) -> str:
    """An export would replace a file that exists."""
    path = feed or Path("pages.jsonl")
    if path.suffix.lower() not in _EXPORTED:
        path = path.with_suffix(".jsonl")
    names = [] if is_taken and path == feed else [str(path)]
    others = (numbered(path, f"all{n if n > 1 else ''}") for n in itertools.count(1))
    return next(name for name in itertools.chain(names, others) if not Path(name).exists())


def _export(context: JobContext, to: str, *options: str) -> str:
    settings = context.crawler.settings
    words = ["crawlrank", "export", "pages", "--job", context.frontier.job.name, *options]
    words += ["--to", to]
    for name in ("CRAWL_DIR", "CRAWL_STORE_URL"):
        if (settings.getpriority(name) or 0) > SETTINGS_PRIORITIES["addon"] and settings[name]:
            words += ["-s", f"{name}={settings[name]}"]
    return shlex.join(words)
