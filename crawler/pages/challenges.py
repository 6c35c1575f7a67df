"""Bot challenges and maintenance notices, as far as one answer alone shows them."""

import re
from collections.abc import Mapping
from typing import Any

from crawler.pages.document import Document
from crawler.pages.nesting import TooDeep
from crawler.pages.page import Page
from crawler.web.urls import Url

CHALLENGE, MAINTENANCE = "bot challenge", "maintenance notice"
# In characters of text. An article about walls has the same words, but is longer.
MOST_WITH_MARKUP, MOST_WITH_WORDS = 2000, 700
MOST_BYTES, MOST_LINKS = 200_000, 10

_HEADERS = {
    b"Cf-Mitigated": ("Cloudflare", {b"challenge"}),
    b"X-Amzn-Waf-Action": ("AWS WAF", {b"challenge", b"captcha"}),
    b"X-Vercel-Mitigated": ("Vercel", {b"challenge"}),
    b"Sg-Captcha": ("SiteGround", {b"challenge"}),
}
# Only what stands in for a page: the same firms also put scripts into pages that they let through.
# By a quick test of the bytes: the firm, and its element. None is a script that has those bytes.
_MARKUP = {
    b"_cf_chl_opt": ("Cloudflare", None),
    b"cf-browser-verification": ("Cloudflare", ".cf-browser-verification"),
    b"gokuProps": ("AWS WAF", None),
    b"sucuri_cloudproxy_js": ("Sucuri", None),
    b"anubis_challenge": ("Anubis", "script#anubis_challenge"),
    b"sec-if-cpt-container": ("Akamai", "#sec-if-cpt-container"),
    b"px-captcha": ("HUMAN", "#px-captcha"),
    b"captcha-delivery.com": ("DataDome", "[src*='captcha-delivery.com/']"),
    b"/_fs-ch-": ("Fastly", "link[href^='/_fs-ch-']"),
    b"/sgcaptcha": ("SiteGround", "meta[content*='/.well-known/sgcaptcha']"),
    b"/ddos-guard/": ("DDoS-Guard", "script[src*='/ddos-guard/js-challenge']"),
    b"_Incapsula_Resource": (
        "Imperva",
        "iframe[src*=_Incapsula_Resource], "
        "html:not(:has(title, body *)) script[src*=_Incapsula_Resource]",
    ),
}
_CHALLENGE_URL = re.compile(
    r"//(?:validate\.perfdrive\.com|[^/]*\.captcha-delivery\.com|[^/]*\.queue-it\.net)/"
    r"|/(?:\.well-known/sgcaptcha|\.within\.website/|cdn-cgi/(?:challenge-platform|l/chk_)"
    r"|_sec/cp_challenge|distil_r_captcha|sorry/index\?)"
).search
_NAMED_AS_WALL = re.compile(
    r"/(?:(?P<maintenance>(?:under[-_]?|site[-_]?)?maintenance(?:[-_]?mode)?|wartung)"
    r"|(?:show)?captcha|bot[-_]?check|are[-_]?you[-_]?(?:a[-_]?)?(?:human|robot))"
    r"(?:\.\w{3,4}|/)?$",
    re.IGNORECASE,
).search
_ASKS_FOR_PROOF = (
    r"just a moment|one moment,? please|attention required|pardon our interruption"
    r"|checking (?:your browser|if the site connection is secure).*"
    r"|(?:please )?(?:verify(?:ing)?|confirm|making sure)(?: that)? you(?: are|'re) "
    r"(?:not )?(?:a )?(?:human|bot|robot)|are you a (?:robot|human)"
    r"|(?:human|bot|robot|browser|security) (?:verification|check(?:point)?)"
    r"|client challenge|robot challenge screen|ddos-guard|access to this page has been denied"
    r"|request rejected|安全验证|人机验证|проверка браузера"
)
_IS_DOWN = (
    r"(?:(?:(?:this|the|our) )?(?:web ?)?site (?:is )?|we(?: are|'re) )?"
    r"(?:(?:currently|temporarily|briefly) )?"
    r"(?:(?:(?:down|closed|offline|unavailable) for|under|undergoing) (?:scheduled )?maintenance)"
    r"|maintenance (?:mode|in progress)|(?:web)?site maintenance"
    r"|(?:we(?:'ll| will) )?(?:be )?(?:right back|back (?:soon|shortly))"
    r"|(?:(?:site|service) )?temporarily unavailable|service unavailable"
    r"|wartungs(?:arbeiten|modus)|(?:site )?en maintenance|(?:sitio )?en mantenimiento"
    r"|(?:site )?em manutenção|(?:sito )?in manutenzione|технические работы"
    r"|(?:网站|系统)?维护中|(?:ただいま)?メンテナンス中(?:です)?"
)
_NAMES_A_WALL = re.compile(
    rf"\W*(?:sorry\W+)?(?:(?P<maintenance>{_IS_DOWN})|{_ASKS_FOR_PROOF})\W*", re.IGNORECASE
).fullmatch
_SPEAKS_OF_PROOF = re.compile(
    r"browser|javascript|cookies|human|bot\b|captcha|verif|support id|验证|браузер", re.IGNORECASE
).search
_TITLE_PARTS = re.compile(r"\s+[-|:·»–—]\s+|\|")
_NAME_IN_MARKUP = re.compile(rb"<(?:title|h1|TITLE|H1)[^<>]{0,200}>([^<]{1,200})")


def challenge_in_headers(headers: Mapping[bytes, Any]) -> str | None:
    """`headers` finds a name in any letter case."""
    for name in filter(_HEADERS.__contains__, map(bytes.title, headers)):
        firm, values = _HEADERS[name]
        if (headers.get(name) or b"").strip().lower() in values:
            return f"{CHALLENGE} ({firm})"
    return None


def wall_at(target: Url, source: Url, is_permanent: bool) -> str | None:
    """What a redirect leads to, if its address says so."""
    if _CHALLENGE_URL(target.href) and not _CHALLENGE_URL(source.href):
        return CHALLENGE
    named = None if is_permanent else _NAMED_AS_WALL(target.path.partition("?")[0])
    # A page about maintenance may move too.
    if not named or named[0].strip("/").partition(".")[0].lower() in source.href.lower():
        return None
    return MAINTENANCE if named["maintenance"] else CHALLENGE


def wall_in(document: Document, page: Page | None = None) -> str | None:
    """The reason for which it is no page, if it surely is none. `page` saves reading it."""
    if page and len(page.text) > MOST_WITH_MARKUP:
        return None
    if len(document.body) > MOST_BYTES or not document.is_html:
        return None
    # Most pages have more links than any wall, and need no closer look.
    if (len(page.links) if page else document.body.count(b"<a ")) > MOST_LINKS:
        return None
    marks = [mark for mark in _MARKUP if mark in document.body]
    try:
        if not page:
            names = _NAME_IN_MARKUP.findall(document.body)[:3]
            if not (marks or _wall_named([name.decode(errors="replace") for name in names])):
                return None
            from crawler.pages.reader import PageReader  # Other spiders seldom need it.

            page = PageReader().read(document)
        if marks and len(page.text) <= MOST_WITH_MARKUP and (firm := _firm_in(document, marks)):
            return f"{CHALLENGE} ({firm})"
    except TooDeep:
        return None
    if len(page.text) > MOST_WITH_WORDS or leads_on(page, document.url):
        return None
    wall = wall_named_by(page)
    return None if wall == CHALLENGE and not _SPEAKS_OF_PROOF(page.text) else wall


def wall_named_by(page: Page) -> str | None:
    """What it calls itself, which alone proves nothing."""
    return _wall_named([page.title, *page.headings])


def leads_on(page: Page, url: Url) -> bool:
    """Whether it links to any page of its host but the home page."""
    return any(link.host == url.host and link.path != "/" for link in page.links + page.barred)


def _wall_named(names: list[str]) -> str | None:
    for name in names:
        for part in _TITLE_PARTS.split(name[:200].replace("’", "'")):
            if named := _NAMES_A_WALL(part):
                return MAINTENANCE if named["maintenance"] else CHALLENGE
    return None


def _firm_in(document: Document, marks: list[bytes]) -> str | None:
    tree = document.parse()
    for mark in marks:
        firm, selector = _MARKUP[mark]
        if selector and tree.css_first(selector):
            return firm
        # Data for a script may quote anything, such as an article about these challenges.
        scripts = (node.text() for node in tree.css("script:not([type*=json])"))
        assignment = re.compile(rf"{mark.decode()}\s*=")
        if not selector and any(assignment.search(script[:500]) for script in scripts):
            return firm
    return None
