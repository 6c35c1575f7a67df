"""Reads pages for a login: its form, whether a page asks for one, and the links that end it."""

import re
from typing import NamedTuple
from urllib.parse import unquote, urlencode

from frostwork.encoding import codec_name, decode
from scrapy.http import Response
from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.errors import CrawlError
from crawler.pages.nesting import TooDeep, check_nesting
from crawler.pages.page import Page
from crawler.pages.reader import Document
from crawler.pages.text import read_text
from crawler.scheduling.errands import redirect_target
from crawler.web.accounts import Account
from crawler.web.urls import Url, parse_url

# A page with a password box and less text than this is there to be logged in at.
LOGIN_PAGE_LENGTH = 1500
_PASSWORD = "input[type=password i]"
_TEXT_TYPES = ("text", "email", "tel", "")
_LOGIN_WORDS = r"log[-_]?[io]n|sign[-_]?[io]n|sso|auth(?:enticate|orize)?|anmeld\w+|connexion"
_LOGOUT_WORDS = (
    r"log[-_ ]?(?:me[-_ ]?)?(?:out|off)|sign[-_ ]?(?:out|off)|abmeld\w+|ausloggen|d[eé]connexion"
    r"|se déconnecter|cerrar[-_ ]sesi[oó]n|end[-_]?session|выйти|выход|退出(?:登[录陆])?|注销|登出"
    r"|ログアウト"
)
_IS_LOGIN_URL = re.compile(
    rf"[/=](?:\w+[-_])?(?:{_LOGIN_WORDS})(?:\.\w+)?(?:$|[/?&;])", re.I
).search
_IS_LOGOUT_URL = re.compile(
    rf"[/=?&](?:[a-z]{{1,10}}[-_:]?)?(?:{_LOGOUT_WORDS})(?:[-_]?all)?(?:\.\w+)?(?:$|[/?&;=])", re.I
).search
_IS_LOGOUT_TEXT = re.compile(rf"\W*(?:{_LOGOUT_WORDS})\W*(?:[\[(].*)?", re.I).fullmatch
_SAYS_REFUSED = re.compile(
    r"(?:wrong|incorrect|invalid|bad)\W+(?:\w+\W+){0,3}(?:password|credentials|login)"
    r"|(?:password|credentials|login|authentication)\W+(?:\w+\W+){0,2}"
    r"(?:wrong|incorrect|invalid|failed)|密码.{0,4}(?:错误|不正确)",
    re.IGNORECASE,
).search


class Submission(NamedTuple):
    action: Url
    body: str


def submission_for(account: Account, response: Response) -> Submission | None:
    """The page's login form, filled in; None if it has none."""
    tree, document = _tree_of(response), document_of(response)
    if not tree or not (form := _login_form(tree)):
        return None
    if form.attrs.sget("method").strip().lower() != "post":
        raise CrawlError(
            "its form is not sent by POST, so it needs scripts or would put the password in a URL. "
            "Log in with a browser, and give its cookies.txt"
        )
    pairs, has_button = [], False
    for node in form.css("input[name], select[name], textarea[name], button[name]"):
        attributes = node.attrs
        name, kind = attributes.sget("name"), attributes.sget("type").lower()
        is_button = kind == "submit" or (node.tag == "button" and not kind)
        is_off = kind in ("checkbox", "radio") and "checked" not in attributes
        if is_off or "disabled" in attributes or kind in ("button", "reset", "file", "image"):
            continue
        if not (is_button and has_button):
            pairs.append((name, account.password if kind == "password" else _value_of(node)))
        has_button |= is_button
    given = {_username_field(account, form): account.username, **account.fields}
    pairs = [pair for pair in pairs if pair[0] not in given] + list(given.items())
    base = tree.css_first("base[href]")
    base_url = parse_url(base.attrs.sget("href"), response.url) if base else None
    written = form.attrs.sget("action").strip() or response.url
    if not (action := parse_url(written, (base_url or document.url).href)):
        raise CrawlError("its form is not sent to an http(s) URL")
    codec = codec_name(document.encoding) or "utf-8"
    return Submission(action, urlencode(pairs, encoding=codec, errors="xmlcharrefreplace"))


def asks_for_login(account: Account, response: Response) -> bool:
    """Whether this is what a site answers to one who is not logged in."""
    if account.method == "basic" or response.status == 401:
        return response.status == 401
    if target := redirect_target(response):
        own = parse_url(response.url)
        return is_login_page(account, target) and not (own and is_login_page(account, own))
    if account.logged_out:
        document = document_of(response)
        return bool(account.logged_out.search(decode(document.body, document.encoding)))
    if not re.search(b"(?i)type=.?password", response.body) or not (tree := _tree_of(response)):
        return False
    if not (form := _login_form(tree)) or not _text_boxes(form) or _has_logout_link(tree):
        return False
    action = parse_url(form.attrs.sget("action"), response.url)
    is_the_login_form = account.method == "form" and action and is_login_page(account, action)
    return bool(is_the_login_form) or len(_text_of(tree)) < LOGIN_PAGE_LENGTH


def refuses_login(account: Account, response: Response) -> bool:
    """For the last answer to a form that has been sent."""
    if response.status in (400, 401, 403, 422) or asks_for_login(account, response):
        return True
    text = _text_of(tree) if (tree := _tree_of(response)) else response.body[:300].decode("latin-1")
    return len(text) < 300 and bool(_SAYS_REFUSED(text))


def is_login_page(account: Account, url: Url) -> bool:
    if account.method != "form" or not (known := account.url):
        return account.method == "cookies" and bool(_IS_LOGIN_URL(url.path))
    path, _, query = known.path.partition("?")
    own_path, _, own_query = url.path.partition("?")
    # The form may also be on the home page, or on one of a script's many pages.
    is_the_same = (url.host, own_path.rstrip("/")) == (known.host, path.rstrip("/"))
    is_the_same &= set(filter(None, query.split("&"))) <= set(own_query.split("&"))
    return (is_the_same and known.path != "/") or bool(_IS_LOGIN_URL(url.path))


def logs_out(account: Account, url: Url, anchor: str = "") -> bool:
    if account.logout and account.logout.search(url.href):
        return True
    return bool(_IS_LOGOUT_URL(unquote(url.path)) or _IS_LOGOUT_TEXT(anchor[:100]))


def document_of(response: Response) -> Document:
    kind = (response.headers.get("Content-Type") or b"").decode("latin-1")
    return Document(parse_url(response.url) or Url(b"", "", response.url), kind, response.body)


def _tree_of(response: Response) -> LexborHTMLParser | None:
    if not (document := document_of(response)).is_html:
        return None
    try:
        check_nesting(source := decode(document.body, document.encoding))
    except TooDeep:
        return None
    return LexborHTMLParser(source)


def _text_of(tree: LexborHTMLParser) -> str:
    read_text(tree, page := Page())
    return page.text


def _login_form(tree: LexborHTMLParser) -> LexborNode | None:
    """One for signing up or for a new password has two boxes for it, or more for other things."""
    forms = [form for form in tree.css("form") if len(form.css(_PASSWORD)) == 1]
    return min(forms, key=lambda form: abs(len(_text_boxes(form)) - 1), default=None)


def _has_logout_link(tree: LexborHTMLParser) -> bool:
    nodes = tree.css("a[href], form[action]")
    hrefs = (node.attrs.sget("href") or node.attrs.sget("action") for node in nodes)
    return any(_IS_LOGOUT_URL(f"/{href}") for href in hrefs)


def _text_boxes(form: LexborNode) -> list[str]:
    boxes = (node.attrs for node in form.css("input[name]"))
    return [box.sget("name") for box in boxes if box.sget("type").lower() in _TEXT_TYPES]


def _username_field(account: Account, form: LexborNode) -> str:
    boxes = [name for name in _text_boxes(form) if name not in account.fields]
    likely = [name for name in boxes if re.search("user|login|mail|account|name", name, re.I)]
    if name := account.username_field or next(iter(likely or boxes), None):
        return name
    raise CrawlError("its form has no box for a user name. Name one with username_field")


def _value_of(node: LexborNode) -> str:
    if node.tag == "select":
        chosen = node.css_first("option[selected]") or node.css_first("option")
        return (chosen.attrs.get("value", chosen.text().strip()) or "") if chosen else ""
    is_ticked = node.attrs.sget("type").lower() in ("checkbox", "radio")
    return node.text() if node.tag == "textarea" else node.attrs.sget("value") or "on" * is_ticked
