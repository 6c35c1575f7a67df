"""What a worker says at the start and at the end."""

from collections import Counter
from pathlib import Path
from typing import Any

from msgspec.structs import asdict

from crawler.config.plan import Plan
from crawler.console.display import Progress, time_span
from crawler.frontier.counts import Counts
from crawler.frontier.frontier import Frontier
from crawler.frontier.job import Job, Politeness, Recrawl
from crawler.frontier.messages import Ending
from crawler.state.moved_seeds import MOST_MOVES, moved_seeds
from crawler.state.schedule import Schedule
from crawler.web.scope import AUTO

FASTER = "-s DOWNLOAD_DELAY=0 -s CONCURRENT_REQUESTS_PER_DOMAIN=16"
SHOWN = 5
NOTHING_SUCCEEDED = "No seed led to a page"


def opening(job: Job, is_new: bool, areas: list[str], has_contact: bool) -> str:
    identity, polite = job.identity, job.politeness
    about = {name: getattr(identity, name) for name in ("topic", "examples", "model", "threshold")}
    limits = {name: value for name, value in asdict(job.limits).items() if value is not None}
    standing = f"run {job.run.number}" if job.run.number > 1 else "new" if is_new else "continued"
    rows = {
        "Job": f"{job.name} ({standing})",
        "Strategy": f"{identity.strategy} {identity.weights or ''}".strip(),
        "Topic": "; ".join(f"{k} {v}".removeprefix("topic ") for k, v in about.items() if v),
        "Scope": _scope(job, areas),
        "Limits": ", ".join(
            name if value is True else f"{name}={value:,.10g}" for name, value in limits.items()
        ),
        "Recrawl": "one sync: every page is checked" if job.sync else _recrawl(job.recrawl),
        "Delay": f"{polite.delay:g} s between requests to a host, {polite.concurrency} at a time"
        + ("" if polite.obey_robots else "; robots.txt is ignored"),
        "Throttle": _throttle(polite),
        "Faster": f"on a site of your own, add {FASTER}" if polite.delay else "",
        "Contact": "" if has_contact else "tell site owners who you are: -s CRAWL_CONTACT=URL",
    }
    return labelled(rows)


def progress_of(frontier: Frontier, workers: int) -> Progress:
    counts, statuses = frontier.counts, [each.status for each in frontier.partitions]
    to_fetch = counts.waiting + counts.processing
    if (budget := statuses[0].max_pages) is not None:
        ended = sum(s.budget_used - s.budget_pending for s in statuses)
        to_fetch = min(to_fetch, max(budget - ended, 0))
    is_sync = bool(frontier.job.sync)
    # Without a policy, the count is that of an earlier run.
    revisits = int(frontier.total("revisits")) if frontier.job.recrawl.policy else 0
    if is_sync and revisits:  # At most: a sync that was resumed has checked some before.
        to_fetch = max(to_fetch, int(frontier.total("scheduled")) - revisits)
    return Progress(counts, to_fetch, workers, int(frontier.total("ended")), is_sync, revisits)


async def summary(
    frontier: Frontier,
    plan: Plan,
    ending: Ending | None,
    was_over: bool,
    cause: str,
    findings: dict[str, str],
) -> str:
    counts, name = frontier.counts, frontier.job.name
    elapsed = time_span(max(each.status.elapsed for each in frontier.partitions))
    if not ending:
        without = f" without {plan.spelling('fresh', 'true')}" if plan.fresh else ""
        headline = f"Stopped job {name}. Run the same command{without} to resume it."
    elif was_over:
        headline = f"Job {name} has already finished{_because(ending)}."
    else:
        headline = f"Finished job {name} in {elapsed}{_because(ending)}."
    advice = []
    if ending is Ending.MAX_TIME and frontier.job.recrawl.policy:
        advice.append("to go on, run the same command")
    elif ending is Ending.UNTIL_DRY:
        advice.append(f"to fetch the rest, give {plan.spelling(ending, 'false')}")
    elif ending and ending is not Ending.COMPLETE:
        direction = "lower" if ending is Ending.MIN_SCORE else "higher"
        advice.append(f"to go on, give a {direction} limit, or {plan.spelling(ending, 'none')}")
    recrawl = frontier.job.recrawl
    is_single_pass = recrawl.policy and recrawl.once and not frontier.job.sync
    if ending and is_single_pass and not frontier.total("revisits"):
        advice.append(f"no revisit was due; to check every page now: crawlrank sync --job {name}")
    if was_over:
        advice.append(f"to crawl it afresh, add {plan.spelling('fresh', 'true')}")
    left = counts.waiting + counts.processing + counts.too_deep
    rows = {
        "Pages": f"{counts.done:,} done, {counts.failed:,} failed, {left:,} waiting",
        "Cause": cause,
        "Moved": _moves_text(await moved_seeds(frontier)),
        "Failed": tally(await frontier.tally("failures")),
        "Dropped": tally(await frontier.tally("drops"), most=20),
        "Junk": tally(await frontier.tally("junk")),
        "Content": "" if frontier.job.sync else _content(counts, plan, ending),
        "Harvest": f"{counts.on_topic:,} of {counts.judged:,} pages on topic"
        if counts.judged
        else "",
        "Revisits": revisits_text(await Schedule(frontier).standing()),
        **findings,
        "Next": "; ".join(advice),
    }
    return f"{headline}\n{labelled(rows)}"


def nothing_succeeded(frontier: Frontier) -> bool:
    counts = frontier.counts
    return counts.done <= counts.signposts and not (counts.waiting or counts.processing)


async def failure_of(frontier: Frontier) -> str | None:
    """Why a job that has come to its end is no success, if it is none."""
    if nothing_succeeded(frontier):
        causes = tally(await frontier.tally("failures"))
        if rules := tally(await frontier.tally("drops")):
            causes = "; ".join(filter(None, [causes, f"kept out by {rules}"]))
        return f"{NOTHING_SUCCEEDED}: {causes or 'they lead nowhere'}."
    recrawl, schedule = frontier.job.recrawl, Schedule(frontier)
    if recrawl.policy and recrawl.once and await schedule.has_learnt_nothing():
        return f"Every revisit of this pass failed: {tally(await schedule.failures())}."
    return None


def tally(counts: Counter[str], most: int = SHOWN) -> str:
    parts = [f"{name} ({count:,})" for name, count in counts.most_common(most)]
    return ", ".join(parts) + (f" and {len(counts) - most} more" if len(counts) > most else "")


def revisits_text(standing: dict[str, Any] | None) -> str:
    if not standing or not (standing["revisits"] or standing["pages"]):
        return ""
    text = f"{standing['revisits']:,} in this run, of which {standing['changed']:,} found a change"
    if failures := Counter(standing["failures"]):
        text += f" and {failures.total():,} failed: {tally(failures)}"
    if standing["is_sync"] or standing["freshness"] is None:
        return text
    return (
        f"{text}; one a page every {time_span(standing['mean_interval'])} on average; "
        f"an estimated {standing['freshness']:.0%} of {standing['pages']:,} are fresh"
    )


def _content(counts: Counts, plan: Plan, ending: Ending | None) -> str:
    if not counts.appraised:
        return ""
    text = f"{counts.new_content:,} of {counts.appraised:,} requests gave new content"
    if counts.has_run_dry and ending is not Ending.UNTIL_DRY:
        text += f"; the crawl has run dry, where {plan.spelling('until_dry', 'true')} stops it"
    return text


def _moves_text(targets: dict[str, str]) -> str:
    text = ", ".join(f"{seed} to {target}" for seed, target in sorted(targets.items())[:SHOWN])
    if len(targets) <= SHOWN:
        return text
    return f"{text} and {'at least ' * (len(targets) >= MOST_MOVES)}{len(targets) - SHOWN:,} more"


def _throttle(polite: Politeness) -> str:
    parts = (
        [f"{len(polite.slots):,} DOWNLOAD_SLOTS with rules of their own"] if polite.slots else []
    )
    if auto := polite.autothrottle:
        parts.append(
            f"AutoThrottle aims at {auto.target_concurrency:g} at a time, "
            f"with a delay of {polite.delay:g} to {auto.max_delay:g} s"
        )
    return "; ".join(parts)


def _recrawl(recrawl: Recrawl) -> str:
    if not recrawl.policy:
        return ""
    budget = "each page once a day on average"
    if rate := recrawl.rate:
        budget = f"{rate:,.6g} a second" if rate >= 1 else f"{rate * 86400:,.6g} a day"
    once = "; one pass" if recrawl.once else ""
    return f"{recrawl.policy}; {budget}; a page at most every {recrawl.least:g} s{once}"


def skipped_lines(file: Path, numbers: list[int]) -> str:
    shown = ", ".join(map(str, numbers[:20]))
    more = f" and {len(numbers) - 20:,} more" if len(numbers) > 20 else ""
    return f"Skipped in {file}, as not a URL: line{'s' * (len(numbers) > 1)} {shown}{more}."


def _because(ending: Ending) -> str:
    if ending is Ending.UNTIL_DRY:
        return ", since it has run dry"
    return "" if ending is Ending.COMPLETE else f", at its {ending}"


def _scope(job: Job, areas: list[str]) -> str:
    identity = job.identity
    kind = identity.scope
    if kind == AUTO:
        kind = "host" if all(area.count("/") == 1 for area in areas) else "prefix"
    more = f" and {len(areas) - 3:,} more" if len(areas) > 3 else ""
    parts = [f"{kind} {', '.join(areas[:3])}{more}".strip()]
    parts += [f"{rule} {text}" for rule in ("allow", "deny") if (text := getattr(identity, rule))]
    return "; ".join(parts)


def labelled(rows: dict[str, str]) -> str:
    return "\n".join(f"{name + ':':<10}{text}" for name, text in rows.items() if text)
