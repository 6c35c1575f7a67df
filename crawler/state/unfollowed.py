"""How many distinct URLs each rule has kept out. The job's `drops` count a link on each page."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from crawler.frontier.frontier import Frontier, in_slices
from crawler.web.hosts import site_of, without_www
from crawler.web.scope import Scope
from crawler.web.urls import Url

# The rule `scope` is split, by the narrowest scope that would have taken the URL.
SAME_HOST, SAME_SITE, OTHER_SITE = "scope=host", "scope=domain", "scope=any"
RULES = (
    SAME_HOST,
    SAME_SITE,
    OTHER_SITE,
    "allow",
    "deny",
    "nofollow",
    "off topic",
    "repeating path",
)
MOST_REMEMBERED = 50_000
SHARE_SECONDS = 1


class Unfollowed:
    """An estimate, in a HyperLogLog for each rule. A killed worker's last second is missing."""

    def __init__(self, frontier: Frontier, scope: Scope) -> None:
        self._scope = scope
        self._connection, self._keys = frontier.connection, frontier.keys
        self._seen: set[str] = set()
        self._unshared: defaultdict[str, list[str]] = defaultdict(list)

    def note(self, page: Url, dropped: Mapping[str, Sequence[Url]]) -> None:
        if len(self._seen) > MOST_REMEMBERED:
            self._seen.clear()
        for rule, urls in dropped.items():
            for url in urls:
                if url.href not in self._seen:
                    self._seen.add(url.href)
                    self._unshared[self._rule_for(url, page, rule)].append(url.href)

    def note_detour(self, url: Url, rule: str) -> None:
        """One that has ended outside the scope, though within the site."""
        if rule == "scope":
            rule = SAME_HOST if self._scope.covers_host(url) else SAME_SITE
        self.note(url, {rule: [url]})

    async def keep_sharing(self) -> None:
        while True:
            await asyncio.sleep(SHARE_SECONDS)
            await self._share()

    async def counts(self) -> Counter[str]:
        await self._share()
        counting = (self._connection.command("PFCOUNT", self._key_of(rule)) for rule in RULES)
        return Counter(dict(zip(RULES, await asyncio.gather(*counting), strict=True)))

    async def _share(self) -> None:
        for rule, hrefs in list(self._unshared.items()):
            count = len(hrefs)
            for batch in in_slices(hrefs[:count] if rule in RULES else ()):
                await self._connection.command("PFADD", self._key_of(rule), *batch)
            del hrefs[:count]

    def _key_of(self, rule: str) -> str:
        return self._keys.shared(f"unfollowed:{rule}")

    def _rule_for(self, url: Url, page: Url, rule: str) -> str:
        if rule == "nofollow":  # Ignoring that may not be enough.
            rule = self._scope.rule_against(url) or rule
        if rule != "scope":
            return rule
        if self._scope.covers_host(url) or url.origin == page.origin:
            return SAME_HOST
        is_other_port = without_www(url.host) == without_www(page.host)
        return (
            SAME_SITE
            if site_of(url.host) == site_of(page.host) and not is_other_port
            else OTHER_SITE
        )
