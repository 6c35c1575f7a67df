"""Which URLs a response leads on to, and under what rule the others are dropped."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from msgspec.structs import replace
from scrapy import Request
from scrapy.http import Response

from crawler.fetch.fetcher import Fetched
from crawler.fetch.redirects import PERMANENT
from crawler.frontier.messages import Extra, Lease, Role
from crawler.frontier.not_done import Failed, Retry
from crawler.pages.links import MERGED, distinct_urls
from crawler.pages.page import Page
from crawler.recrawl.page_state import PageState
from crawler.web.session_ids import session_ids_of
from crawler.web.sitemaps import Sitemap, latest_time_of
from crawler.web.traps import repeats_itself
from crawler.web.urls import LinkResolver, Url, make_key
from crawler.worker.context import JobContext
from crawler.worker.output import Yielded
from crawler.worker.products import Classification, Links, Parsed
from crawler.worker.steps.cookie_gates import CookieGates, has_new_cookie, names_way_back
from crawler.worker.steps.seed_moves import (
    KEY_BYTES,
    SeedMoves,
    chain_after,
    is_seed,
    keys_in_chain,
)
from crawler.worker.steps.session_ids import ignore_session_ids
from crawler.worker.steps.sitemap_portions import portion_of

# Sitemap indexes in indexes, and style sheets that import others, with their redirects.
MAX_CHAIN = 8
# A redirect may come back to a URL, for the server to see its cookie or its own spelling.
MAX_RETURNS = 2
# The pauses between these add up to 7 s, in which the gate has to hand out its cookie.
TRIES_AT_GATE = 3
MOST_REMEMBERED = 20_000

Rule = Callable[[Url], str | None]
"""Returns its name if it drops the URL."""


class LinkFilter:
    def __init__(self, context: JobContext, plugins_rule: Rule | None) -> None:
        self._plugins_rule = plugins_rule
        self._admitted: set[int] = set()
        self._spellings: dict[bytes, int] = {}
        self._job = context.frontier.job
        self._max_redirects = context.config.max_redirects
        self._scope, self._canonicalizer = context.scope.rules, context.scope.canonicalizer
        self._requests = context.requests
        self._robots = context.robots
        self._seed_moves = SeedMoves(context)
        self.gates = CookieGates(context)

    def apply(self, fetched: Fetched, parsed: Parsed, classification: Classification) -> Links:
        """Raises Failed or Retry for a redirect that is not followed now."""
        if parsed.redirect:
            return self._of_redirect(fetched, parsed.redirect)
        if parsed.sitemap:
            links = self._of_sitemap(fetched.lease, parsed.sitemap)
            return replace(links, is_sitemap=not parsed.page)
        if parsed.page and is_seed(fetched.lease):
            return self._of_seed(fetched.lease, parsed.page, parsed.document.body, classification)
        if parsed.page:
            return self._of_page(fetched.lease, parsed.page, classification)
        return Links(is_sitemap=fetched.lease.role is Role.SITEMAP)

    def of_robots(self, lease: Lease, sitemaps: list[str]) -> Links:
        """The sitemaps that the robots.txt of the lease's origin names."""
        mode = self._job.identity.sitemaps
        # These limits go by the path from a seed, and a listed URL has none.
        goes_by_path = self._job.limits.max_depth is not None or self._job.identity.threshold
        if mode == "off" or goes_by_path or lease.role or not self._scope.covers_host(lease.url):
            return Links()
        hrefs = [*sitemaps, "/sitemap.xml"] if mode == "guess" else sitemaps
        resolver = self._resolver(lease.url.origin + "/")
        urls = distinct_urls(hrefs, resolver, Url(b"", "", ""), Page())
        return self._with_embeds(Links(), lease, urls, Role.SITEMAP)

    def with_yielded(self, links: Links, yielded: Sequence[Yielded]) -> Links:
        """A request that carries more than its URL takes the place of the page's plain link."""
        known = {url.key for url in links.followed}
        known.update(url.key for urls in links.dropped.values() for url in urls)
        added: list[tuple[Url, Extra | None]] = []
        replaced: set[bytes] = set()
        for request, url, extra in yielded:
            link = self._canonicalizer.parse(request.url) or url
            if not _ignores_scope(request) and (rule := self._rule_against(link)):
                links = links if link.key in known else links.without(rule, [link])
                known.add(link.key)
                continue
            added.append((url, extra))
            if extra and request.method == "GET":
                replaced.add(link.key)
        return links.keeping(lambda url: url.key not in replaced).plus(added)

    def _of_seed(
        self, lease: Lease, page: Page, markup: bytes, classification: Classification
    ) -> Links:
        if target := self._move_by_refresh(lease, page.refresh):
            page.links = [url for url in page.links if url.key != target.key]
            chain = chain_after(lease, [*keys_in_chain(lease), lease.key])
            onward = Extra(redirect_chain=chain, seed=lease.seed or lease.href)
            return self._of_page(lease, page, classification).plus([(target, onward)])
        is_new_host = self._seed_moves.settle(lease, page, markup)
        links = self._of_page(lease, page, classification)
        if not is_new_host:
            return links
        # When its robots.txt was read, the host was still a stranger's.
        sitemaps = self.of_robots(lease, self._robots.sitemaps_of(lease))
        return replace(links, embeds=[*links.embeds, *sitemaps.embeds])

    def _move_by_refresh(self, lease: Lease, target: Url | None) -> Url | None:
        """One that stays in scope is a link like any other."""
        if not target or target.key == lease.key or self._scope.covers(target):
            return None
        is_too_far = len(keys_in_chain(lease)) >= self._max_redirects
        return None if is_too_far or self._rule_against_move(lease, target, False) else target

    def _of_page(self, lease: Lease, page: Page, classification: Classification) -> Links:
        is_copy = classification.duplicate_of is not None
        session_ids = ignore_session_ids(page, lease, is_copy, self._canonicalizer)
        followed, dropped = self._admit(page.links, page)
        if page.barred:
            dropped["nofollow"] = page.barred
        links = Links(followed, dropped=dropped, unusable=page.drops, session_ids=session_ids)
        if not classification.is_below_threshold:
            return self._with_embeds(links, lease, page.embedded, Role.ASSET)
        if is_seed(lease):
            return links
        hops = lease.off_topic_hops + 1
        if hops > self._job.identity.max_off_topic:
            links = links.without("off topic", followed)
        return replace(links, off_topic_hops=hops)

    def _of_sitemap(self, lease: Lease, sitemap: Sitemap) -> Links:
        if is_seed(lease):
            self._seed_moves.settle_on_sitemap(lease)
        page, resolver = Page(), self._resolver(lease.href)
        urls = distinct_urls(sitemap.hrefs + sitemap.related, resolver, lease.url, page)
        if sitemap.surplus:
            page.count_drop("sitemap too long", sitemap.surplus)
        links = Links(unusable=page.drops, off_topic_hops=lease.off_topic_hops or None)
        if sitemap.is_index:
            links = self._with_embeds(links, lease, urls, Role.SITEMAP)
        else:
            followed, dropped = self._admit(urls, page)
            listed = Extra(role=Role.LISTED)
            links = replace(links, followed=followed, dropped=dropped, shared_extra=listed)
            links = self._in_portions(lease, links)
        return links if lease.page_state is None else _with_dates(links, sitemap, resolver)

    def _in_portions(self, lease: Lease, links: Links) -> Links:
        portion = portion_of(lease, self._canonicalizer.parse(lease.href) or lease.url, self._job)
        if not portion or len(links.followed) <= portion.size:
            return links
        # What is dropped is counted once, at the last reading.
        part = replace(links, followed=links.followed[: portion.size], dropped={}, unusable={})
        part = self._with_embeds(part, lease, [portion.next_reading], Role.SITEMAP)
        return part if part.embeds else links

    def _of_redirect(self, fetched: Fetched, target: Url) -> Links:
        lease, response = fetched.lease, fetched.response
        assert response
        # The lease's own key may be that of a second visit.
        session_ids = session_ids_of(lease.url, self._canonicalizer, lease.redirect_chain)
        source = self._canonicalizer.parse(lease.href) or lease.url
        source = self._canonicalizer.without(source, session_ids)
        target = self._canonicalizer.parse(target.href + _route_of(lease, response)) or target
        target = self._canonicalizer.without(target, session_ids)
        cookies = fetched.cookies
        if lease.page_state is not None and cookies and not lease.tries:
            raise Retry  # Its cookie may only have run out.
        chain = [*keys_in_chain(lease), source.key]
        returns = chain.count(target.key)
        is_futile = target.href == lease.href and not cookies
        if is_futile or returns > MAX_RETURNS or len(chain) > self._max_redirects:
            raise Failed("too many redirects")
        if returns:
            target = target._replace(key=make_key(target.host, b"%d %s" % (returns, target.key)))
        role: Role | None = None if lease.role is Role.DETOUR else lease.role
        rule = self._rule_against_move(lease, target, response.status in PERMANENT)
        self._renew_cookie(fetched, target, rule)
        if rule:
            if is_seed(lease) or not (detour := self._detour_to(fetched, target, rule)):
                return Links(dropped={rule: [target]}, is_redirect=True)
            target, role = detour, Role.DETOUR
        extra = Extra(
            role=role,
            again=has_new_cookie(fetched),
            redirect_chain=chain_after(lease, chain),
            seed=(lease.seed or lease.href) if is_seed(lease) else None,
        )
        if lease.payload is not None:
            # Its callback must run, even if the target has been fetched as a plain link.
            target = target._replace(key=make_key(target.host, lease.key + target.key))
            payload = self._requests.redirected(lease, target, response.status)
            extra = replace(extra, payload=payload, slot=self._requests.slot_of(lease, target))
        return Links(
            [target],
            shared_extra=extra,
            session_ids=session_ids,
            off_topic_hops=lease.off_topic_hops or None,
            is_redirect=True,
        )

    def _renew_cookie(self, fetched: Fetched, target: Url, rule: str | None) -> None:
        """Raises Retry if a revisited page may only be asking for a gate's cookie."""
        lease = fetched.lease
        if lease.tries >= TRIES_AT_GATE or not (rule or names_way_back(target, lease.url)):
            return
        was_item = lease.page_state and PageState.unpack(lease.page_state).is_item
        if was_item and (detour := self._detour_to(fetched, target, rule or "scope")):
            # The page is not in the chain, so that the way back ends at its own next try.
            extra = Extra(priority=1, role=Role.DETOUR, redirect_chain=chain_after(lease, []))
            raise Retry(detour=(detour, extra))

    def _detour_to(self, fetched: Fetched, target: Url, rule: str) -> Url | None:
        is_barred = self._scope.denies(target) or (
            self._plugins_rule and self._plugins_rule(target)
        )
        if is_barred or rule not in ("scope", "allow"):
            return None
        return self.gates.detour_to(fetched, target)

    def _rule_against_move(self, lease: Lease, target: Url, is_permanent: bool) -> str | None:
        if lease.role and lease.role is not Role.DETOUR:
            return self._rule_against_embed(target, lease.role)
        if is_seed(lease) and self._seed_moves.follow(lease, target, is_permanent):
            return "deny" if self._scope.denies(target) else None
        return self._rule_against(target)

    def _admit(self, urls: Sequence[Url], page: Page) -> tuple[list[Url], dict[str, list[Url]]]:
        """Those to follow, and the others by rule. Counts those first met in another spelling."""
        # Pages repeat their links, and a scope only grows. A plugin's rule may change at any time.
        if self._plugins_rule or len(self._admitted) > MOST_REMEMBERED:
            self._admitted.clear()
        if len(self._spellings) > MOST_REMEMBERED:
            self._spellings.clear()
        followed, dropped, admitted = [], defaultdict(list), self._admitted
        for url in urls:
            if (spelling := hash(url.href)) in admitted:
                followed.append(url)
            elif rule := self._rule_against(url):
                dropped[rule].append(url)
            else:
                followed.append(url)
                if self._spellings.setdefault(url.key, spelling) == spelling:
                    self._admitted.add(spelling)
                else:
                    page.count_drop(MERGED)
        return followed, dict(dropped)

    def _rule_against(self, url: Url) -> str | None:
        if rule := self._scope.rule_against(url):
            return rule
        if self._plugins_rule and (rule := self._plugins_rule(url)):
            return rule
        return "repeating path" if self._job.identity.cut_traps and repeats_itself(url) else None

    def _with_embeds(self, links: Links, lease: Lease, urls: Sequence[Url], role: Role) -> Links:
        if not urls:
            return links
        chain = lease.redirect_chain + lease.key if lease.role is role else None
        too_far = "chain too long" if len(chain or b"") > MAX_CHAIN * KEY_BYTES else None
        extra, embeds = Extra(role=role, redirect_chain=chain), []
        dropped = defaultdict(list, {rule: [*own] for rule, own in links.dropped.items()})
        for url in urls:
            if rule := too_far or self._rule_against_embed(url, role):
                dropped[rule].append(url)
            else:
                embeds.append((url, extra))
        return replace(links, embeds=embeds, dropped=dict(dropped))

    def _rule_against_embed(self, url: Url, role: Role) -> str | None:
        """Sitemaps, and with `assets` what pages need, may lie on any host."""
        is_bound = role is Role.ASSET and not self._job.identity.assets
        if is_bound and not self._scope.covers_host(url):
            return "scope"
        return "deny" if self._scope.denies(url) else None

    def _resolver(self, base: str) -> LinkResolver:
        return LinkResolver(base, self._canonicalizer)


def _route_of(lease: Lease, redirect: Response) -> str:
    """A browser takes a fragment along, unless the redirect has its own."""
    location = (redirect.headers.get(b"Location") or b"").decode(errors="replace")
    _, mark, fragment = (location if "#" in location else lease.href).partition("#")
    return mark + fragment


def _ignores_scope(request: Request) -> bool:
    """As it would ignore `allowed_domains` in Scrapy."""
    return request.dont_filter or bool(request.meta.get("allow_offsite"))


def _with_dates(links: Links, sitemap: Sitemap, resolver: LinkResolver) -> Links:
    dates = {resolver.resolve(href): latest_time_of(at) for href, at in sitemap.lastmods.items()}
    return replace(
        links,
        embeds=[(url, replace(extra, lastmod=dates.get(url))) for url, extra in links.embeds],
        extras={
            index: Extra(role=Role.LISTED, lastmod=dates[url])
            for index, url in enumerate(links.followed)
            if url in dates
        },
    )
