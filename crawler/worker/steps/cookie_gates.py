"""Gets past the gates at which sites hand out the cookie that their pages want."""

from collections import Counter
from urllib.parse import unquote

from msgspec.structs import replace
from scrapy.exceptions import IgnoreRequest

from crawler.config.settings import Config
from crawler.fetch.documents import document_of
from crawler.fetch.fetcher import Fetched
from crawler.fetch.redirects import PERMANENT, REDIRECTS
from crawler.frontier.messages import Lease, Role
from crawler.frontier.not_done import Retry, Skipped
from crawler.pages.links import REFRESH
from crawler.pages.nesting import TooDeep
from crawler.web.cookies import Cookie
from crawler.web.hosts import site_of, without_www
from crawler.web.urls import Url, make_key
from crawler.worker.context import JobContext
from crawler.worker.steps.seed_moves import keys_in_chain

DEAD_ENDS_UNTIL_AVOIDED = 3
MOST_GATES = 10_000
# A page that is larger, or that waits longer, is there to be read.
MOST_GATE_BYTES, MOST_REFRESH_SECONDS = 20_000, 5


class CookieGates:
    """A redirect that leaves the scope but not the site is followed as a *detour*.

    All that counts of a detour is its cookies, and whether it leads back.
    """

    def __init__(self, context: JobContext) -> None:
        self._rules, self._canonicalizer = context.scope.rules, context.scope.canonicalizer
        self._dead_ends: Counter[str] = Counter()
        self._leading_on: set[str] = set()

    def detour_to(self, fetched: Fetched, target: Url) -> Url | None:
        """For a redirect's target that is out of scope: itself under a key for this chain alone."""
        lease = fetched.lease
        if lease.role not in (None, Role.DETOUR) or not self._is_near(lease, target):
            return None
        gate = _gate_of(target)
        if self._dead_ends[gate] >= DEAD_ENDS_UNTIL_AVOIDED and gate not in self._leading_on:
            return None
        if fetched.http_status in PERMANENT and not (
            lease.role or names_way_back(target, lease.url) or fetched.cookies
        ):
            return None
        visit = lease.token.encode() if lease.is_revisit else b""
        return target._replace(key=make_key(target.host, b"via" + lease.key + visit + target.key))

    def screen(self, fetched: Fetched) -> Fetched:
        """A gate's refresh becomes a redirect, and a detour that leads no further is skipped."""
        lease, response = fetched.lease, fetched.response
        is_detour = lease.role is Role.DETOUR
        if not response or lease.is_control or not (is_detour or b"Set-Cookie" in response.headers):
            return fetched
        if not fetched.failure and response.status == 200:
            fetched = self._follow_refresh(fetched)
        if not is_detour or isinstance(fetched.failure, Retry) or response.status >= 500:
            return fetched
        if len(self._dead_ends) + len(self._leading_on) > MOST_GATES:
            self._dead_ends.clear()
            self._leading_on.clear()
        if fetched.http_status in REDIRECTS:
            self._leading_on.add(_gate_of(lease.url))
            return fetched
        self._dead_ends[_gate_of(lease.url)] += 1
        rule = self._rules.rule_against(lease.url) or "scope"
        return replace(
            fetched, response=None, capture=None, failure=Skipped(rule), error=IgnoreRequest(rule)
        )

    def _is_near(self, lease: Lease, target: Url) -> bool:
        if without_www(target.host) == without_www(lease.host):
            return not self._rules.is_other_service(target, lease.url)
        return site_of(target.host) == site_of(lease.host)

    def _follow_refresh(self, fetched: Fetched) -> Fetched:
        lease, response = fetched.lease, fetched.response
        assert response
        if not (target := self._refresh_in(fetched)):
            return fetched
        if target.href == lease.href:
            is_due = has_new_cookie(fetched) and not lease.tries
            return replace(fetched, failure=Retry()) if is_due else fetched
        if lease.role is not Role.DETOUR and target.key not in keys_in_chain(lease):
            return fetched
        redirect = response.replace(status=302)
        redirect.headers["Location"] = target.href
        return replace(fetched, response=redirect)

    def _refresh_in(self, fetched: Fetched) -> Url | None:
        lease, response = fetched.lease, fetched.response
        assert response
        if len(response.body) > MOST_GATE_BYTES:
            return None
        document = document_of(lease.url, response.body, response.headers)
        content = document.refresh_header
        if not content and document.is_html and b"refresh" in response.body.lower():
            try:
                meta = document.parse().css_first("meta[http-equiv=refresh i]:not(noscript *)")
            except TooDeep:
                return None
            content = meta.attrs.sget("content") if meta else ""
        seconds = content.replace(",", ";").partition(";")[0].partition(".")[0].strip()
        if seconds not in map(str, range(MOST_REFRESH_SECONDS + 1)):
            return None
        refresh = REFRESH.match(content)
        href = (refresh[2] or refresh[3] or refresh[4] or "") if refresh else ""
        return self._canonicalizer.parse(href, lease.href)


def cookies_to_keep(fetched: Fetched, config: Config) -> list[Cookie]:
    """Even a user who wants none gets those of redirects, without which no gate would open."""
    return fetched.cookies if config.keeps_cookies or fetched.http_status in REDIRECTS else []


def has_new_cookie(fetched: Fetched) -> bool:
    had = {cookie.name for cookie in fetched.lease.cookies}
    return any(cookie.name not in had for cookie in fetched.cookies)


def names_way_back(target: Url, source: Url) -> bool:
    return source.path in unquote(target.path.partition("?")[2])


def _gate_of(url: Url) -> str:
    """Its origin and the first segment of its path."""
    return "/".join(url.href.partition("?")[0].split("/")[:4])
