"""What an answer shows of the session, and which links begin or end one."""

import re
from collections.abc import Iterable
from functools import cached_property
from urllib.parse import parse_qsl, unquote

from scrapy.http import Response
from selectolax.lexbor import LexborHTMLParser

from crawler.deepweb.login.pages import (
    document_of,
    login_form,
    text_boxes,
    text_of,
    tree_of,
)
from crawler.deepweb.markup import base_of
from crawler.fetch.redirects import redirect_target
from crawler.state.logins import Look
from crawler.web.accounts import Account
from crawler.web.sign_in import LOGIN_PAGE_LENGTH, LOGIN_WORDS
from crawler.web.urls import Url, parse_url

_LOGOUT_WORDS = (
    r"log[-_ ]?(?:me[-_ ]?)?(?:out|off)|sign[-_ ]?(?:out|off)|abmeld\w+|ausloggen|d[eé]connexion"
    r"|se déconnecter|cerrar[-_ ]sesi[oó]n|end[-_]?session|выйти|выход|退出(?:登[录陆])?|注销|登出"
    r"|ログアウト"
)
_HINTS_AT_LOGIN = re.compile(
    rf"[/=](?:\w+[-_])?(?:{LOGIN_WORDS}|sso|auth(?:enticate|orize)?)(?:\.\w+)?(?:$|[/?&;])", re.I
).search
_IS_LOGIN_TEXT = re.compile(rf"\W*(?:{LOGIN_WORDS})(?:\W.{{0,25}})?", re.I).fullmatch
_IS_LOGOUT_URL = re.compile(
    r"[/=?&](?:[a-z]{1,10}[-_:])?(?:[a-z]{1,10}(?=(?:log|sign)o))?"
    rf"(?:{_LOGOUT_WORDS})(?:[-_]?all)?(?:\.\w+)?(?:$|[/?&;=])",
    re.IGNORECASE,
).search
_SUBJECT = re.compile(r"/(?:tags?|tagged|category)/[^/?]*|(?<=[?&])(?:q|query|search|tag)=[^&]*")
_IS_LOGOUT_TEXT = re.compile(rf"\W*(?:{_LOGOUT_WORDS})\W*(?:[\[(].*)?", re.I).fullmatch
_IS_HOME = re.compile(r"/(?:(?:index|default)\.\w+)?", re.I).fullmatch
_LEADS_BACK = re.compile(r"next|return|redir|back|continue|dest|from|goto|=(?:/|http)", re.I).search
_SAYS_REFUSED = re.compile(
    r"(?:wrong|incorrect|invalid|bad|falsche\w?|ungültige\w?)\W+(?:\w+\W+){0,3}"
    r"(?:passwor[dt]|credentials|login)"
    r"|(?:passwor[dt]|credentials|login|authentication|mot de passe|contraseña)\W+(?:\w+\W+){0,3}"
    r"(?:wrong|incorrect|invalid|failed|not match|falsch)|密码.{0,4}(?:错误|不正确)",
    re.IGNORECASE,
).search
_ALERTS = "[role=alert], [class*=error], [id*=error], [class*=alert], [class*=flash]"


class Answer:
    def __init__(
        self, account: Account, entrances: Iterable[str], response: Response, was_got: bool = True
    ) -> None:
        self.was_got = was_got
        self.response, self.status = response, response.status
        self.target = redirect_target(response)
        self._account, self._entrances = account, list(entrances)
        self._document = document_of(response)

    @cached_property
    def look(self) -> Look:
        if self.status >= 300 or self.asks_for_login:
            return Look.CLOSED
        return Look.MEMBER if self.offers_logout else Look.GUEST if self._invites else Look.PLAIN

    @property
    def outline(self) -> tuple[int, str, Look]:
        """The same for all the answers by which a site turns strangers away."""
        return self.status, self.target.href.partition("?")[0] if self.target else "", self.look

    @cached_property
    def asks_for_login(self) -> bool:
        """In so many words."""
        account, document = self._account, self._document
        if account.method == "basic" or self.status == 401:
            return self.status == 401
        if self.target:
            return self._is_entrance(self.target) and not self._is_entrance(document.url)
        if account.logged_out:
            return bool(account.logged_out.search(document.source))
        if not self._tree or not (form := login_form(self._tree)):
            return False
        if not text_boxes(form) or self.offers_logout:
            return False
        action = form.action_on(self.response.url, self._base)
        is_the_form = account.method == "form" and action and self._is_entrance(action)
        return bool(is_the_form) or len(text_of(document.source)) < LOGIN_PAGE_LENGTH

    def is_doubtful(self, usual: Look) -> bool:
        """Whether a site might answer so because the session has ended."""
        if self._account.method == "basic":
            return False
        if self.target:
            return self.target.path.rstrip("/") != self._document.url.path.rstrip("/")
        is_poorer = self.status < 300 and self._document.is_html and self.look < usual
        return is_poorer or self.status in (403, 404, 410)

    @property
    def refuses_password(self) -> bool:
        """For the last answer to a form that has been sent."""
        if self.status in (400, 401, 403, 422) or self.asks_for_login:
            return True
        if not self._tree:
            body = self.response.body
            return len(body) < 1000 and bool(_SAYS_REFUSED(body.decode(errors="replace")))
        if self.offers_logout:
            return False
        # A member's page may well list a thread about wrong passwords.
        (tree := self._tree.clone()).strip_tags(["a", "script", "template"])
        alerts = " ".join(node.text() for node in tree.css(_ALERTS)[:20])
        text = text_of(tree.html or "")
        return bool(_SAYS_REFUSED(text if self._invites or len(text) < 300 else alerts))

    @cached_property
    def offers_logout(self) -> bool:
        return any(logs_out(self._account, url, text) for url, text in self._controls)

    @cached_property
    def _invites(self) -> bool:
        return any(_IS_LOGIN_TEXT(text) or self._is_entrance(url) for url, text in self._controls)

    @cached_property
    def _controls(self) -> list[tuple[Url, str]]:
        """Where each link, form and button leads, and what it says."""
        controls = []
        for node in self._tree.css("a[href], form[action], button") if self._tree else ():
            url = parse_url(node.attrs.sget("href") or node.attrs.sget("action"), self._base)
            text = node.text().strip() if node.tag != "form" else ""
            controls.append((url or self._document.url, text))
        return controls

    @cached_property
    def _base(self) -> str:
        return base_of(self._tree, self.response.url) if self._tree else self.response.url

    @cached_property
    def _tree(self) -> LexborHTMLParser | None:
        return tree_of(self._document)

    def _is_entrance(self, url: Url) -> bool:
        return is_entrance(self._account, self._entrances, url)


def is_entrance(account: Account, learnt: Iterable[str], url: Url) -> bool:
    """Whether it is the login page, or one of those that have been found to stand for it."""
    given = [account.url] if account.url and account.method != "basic" else []
    return any(known and _is_same_page(known, url) for known in (*given, *map(parse_url, learnt)))


def _is_same_page(known: Url, url: Url) -> bool:
    (path, _, query), (own_path, _, own_query) = known.path.partition("?"), url.path.partition("?")
    if (url.host, own_path.rstrip("/")) != (known.host, path.rstrip("/")):
        return False
    # The form may also be on the home page, or on one of a script's many pages.
    needed, own = _naming_pairs(query), _naming_pairs(own_query)
    if needed:
        return needed <= own
    return not _IS_HOME(path) and (not own or bool(_HINTS_AT_LOGIN(path)))


def _naming_pairs(query: str) -> set[str]:
    pairs = map("=".join, parse_qsl(query, keep_blank_values=True))
    return {pair for pair in pairs if not _LEADS_BACK(pair)}


def hints_at_login(url: Url) -> bool:
    return bool(_HINTS_AT_LOGIN(url.path))


def logs_out(account: Account, url: Url, anchor: str = "") -> bool:
    if account.logout and account.logout.search(url.href):
        return True
    return bool(
        _IS_LOGOUT_URL(unquote(_SUBJECT.sub("", url.path))) or _IS_LOGOUT_TEXT(anchor[:100])
    )
