"""Writes a try at a URL into the job's folder: its WARC records and its line of the page log."""

from crawler.frontier.messages import Result, Role, Task
from crawler.recrawl.page_state import PageState
from crawler.store.page_log import PageLine
from crawler.store.warc import (
    Capture,
    Original,
    Revisit,
    WarcLocation,
    WarcWriter,
    digest_text,
    sha1_of,
    timestamp_of,
)
from crawler.store.writer import Store
from crawler.web.media import media_type
from crawler.worker.products import PageResult


class Archive:
    """Does nothing for a job that stores no pages. Raises StorageError."""

    def __init__(self, store: Store | None) -> None:
        self._store = store

    def write(self, result: PageResult) -> None:
        """Its line comes last, so that a line never names a record that is not there."""
        if not self._store:
            return
        line, capture, warc = page_line(result), result.fetched.capture, self._store.warc
        if capture:
            line.warc, line.offset, line.length = _write_record(warc, capture, result)
            if result.rendering.html and not result.version.is_unchanged:
                line.rendering = warc.write_rendering(capture, result.rendering.html)
        self._store.page_log.write(line)

    def write_unlogged(self, capture: Capture | None) -> None:
        """A response that is no try at a URL of the job, as robots.txt is not."""
        if self._store and capture:
            self._store.warc.write(capture)


def _write_record(warc: WarcWriter, capture: Capture, result: PageResult) -> WarcLocation:
    if not result.version.is_unchanged or result.links.is_redirect:
        return warc.append(result.records) if result.records else warc.write(capture)
    before = PageState.unpack(result.fetched.lease.page_state)
    if not before.payload:
        return warc.write(capture)
    if capture.status == 304:
        profile = Revisit.NOT_MODIFIED
    elif sha1_of(capture.body) == before.payload:
        profile = Revisit.SAME_PAYLOAD
    else:
        profile = Revisit.SAME_SUBSTANCE
    original = Original(capture.url, timestamp_of(before.stored_at), digest_text(before.payload))
    return warc.write_revisit(capture, profile, original)


def page_line(result: PageResult) -> PageLine:
    fetched, failure, links, classification = (
        result.fetched,
        result.failure,
        result.links,
        result.classification,
    )
    lease = fetched.lease
    line = PageLine(
        url=lease.href,
        result=failure.result if failure else Result.DONE,
        reason=failure.reason if failure else None,
        fetched_at=fetched.at,
        depth=lease.depth,
        score=lease.score,
        status=fetched.http_status,
        seconds=fetched.seconds,
        content_type=media_type(fetched.content_type) or None,
        role="sitemap" if links.is_sitemap else lease.role,
        junk=classification.junk,
        duplicate_of=classification.duplicate_of,
        text_hash=classification.text_hash,
        retracts=lease.retracts,
        seed=lease.seed,
        off_topic=classification.is_below_threshold,
        change=result.version.change,
        unrendered=result.rendering.failure,
        links=[url.href for url in links.followed],
        dropped={rule: [url.href for url in urls] for rule, urls in links.dropped.items()},
        embedded=[url.href for url, extra in links.embeds if extra.role is Role.ASSET],
        session_ids=list(links.session_ids),
        key=lease.key.hex(),
        has_requests=any(
            extra and extra.payload is not None
            for extra in (links.shared_extra, *links.extras.values())
        ),
        refused=lease.task is Task.REFUSE and not lease.tries,
    )
    line.links += [url.href for url, extra in links.embeds if extra.role is Role.SITEMAP]
    if lease.page_state and line.result is Result.FAILED and 300 <= (line.status or 0) < 400:
        line.status = None  # The page stands, but readers would take it to have moved.
    if page := result.page:
        line.title, line.canonical, line.noindex = page.title, page.canonical, page.noindex
        if classification.is_on_topic is not None:
            line.relevance, line.category = page.relevance, page.category
    return line
