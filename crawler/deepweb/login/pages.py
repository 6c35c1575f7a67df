"""Reads a login form, and fills it in."""

import re
from typing import NamedTuple
from urllib.parse import urlencode

from scrapy.http import Response
from selectolax.lexbor import LexborHTMLParser

from crawler.deepweb.markup import Markup, base_of, read_markup
from crawler.errors import CrawlError
from crawler.pages.document import Document
from crawler.pages.lines import tidy
from crawler.pages.nesting import TooDeep
from crawler.pages.text import text_in
from crawler.web.accounts import Account
from crawler.web.sign_in import LOGIN_WORDS
from crawler.web.urls import Url, parse_url

_SAYS_LOGIN = re.compile(LOGIN_WORDS, re.IGNORECASE).search
_SAYS_SIGN_UP = re.compile(
    r"sign[-_ ]?up|regist(?:er\b|r)|create (?:\w+ )?account|inscri|注册|註冊|регистр", re.IGNORECASE
).search


class Submission(NamedTuple):
    action: Url
    body: str


def submission_for(account: Account, response: Response) -> Submission | None:
    """The page's login form, filled in; None if it has none."""
    document = document_of(response)
    tree = tree_of(document)
    if not tree or not (form := login_form(tree)):
        return None
    if form.get("method").strip().lower() != "post":
        raise CrawlError(
            "its form is not sent by POST, so it needs scripts or would put the password in a URL. "
            "Log in with a browser, and give its cookies.txt"
        )
    pairs = [
        (name, account.password if control.type == "password" else value)
        for control in form.controls
        for name, value in control.sent
    ]
    given = {_username_field(account, form): account.username, **account.fields}
    pairs = [pair for pair in pairs if pair[0] not in given] + list(given.items())
    if not (action := form.action_on(response.url, base_of(tree, response.url))):
        raise CrawlError("its form is not sent to an http(s) URL")
    codec = form.codec_on(document.encoding)
    return Submission(action, urlencode(pairs, encoding=codec, errors="xmlcharrefreplace"))


def document_of(response: Response) -> Document:
    kind = (response.headers.get("Content-Type") or b"").decode("latin-1")
    return Document(parse_url(response.url) or Url(b"", "", response.url), kind, response.body)


def tree_of(document: Document) -> LexborHTMLParser | None:
    try:
        return document.parse() if document.is_html else None
    except TooDeep:
        return None


def text_of(markup: str) -> str:
    return tidy(text_in(markup).text)


def login_form(tree: LexborHTMLParser) -> Markup | None:
    """One for signing up says so, or has two boxes for the password, or more for other things."""
    forms = [
        form
        for form in (read_markup(tree) if tree.css_first("input[type=password i]") else ())
        if sum(control.type == "password" for control in form.controls) == 1
        and not (form.button and _signs_up(form.button.label))
    ]

    def oddness(form: Markup) -> tuple[bool, bool, int]:
        is_new = any(control.get("autocomplete") == "new-password" for control in form.controls)
        return _signs_up(form.written_action), is_new, abs(len(text_boxes(form)) - 1)

    return min(forms, key=oddness, default=None)


def text_boxes(form: Markup) -> list[str]:
    return [c.name for c in form.controls if c.name and c.type in ("text", "email", "tel")]


def _signs_up(words: str) -> bool:
    return bool(_SAYS_SIGN_UP(words) and not _SAYS_LOGIN(words))


def _username_field(account: Account, form: Markup) -> str:
    boxes = [name for name in text_boxes(form) if name not in account.fields]
    likely = [name for name in boxes if re.search("user|login|mail|account|name", name, re.I)]
    if name := account.username_field or next(iter(likely or boxes), None):
        return name
    raise CrawlError("its form has no box for a user name. Name one with username_field")
