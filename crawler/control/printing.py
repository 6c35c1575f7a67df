"""A frontier's state in words and columns."""

import math
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from crawler.console.display import time_span
from crawler.console.reports import labelled, revisits_text, tally
from crawler.control.deleting import Deletion, Target
from crawler.store.storage import whereabouts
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
            "Workers": f"{status['workers']}, at {status['rate']:,.1f} pages/s"
            + "".join(f"\n{'':10}{_worker_text(each)}" for each in status["roster"]),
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
    rows = [
        [
            *(job[name] for name in names),
            *(_local_time(job[name]) for name in ("created", "last_active")),
            *(_size(job[name]) for name in ("redis_bytes", "stored_bytes")),
        ]
        for job in jobs
        if "error" not in job
    ]
    headings = ",".join(names).title() + ",Created,Last active,In Redis,Stored"
    table = [columns(headings, rows)] if rows else []
    errors = [f"{job['job']}: {job['error']}" for job in jobs if "error" in job]
    return "\n".join(table + errors) or "There is no job."


def deletion_question(deletion: Deletion) -> str:
    parts = []
    for target in deletion.targets:
        pages = _pages(target) if deletion.with_pages else ""
        if not target.frontier:
            parts.append(f"the {pages}, whose job is not in Redis")
            continue
        counts = target.frontier.counts
        queues = f"{counts.done:,} done, {counts.waiting:,} waiting"
        parts.append(
            f"the frontier of job {target.name} ({queues}){pages and f', and its {pages}'}"
        )
    if len(parts) == 1:
        return f"Delete {parts[0]}?"
    return "".join(f"- {part}\n" for part in parts) + f"Delete all {len(parts)}?"


def deleted_text(target: Target, with_pages: bool) -> str:
    if not target.frontier:
        return f"Deleted the {_pages(target)}."
    if not target.folder:
        return f"Deleted job {target.name}."
    if with_pages:
        return f"Deleted job {target.name}, and its {_pages(target)}."
    return f"Deleted job {target.name}. Its stored pages stay in {whereabouts(target.folder)}."


def _pages(target: Target) -> str:
    return f"stored pages in {whereabouts(target.folder)}" if target.folder else ""


def _local_time(iso: str | None) -> str:
    return datetime.fromisoformat(iso).astimezone().strftime("%Y-%m-%d %H:%M") if iso else "?"


def _size(count: int | None) -> str:
    """Of one width, so that the units stand in a line."""
    if count is None:
        return f"{'?':>8}"
    for unit, size in (("TB", 1e12), ("GB", 1e9), ("MB", 1e6)):
        if count >= 0.9995 * size:
            return f"{count / size:5.1f} {unit}"
    return f"{math.ceil(count / 1000):5} kB"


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


def _worker_text(worker: dict[str, Any]) -> str:
    label = f", labelled {worker['label']}" if worker["label"] else ""
    return f"{worker['worker']} on {worker['where']}{label}: {worker['version']}"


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
