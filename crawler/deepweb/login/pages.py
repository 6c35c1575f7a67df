"""Reads a login form, and fills it in."""

import re
from typing import NamedTuple
from urllib.parse import urlencode

from frostwork.encoding import codec_name, decode
from scrapy.http import Response
from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.errors import CrawlError
from crawler.pages.nesting import TooDeep, check_nesting
from crawler.pages.page import Page
from crawler.pages.reader import Document
from crawler.pages.text import read_text
from crawler.web.accounts import Account
from crawler.web.urls import Url, parse_url

_PASSWORD = "input[type=password i]"
_TEXT_TYPES = ("text", "email", "tel", "")


class Submission(NamedTuple):
    action: Url
    body: str


def submission_for(account: Account, response: Response) -> Submission | None:
    """The page's login form, filled in; None if it has none."""
    tree, document = tree_of(response), document_of(response)
    if not tree or not (form := login_form(tree)):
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


def document_of(response: Response) -> Document:
    kind = (response.headers.get("Content-Type") or b"").decode("latin-1")
    return Document(parse_url(response.url) or Url(b"", "", response.url), kind, response.body)


def tree_of(response: Response) -> LexborHTMLParser | None:
    if not (document := document_of(response)).is_html:
        return None
    try:
        check_nesting(source := decode(document.body, document.encoding))
    except TooDeep:
        return None
    return LexborHTMLParser(source)


def text_of(tree: LexborHTMLParser) -> str:
    read_text(tree, page := Page())
    return page.text


def login_form(tree: LexborHTMLParser) -> LexborNode | None:
    """One for signing up or for a new password has two boxes for it, or more for other things."""
    forms = [form for form in tree.css("form") if len(form.css(_PASSWORD)) == 1]
    return min(forms, key=lambda form: abs(len(text_boxes(form)) - 1), default=None)


def text_boxes(form: LexborNode) -> list[str]:
    boxes = (node.attrs for node in form.css("input[name]"))
    return [box.sget("name") for box in boxes if box.sget("type").lower() in _TEXT_TYPES]


def _username_field(account: Account, form: LexborNode) -> str:
    boxes = [name for name in text_boxes(form) if name not in account.fields]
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
