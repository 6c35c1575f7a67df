"""Tells a page that is there to be signed in at."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

from crawler.web.urls import Url

LOGIN_WORDS = r"log[-_ ]?[io]n|sign[-_ ]?[io]n|anmeld\w+|connexion|登[录陆]|ログイン|войти"
# A page with a password box and less text than this is there to be logged in at.
LOGIN_PAGE_LENGTH = 1500

_GATES = rf"{LOGIN_WORDS}|sso|o?auth2?|authori[sz]e|authenticate|saml2?|adfs|idp|openid|consent"
_IS_GATE_HOST = re.compile(rf"(?:{_GATES}|accounts?)\.[^.]+\.", re.IGNORECASE).match
_IS_GATE_PATH = re.compile(rf"/(?:\w+[-_])?(?:{_GATES})(?:\.\w+)?(?:$|[/;])", re.IGNORECASE).search
_IS_GATE_QUERY = re.compile(r"(?:^|&)(?:SAMLRequest|client_id|redirect_uri)=").search
_SAYS_LOGIN = re.compile(rf"\b(?:{LOGIN_WORDS})\b", re.IGNORECASE).search
_HAS_PASSWORD_BOX = re.compile(rb"type\s*=\s*[\"']?password", re.IGNORECASE).search


def is_sign_in_url(url: Url, came_from: Url) -> bool:
    """By its name, or since it carries the way back."""
    path, _, query = url.path.partition("?")
    leads_back = f"//{came_from.host}" in unquote(query)
    return bool(
        _IS_GATE_HOST(url.host) or _IS_GATE_PATH(path) or _IS_GATE_QUERY(query) or leads_back
    )


def is_sign_in_page(names: Iterable[str], text: str, markup: bytes) -> bool:
    """`names` are its title and headings. Many a home page has a password box in a corner."""
    is_short, is_named = 0 < len(text) < LOGIN_PAGE_LENGTH, any(map(_SAYS_LOGIN, names))
    return is_short + is_named + bool(_HAS_PASSWORD_BOX(markup)) >= 2
