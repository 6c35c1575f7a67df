"""Why a URL was fetched, or was not: what the frontier and the store know of it."""

import heapq
from collections import Counter
from pathlib import Path
from typing import Any

from msgspec.structs import asdict

from crawler.control.status import brief_status
from crawler.control.steering import keys_of, read_url
from crawler.frontier import views
from crawler.frontier.frontier import Frontier
from crawler.frontier.job import Job
from crawler.frontier.messages import Ending, UrlState
from crawler.jobs.scope import CrawlScope
from crawler.results.catalog import Catalog, open_catalog
from crawler.results.entries import EMBEDDED, Entry, State
from crawler.store.folder import read_marker
from crawler.web.urls import Url

_STATES = {
    **dict.fromkeys([UrlState.QUEUED, UrlState.LATER, UrlState.HELD], "waiting"),
    **{UrlState.LEASED: "processing", UrlState.DONE: "done"},
    **{UrlState.FAILED: "failed", UrlState.SKIPPED: "skipped", UrlState.LOST: "lost"},
}
_FORGETTING_RULES = ("trap", "frontier full")
# From this place in a queue on, the count may be from a sample: see host_queues.lua.
_LEAST_ESTIMATED = 500


def stored_facts(folder: Path, job_id: str | None, typed: str, most: int) -> dict[str, Any]:
    """What the page logs say, if `folder` holds the job's. The first to link to it come first."""
    url, marker = read_url(typed), read_marker(folder)
    facts = {"url": url.href, "state": "unknown", "linked_from": [], "links_in": 0}
    if not marker or job_id not in (None, marker["id"]):
        return facts
    with open_catalog(folder) as catalog:
        if not (node := catalog.node_of(url.href)):
            return facts
        facts |= _referrers(catalog, node, most)
        return facts | _fate(catalog, entry) if (entry := catalog.entry(node)) else facts


async def explain(frontier: Frontier, facts: dict[str, Any]) -> dict[str, Any]:
    """`stored_facts`, with what the frontier knows, which is newer."""
    url = read_url(facts["url"])
    keys = keys_of(frontier, facts["url"])
    found = await views.look_up(frontier, keys, url.host, counts_ahead=True)
    if view := next(iter(found.values()), None):
        state = _STATES[view.state]
        stored_reason = facts.get("reason") if state == facts["state"] else None
        blocks = (f"blocked: {each}" for each in frontier.job.blocks if each.covers(url))
        reason = next(blocks, None) or view.reason or await _why_it_waits(frontier, view)
        reason = reason or stored_reason
        if view.group:
            facts = facts | {"group": asdict(view.group)}
        return facts | {"state": state, "reason": reason, "score": view.score, "depth": view.depth}
    if facts["state"] != "unknown":
        return facts
    if facts["links_in"]:  # A link was followed, and yet there is no record.
        rules = [rule for rule in await frontier.tally("drops") if rule in _FORGETTING_RULES]
        return facts | {"state": "dropped", "reason": " or ".join(rules)} if rules else facts
    rule = await _rule_against(frontier, url)
    unlinked = "no stored page links to it"
    return facts | {"reason": f"{unlinked}, and {rule} would drop it" if rule else unlinked}


def standstill(job: Job, status: dict[str, Any]) -> str | None:
    """Why none of the job's waiting URLs is being fetched, if that is so."""
    ending, budget = status["ending"], job.limits.max_pages
    if ending == Ending.COMPLETE:
        return None
    if ending == Ending.MAX_PAGES and budget is not None:
        return f"the job's budget of {budget:,} page{'s' * (budget > 1)} is spent"
    if ending:
        return f"the job has reached its {ending}"
    if job.paused:
        return "the job is paused"
    return None if status["workers"] else "the job has no worker"


def _referrers(catalog: Catalog, node: int, most: int) -> dict[str, Any]:
    rules: Counter[str | None] = Counter()

    def rows() -> Any:
        for link in catalog.links_to(node):
            if source := catalog.entry(link.source):
                rules[link.rule] += 1
                how = "redirect" if source.state is State.REDIRECT else "link"
                how = "sitemap" if source.state is State.SITEMAP else how
                how, rule = (EMBEDDED, None) if link.rule == EMBEDDED else (how, link.rule)
                yield source.line.fetched_at, source.url, how, rule or ""

    first = heapq.nsmallest(most, rows())
    facts: dict[str, Any] = {
        "linked_from": [
            {"url": url, "how": how, "dropped_by": rule or None} for _, url, how, rule in first
        ],
        "links_in": rules.total(),
    }
    if rules and not (rules[None] or rules[EMBEDDED]):
        facts |= {"state": "dropped", "reason": ", ".join(map(str, rules))}
    return facts


def _fate(catalog: Catalog, entry: Entry) -> dict[str, Any]:
    line = entry.line
    names = "url reason score depth fetched_at status title junk duplicate_of relevance".split()
    facts = {name: getattr(line, name) for name in names} | {"state": line.result}
    if entry.state is State.REDIRECT:
        facts["redirects_to"] = catalog.url_of(catalog.destination(entry.node))
    return facts | {"noindex": line.noindex, "off_topic": line.off_topic}


async def _why_it_waits(frontier: Frontier, view: views.UrlView) -> str | None:
    least = frontier.job.limits.min_score
    if view.state is UrlState.HELD:
        return "it is deeper than max_depth"
    if view.state not in (UrlState.QUEUED, UrlState.LATER):
        return None
    if view.state is UrlState.QUEUED and least is not None and view.score < least:
        return "its score is below min_score"
    status = await brief_status(frontier)
    if not (reason := standstill(frontier.job, status)):
        return _place_of(view)
    return reason if status["ending"] else f"{_place_of(view)}, and {reason}"


def _place_of(view: views.UrlView) -> str:
    if view.state is UrlState.LATER:
        return (
            "to be tried again"
            if view.tries
            else "for its host to answer, or for its download slot"
        )
    if not view.ahead:
        return "next in its group" if view.group else "next on its host"
    about = "about " if view.ahead >= _LEAST_ESTIMATED else ""
    return f"behind {about}{view.ahead:,} of its {'group' if view.group else 'host'}'s URLs"


async def _rule_against(frontier: Frontier, url: Url) -> str | None:
    scope = CrawlScope(frontier)
    await scope.catch_up()
    return scope.rules.rule_against(url)
