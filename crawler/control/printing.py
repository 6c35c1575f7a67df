"""A frontier's state in words and columns."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from crawler.console.display import time_span
from crawler.console.reports import labelled, revisits_text, tally
from crawler.strategies.content.strategy import REDIRECT, SITEMAP


def columns(headings: str, rows: Sequence[Sequence[object]]) -> str:
    """`headings` are parted by commas. Numbers stand to the right."""
    cells = [headings.split(","), *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    aligns = [str.ljust if isinstance(value, str) else str.rjust for value in rows[0]]
    return "\n".join(
        "  ".join(f(cell, n) for f, cell, n in zip(aligns, row, widths, strict=True)).rstrip()
        for row in cells
    )


def status_text(status: dict[str, Any]) -> str:
    at_limit = f", at its {status['ending']}" if status["ending"] not in (None, "complete") else ""
    queues = ("waiting", "processing", "done", "failed")
    text = labelled(
        {
            "Job": f"{status['job']} ({status['state']}{at_limit})",
            "Strategy": status["strategy"],
            "Queues": ", ".join(f"{status[queue]:,} {queue}" for queue in queues),
            "Workers": f"{status['workers']}, at {status['rate']:,.1f} pages/s",
            "Time": time_span(status["seconds"]),
            "Limits": ", ".join(f"{k}={v:,.10g}" for k, v in status["limits"].items()),
            "Harvest": "" if status["harvest"] is None else f"{status['harvest']:.0%} on topic",
            "Revisits": revisits_text(status["recrawl"]),
            "Failed": tally(Counter(status["failures"])),
            "Dropped": tally(Counter(status["drops"]), most=20),
            "Junk": tally(Counter(status["junk"])),
            "Blocked": "; ".join(" ".join(block.values()) for block in status["blocked"]),
        }
    )
    rows = [
        (
            *(host[name] for name in ("host", "waiting", "requested", "delay")),
            host["activity"] + (f" ({time_span(host['rests_for'])})" * (host["rests_for"] >= 1)),
        )
        for host in status["hosts"]
    ]
    return f"{text}\n\n{columns('Host,Waiting,Requested,Delay,Now', rows)}" if rows else text


def jobs_text(jobs: list[dict[str, Any]]) -> str:
    names = ("job", "state", "strategy", "waiting", "done", "failed", "workers")
    rows = [[job[name] for name in names] for job in jobs if "error" not in job]
    table = [columns(",".join(names).title(), rows)] if rows else []
    errors = [f"{job['job']}: {job['error']}" for job in jobs if "error" in job]
    return "\n".join(table + errors) or "There is no job."


def why_text(facts: dict[str, Any]) -> str:
    marks = [facts.get("junk"), *(name for name in ("noindex", "off_topic") if facts.get(name))]
    answer = f", HTTP {facts['status']}" if facts.get("status") else ""
    links = [
        link["url"]
        + (f" ({link['how']})" if link["how"] != "link" else "")
        + (f" (dropped by {link['dropped_by']})" if link["dropped_by"] else "")
        for link in facts["linked_from"]
    ]
    if (more := facts["links_in"] - len(links)) > 0:
        links.append(f"and {more:,} more")
    return labelled(
        {
            "URL": facts["url"],
            "State": ": ".join(filter(None, [facts["state"], facts.get("reason")])),
            "Score": _cell(facts.get("score", "")),
            "Depth": _cell(facts.get("depth", "")),
            **(_group_rows(facts["group"]) if "group" in facts else {}),
            "Ended": facts.get("fetched_at", "") + answer,
            "Title": facts.get("title") or "",
            "Moved to": facts.get("redirects_to", ""),
            "Marked": ", ".join(filter(None, marks)),
            "Copy of": facts.get("duplicate_of") or "",
            "Found on": f"\n{'':10}".join(links),
        }
    )


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.6g}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def _group_rows(group: dict[str, Any]) -> dict[str, str]:
    shape, requests, better = group["shape"], group["requests"], group["better_waiting"]
    given = f"new content in {group['new_content']:,} of {requests:,} requests"
    outlook = f"{group['value']:.2f} on a scale of 0 to 1, for new content and links to it"
    if group["waiting"]:
        outlook += f"; {better:,} waiting URLs promise more" if better else "; its host's best"
    return {
        "Group": f"URLs like {shape}{_origin(group['place'])}" if shape else "all other URLs",
        "Given": f"{given if requests else 'not tried yet'}; {group['waiting']:,} waiting",
        "Promise": outlook,
    }


def _origin(place: str) -> str:
    if place == REDIRECT:
        return ", reached by a redirect"
    if place.startswith(SITEMAP):
        return f", listed in the {place}"
    return f", linked from the markup {place}" if place else ""
