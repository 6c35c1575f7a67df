"""Which URLs a response leads on to, and under what rule the others are dropped."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence

from msgspec.structs import replace

from crawler.frontier.messages import Extra, Lease, Result, Role
from crawler.pages.links import distinct_urls
from crawler.pages.page import Page
from crawler.scheduling.link_spider import JobContext
from crawler.scheduling.visit import Visit
from crawler.web.cookies import cookies_from
from crawler.web.hosts import site_of
from crawler.web.sitemaps import Sitemap, latest_time_of
from crawler.web.traps import repeats_itself
from crawler.web.urls import LinkResolver, Url, make_key

KEY_BYTES = 9
# Sitemap indexes in indexes, and style sheets that import others, with their redirects.
MAX_CHAIN = 8
# A redirect may come back to a URL, for the server to see its cookie or its own spelling.
MAX_RETURNS = 2
MOST_REMEMBERED = 20_000
PERMANENT = frozenset({301, 308})
# Ends the trail of redirects that have come from a revisit to a seed.
_REVISITED = bytes(KEY_BYTES)


def trail_of(lease: Lease) -> list[bytes]:
    keys = (
        lease.redirect_chain[at : at + KEY_BYTES]
        for at in range(0, len(lease.redirect_chain), KEY_BYTES)
    )
    return [key for key in keys if key != _REVISITED]


def is_seed(lease: Lease) -> bool:
    """Or what a seed redirects to."""
    return lease.depth == 0 and not lease.role


def _is_of_revisit(seed: Lease) -> bool:
    return seed.is_revisit or seed.redirect_chain.endswith(_REVISITED)


class Follower:
    def __init__(self, context: JobContext, rules: Sequence[Callable[[Url], str | None]]) -> None:
        self._more_rules = rules
        self._admitted: set[int] = set()
        self._context = context
        self._job = context.frontier.job
        self._bounds = context.bounds
        self._scope = context.bounds.scope

    def follow_links(self, visit: Visit, page: Page) -> None:
        lease, outcome = visit.lease, visit.outcome
        if is_seed(lease):
            self._settle_seed(lease, page.refresh)
        outcome.drops = page.drops
        visit.drop("nofollow", page.barred)
        outcome.links = self._admit(visit, page.links)
        if visit.is_off_topic and not is_seed(lease):
            outcome.off_topic_hops = lease.off_topic_hops + 1
            if outcome.off_topic_hops > self._job.identity.max_off_topic:
                visit.drop("off topic", outcome.links)
                outcome.links = ()
        if page.embedded and not visit.is_off_topic:
            self._set_aside(visit, page.embedded, Role.ASSET)

    def follow_sitemap(self, visit: Visit, sitemap: Sitemap) -> None:
        lease, outcome, page = visit.lease, visit.outcome, Page()
        # As /feed/: no folder of pages.
        if is_seed(lease) and lease.href.endswith("/") and not _is_of_revisit(lease):
            self._bounds.widen([self._scope.whole_area_of(lease.url)])
        urls = distinct_urls(sitemap.hrefs, self._resolver(lease.href), lease.url, page)
        outcome.is_sitemap = True
        outcome.drops = page.drops + Counter({"sitemap too long": sitemap.surplus})
        if sitemap.is_index:
            self._set_aside(visit, urls, Role.SITEMAP)
        else:
            outcome.links = self._admit(visit, urls)
            outcome.shared_extra = Extra(role=Role.LISTED)
        if lease.page_state is not None:
            self._pass_on_dates(visit, sitemap)

    def _pass_on_dates(self, visit: Visit, sitemap: Sitemap) -> None:
        outcome, resolve = visit.outcome, self._resolver(visit.lease.href).resolve
        dates = {resolve(href): latest_time_of(text) for href, text in sitemap.lastmods.items()}
        outcome.embeds = [(url, replace(e, lastmod=dates.get(url))) for url, e in outcome.embeds]
        outcome.extras = {
            place: Extra(role=Role.LISTED, lastmod=dates[url])
            for place, url in enumerate(outcome.links)
            if url in dates
        }

    def follow_robots(self, visit: Visit, sitemaps: list[str]) -> None:
        url, mode, page = visit.lease.url, self._job.identity.sitemaps, Page()
        # These limits go by the path from a seed, and a listed URL has none.
        goes_by_path = self._job.limits.max_depth is not None or self._job.identity.threshold
        if mode == "off" or goes_by_path or visit.lease.role:
            return
        if self._scope.covers_host(url):
            hrefs = [*sitemaps, *(["/sitemap.xml"] if mode == "guess" else [])]
            resolver = self._resolver(url.origin + "/")
            urls = distinct_urls(hrefs, resolver, Url(b"", "", ""), page)
            self._set_aside(visit, urls, Role.SITEMAP)

    def follow_redirect(
        self, visit: Visit, target: Url, status: int, set_cookies: Sequence[str]
    ) -> None:
        lease, outcome = visit.lease, visit.outcome
        # The lease's own key may be that of a second visit.
        source, target = (
            self._bounds.canonicalizer.parse(u.href) or u for u in (lease.url, target)
        )
        outcome.cookies = cookies_from(set_cookies, source, [target.host])
        if lease.page_state is not None and outcome.cookies and not lease.tries:
            visit.end_as(Result.RETRY)  # Its cookie may only have run out.
            return
        trail = [*trail_of(lease), source.key]
        returns = trail.count(target.key)
        is_futile = target.href == lease.href and not outcome.cookies
        if is_futile or returns > MAX_RETURNS or len(trail) > self._context.config.max_redirects:
            visit.end_as(Result.FAILED, "too many redirects")
            return
        if returns:
            target = target._replace(key=make_key(target.host, b"%d %s" % (returns, target.key)))
        outcome.is_redirect = True
        if rule := self._rule_against_move(lease, target, status in PERMANENT):
            visit.drop(rule, [target])
            return
        outcome.links, outcome.off_topic_hops = [target], lease.off_topic_hops or None
        again = bool({c.name for c in outcome.cookies} - {c.name for c in lease.cookies})
        if is_seed(lease) and _is_of_revisit(lease):
            trail.append(_REVISITED)
        outcome.shared_extra = Extra(role=lease.role, again=again, redirect_chain=b"".join(trail))

    def _rule_against_move(self, lease: Lease, target: Url, is_permanent: bool) -> str | None:
        if lease.role:
            return self._rule_against_aside(target, lease.role)
        if not is_seed(lease) or not self._may_move(lease, target, is_permanent):
            return self._rule_against(target)
        self._move_host(lease.url, target)
        return "deny" if self._scope.denies(target) else None

    def _may_move(self, seed: Lease, target: Url, is_permanent: bool) -> bool:
        if self._scope.covers(target):
            return True
        is_same_site = site_of(seed.host) == site_of(target.host)
        # Nobody is watching by now, and an outage or a lapsed domain must not change the job.
        if _is_of_revisit(seed):
            return is_same_site and is_permanent
        # In a list, one parked domain must not bring a whole stranger's site into the crawl.
        return is_same_site or self._context.frontier.counts.seeds == 1

    def _move_host(self, seed: Url, target: Url) -> None:
        if self._scope.covers_whole_host(seed) and not self._scope.covers(target):
            self._widen(self._scope.whole_area_of(target))

    def _settle_seed(self, seed: Lease, refresh: Url | None) -> None:
        """Where a seed's folder has moved to is known only once its redirects have ended."""
        url = seed.url
        if refresh and self._may_move(seed, refresh, is_permanent=False):
            self._move_host(url, refresh)
            url = refresh
        if not self._scope.covers(url):
            area = self._scope.folder_area_of(url)
            # A folder that redirects to /login has not become the whole host.
            if area != self._scope.whole_area_of(url) or not self._scope.covers_host(url):
                self._widen(area)

    def _widen(self, area: str) -> None:
        self._bounds.widen([area])
        if self._context.frontier.counts.seeds == 1:
            self._context.note(f"The seed has moved, so {area} is in scope too.")

    def _admit(self, visit: Visit, urls: Sequence[Url]) -> list[Url]:
        by_rule: dict[str | None, list[Url]] = defaultdict(list)
        # Pages repeat their links, and a scope only grows. A facet's rules may change at any time.
        if self._more_rules or len(self._admitted) > MOST_REMEMBERED:
            self._admitted.clear()
        for url in urls:
            by_rule[None if hash(url) in self._admitted else self._rule_against(url)].append(url)
        self._admitted.update(map(hash, by_rule[None]))
        for rule in filter(None, by_rule):
            visit.drop(rule, by_rule[rule])
        return by_rule[None]

    def _rule_against(self, url: Url) -> str | None:
        if rule := self._scope.rule_against(url):
            return rule
        for rule_against in self._more_rules:
            if rule := rule_against(url):
                return rule
        return "repeating path" if self._job.identity.cut_traps and repeats_itself(url) else None

    def _set_aside(self, visit: Visit, urls: Iterable[Url], role: Role) -> None:
        lease = visit.lease
        trail = lease.redirect_chain + lease.key if lease.role is role else None
        too_far = "chain too long" if len(trail or b"") > MAX_CHAIN * KEY_BYTES else None
        extra, asides = Extra(role=role, redirect_chain=trail), []
        for url in urls:
            if rule := too_far or self._rule_against_aside(url, role):
                visit.drop(rule, [url])
            else:
                asides.append((url, extra))
        visit.outcome.embeds = asides

    def _rule_against_aside(self, url: Url, role: Role) -> str | None:
        """Sitemaps, and with `assets` what pages need, may lie on any host."""
        if (
            role is Role.ASSET
            and not self._job.identity.assets
            and not self._scope.covers_host(url)
        ):
            return "scope"
        return "deny" if self._scope.denies(url) else None

    def _resolver(self, base: str) -> LinkResolver:
        return LinkResolver(base, self._bounds.canonicalizer)
