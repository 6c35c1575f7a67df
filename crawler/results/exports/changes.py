"""The pages that have come, changed or gone since a date."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from crawler.errors import CrawlError
from crawler.results.exports.order import Order, Receipt, writing
from crawler.results.exports.tables import writer_of
from crawler.results.versions import Version, changes_since
from crawler.store.warc import timestamp
from crawler.text import printable

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def export(order: Order) -> Receipt:
    since = moment(order.options["since"])
    order.catalog.require_pages()
    counts = Counter(dict.fromkeys(["new", "changed", "gone"], 0))

    def versions() -> Iterator[Version]:
        for version in changes_since(order.catalog, since):
            counts[version.change] += 1
            yield version

    with writing(order.to) as file:
        if order.format == "text":
            lines = (f"{each.at}  {each.change:<7}  {each.url}\n" for each in versions())
            file.writelines(printable(line).encode() for line in lines)
        else:
            rows = map(Version._asdict, versions())
            writer_of(order.format)(file, Version.__annotations__, rows)
    figures = ", ".join(f"{count:,} {change}" for change, count in counts.items())
    return Receipt(f"{figures}{f' since {since}' if since else ''}.", dict(counts))


def moment(typed: str | None) -> str:
    """In the form of the page log, whose times compare as text."""
    if not (text := (typed or "").strip()):
        return ""
    try:
        if ago := re.fullmatch(r"(\d+\.?\d*) *([smhdw])", text.lower()):
            return timestamp(datetime.now(UTC) - timedelta(**{_UNITS[ago[2]]: float(ago[1])}))
        moment = datetime.fromisoformat(text.upper().replace("/", "-"))
        return timestamp(moment if moment.tzinfo else moment.replace(tzinfo=UTC))
    except (ValueError, OverflowError):
        raise CrawlError(
            f"--since {typed} is not a date such as 2030-12-31 or 2030-12-31T18:00, "
            "nor an age such as 12h or 7d."
        ) from None
