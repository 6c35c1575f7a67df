"""Why a crawl has far fewer pages than it saw links to, and what would change that."""

from collections import Counter
from typing import NamedTuple

from crawler.config.plan import Plan
from crawler.frontier.frontier import Frontier
from crawler.frontier.messages import Ending
from crawler.state.moved_seeds import moved_seeds
from crawler.state.unfollowed import OTHER_SITE, SAME_HOST, SAME_SITE
from crawler.web.urls import origin_of

# Any site links to others, so it takes more of those to be the news.
OTHER_SITES_A_PAGE = 4


class Cause(NamedTuple):
    fate: str
    """Completes "30 URLs ..."."""
    remedy: str
    needs_new_job: bool = False


_OWN_SITE = "On a site of your own, give"
_THEN_RETRY = ", then run `frontier retry`"
_TRAP = Cause("were taken for a trap", "If they are real pages, give -a cut_traps=false", True)
_OVER_LIMIT = Cause("are past the limits on a page or a sitemap", "Give them in a file: -a seeds=")
_BY_RULE = {
    SAME_HOST: Cause(
        "are outside the scope, on a seed's host", "To take them, give -a scope=host", True
    ),
    SAME_SITE: Cause(
        "are outside the scope, on other hosts of the site", "Give -a scope=domain", True
    ),
    OTHER_SITE: Cause(
        "are outside the scope, on other sites", "To go there, give -a scope=any", True
    ),
    "allow": Cause("do not match allow", "Give a wider -a allow=", True),
    "deny": Cause("match deny", "Give a narrower -a deny=", True),
    "nofollow": Cause("are marked nofollow", f"{_OWN_SITE} -a nofollow=ignore", True),
    "off topic": Cause(
        "lie behind pages that are off topic",
        "Give a higher -a max_off_topic= or a lower -a threshold=",
        True,
    ),
    "repeating path": _TRAP,
}
# The frontier counts these once for each URL.
_BY_DROP = {
    "trap": _TRAP,
    "robots.txt": Cause(
        "are disallowed by robots.txt",
        f"{_OWN_SITE} -s ROBOTSTXT_OBEY=false and start over with {{fresh}}",
    ),
    "unwanted type": Cause(
        "are files of an unwanted type", "Name their types, as in -a types=pdf,images", True
    ),
    "blocked": Cause("are blocked", "`frontier unblock` puts them back"),
    "frontier full": Cause("were shed by a full frontier", "Give a higher -s MAX_WAITING_URLS="),
    "too many links": _OVER_LIMIT,
    "sitemap too long": _OVER_LIMIT,
}
_WALL = (
    "No argument gets round a wall: ask the site's owner, name yourself with -s CRAWL_CONTACT=, "
    "or try later with a longer -s DOWNLOAD_DELAY="
)
# By words in the reason for a failure. The first that fits counts.
_REMEDIES = {
    ("ALLOW_NETWORKS",): "Name their network in -s ALLOW_NETWORKS=" + _THEN_RETRY,
    ("MAX_HOST_DELAY",): "Give a higher -s MAX_HOST_DELAY=" + _THEN_RETRY,
    ("too large",): "Give a higher -s DOWNLOAD_MAXSIZE=" + _THEN_RETRY,
    ("timeout",): "Give a higher -s DOWNLOAD_TIMEOUT=" + _THEN_RETRY,
    ("too many redirects",): "If they end at all, give a higher -s REDIRECT_MAX_TIMES=",
    (
        "HTTP 401",
        "not open to this login",
    ): "If you have an account that opens them, give -a login=",
    ("challenge", "maintenance", "wall", "host keeps", "one answer", "HTTP 202"): _WALL,
    ("HTTP 403", "HTTP 429"): _WALL,
    ("HTTP 404", "HTTP 410"): "`export broken-links` lists the pages that link to them",
}
_OTHER_FAILURE = "`frontier retry` puts them back"
_REDIRECTED = Cause(
    "redirect to no new page", "If that is to a sign-in page, give -a login=", needs_new_job=True
)


async def main_cause(
    frontier: Frontier, plan: Plan, ending: Ending | None, unfollowed: Counter[str]
) -> str:
    """Empty unless the job has ended, and fewer than half of its URLs gave a page."""
    if not ending:
        return ""
    counts = frontier.counts
    # Assets are done without a share of the budget.
    pages = max(min(counts.done, int(frontier.total("budget_used"))) - counts.signposts, 0)
    missed = await _missed(frontier, plan, ending, unfollowed)
    missed[_REDIRECTED] = max(counts.signposts - max(pages, counts.seeds), 0)
    if missed.total() <= pages:
        if unfollowed[OTHER_SITE] <= OTHER_SITES_A_PAGE * pages:
            return ""
        missed[_BY_RULE[OTHER_SITE]] = unfollowed[OTHER_SITE]
    [(cause, count)] = missed.most_common(1)
    fresh = plan.spelling("fresh", "true")
    remedy = cause.remedy.format(fresh=fresh)
    if cause is _BY_RULE[SAME_HOST] and (moves := await moved_seeds(frontier)):
        origin = origin_of(min(moves.values()))
        remedy = f"For all of a host that a seed has moved to, give -a seeds={origin}/"
    elif cause.needs_new_job and plan.job:
        remedy += f" and start over with {fresh}"
    return f"{count:,} of the {pages + missed.total():,} URLs found {cause.fate}. {remedy}"


async def _missed(
    frontier: Frontier, plan: Plan, ending: Ending, unfollowed: Counter[str]
) -> Counter[Cause]:
    """Less the links to other sites."""
    missed: Counter[Cause] = Counter()
    for rule, count in unfollowed.items():
        missed[_BY_RULE[rule]] += count if rule != OTHER_SITE else 0
    for rule, count in (await frontier.tally("drops")).items():
        if rule in _BY_DROP:
            missed[_BY_DROP[rule]] += count
    for reason, count in (await frontier.tally("failures")).items():
        fitting = (text for words, text in _REMEDIES.items() if any(w in reason for w in words))
        missed[Cause(f"failed: {reason}", next(fitting, _OTHER_FAILURE))] += count
    missed[_limit(Ending.MAX_DEPTH, plan)] += frontier.counts.too_deep
    # What a strategy scores below 0, as `forum` does copies, it means to leave out.
    if not (ending is Ending.MIN_SCORE and frontier.job.limits.min_score == 0):
        missed[_limit(ending, plan)] += frontier.counts.waiting + frontier.counts.processing
    return missed


def _limit(limit: Ending, plan: Plan) -> Cause:
    if limit is Ending.UNTIL_DRY:
        return Cause(f"are held back by {limit}", f"Give {plan.spelling(limit, 'false')}")
    direction = "lower" if limit is Ending.MIN_SCORE else "higher"
    return Cause(f"are held back by {limit}", f"Give a {direction} {plan.spelling(limit, '')}")
