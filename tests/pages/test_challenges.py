import random
import string

import pytest

from crawler.pages.challenges import challenge_in_headers, wall_at, wall_in
from crawler.pages.document import Document
from crawler.pages.reader import PageReader
from crawler.pages.signature import page_signature, redirect_signature
from crawler.web.urls import parse_url
from tests.support.servers import html, prose

WALLS = {
    "<script>(function(){window._cf_chl_opt = {cType: 'managed'}})()</script>": "Cloudflare",
    "<script>window.gokuProps = {}</script><div id=challenge-container></div>": "AWS WAF",
    "<script id=anubis_challenge type=application/json>{}</script>": "Anubis",
    "<script src='https://ct.captcha-delivery.com/c.js'></script>": "DataDome",
    "<head><script src='/_Incapsula_Resource?SWJIYLWA=1'></script><body></body>": "Imperva",
    "<meta http-equiv=refresh content='0;/.well-known/sgcaptcha/?r=%2F'>": "SiteGround",
}
PAGES = [
    html(title="Just a moment...", text="How a browser is checked. " + prose(1)).body,
    html("/next", title="Are you a robot?", text="A quiz about the CAPTCHA.").body,
    html(title="Just a moment", text="A poem.").body,
    html(title="Maintenance", text="Oil the chain.").body,
    html(title="Contact", text="<div class=g-recaptcha></div><div class=cf-turnstile></div>").body,
    html(text="<code>window._cf_chl_opt = 1; &lt;div id=px-captcha&gt;</code>").body,
    "<title>App</title><script src='/_Incapsula_Resource?x'></script><div id=root></div>",
    "<div id=root></div><script src='/cdn-cgi/challenge-platform/scripts/jsd/main.js'></script>",
]


def url(path):
    return parse_url(path, "http://site.test/")


def read(body, path="/a"):
    document = Document(url(path), "text/html", body.encode())
    return document, PageReader().read(document)


def wall_of(body):
    document, page = read(body)
    assert wall_in(document) == wall_in(document, page)
    return wall_in(document)


@pytest.mark.parametrize(("body", "firm"), WALLS.items())
def test_a_challenge_is_known_by_its_markup(body, firm):
    assert wall_of(body) == f"bot challenge ({firm})"


def test_a_wall_is_known_by_its_words_its_header_or_its_address():
    assert wall_of(html(title="Just a moment…", text="Enable cookies.").body) == "bot challenge"
    assert wall_of("<h1>We’ll be back soon!</h1>") == "maintenance notice"
    assert challenge_in_headers({b"Cf-Mitigated": b"challenge"}) == "bot challenge (Cloudflare)"
    assert wall_at(url("/maintenance.html?from=a"), url("/a"), False) == "maintenance notice"
    assert wall_at(url("/.within.website/?redir=a"), url("/a"), False) == "bot challenge"
    assert not wall_at(url("/maintenance/"), url("/maintenance"), False)
    assert not wall_at(url("/cars/maintenance"), url("/service"), True)


@pytest.mark.parametrize("body", PAGES)
def test_a_page_that_is_about_walls_or_stands_behind_one_is_none(body):
    assert wall_of(body) is None


@pytest.mark.parametrize("seed", range(5))
def test_a_signature_passes_over_tokens_and_the_url_but_not_over_content(seed):
    rng, pages, redirects, others = random.Random(seed), set(), set(), set()
    for n in range(50):
        path, token = f"/{prose(n, 1)}/{n}?q={n}", rng.randbytes(8).hex()
        letters = "".join(rng.choices(string.ascii_letters, k=24))
        words = f"No way to {url(path).href} at 12:{n}. Reference {token} {letters}"
        gate = f"/gate?id={token}0&to={path.replace('?', '%3F')}"
        pages.add(page_signature(read(html(gate, text=words).body, path)[1], b"", url(path)))
        redirects.add(redirect_signature(url(gate), url(path), False))
        others.add(page_signature(read(html(text=prose(n, 3)).body, path)[1], b"", url(path)))
        others.add(page_signature(read(html(f"/list?page={n}").body, path)[1], b"", url(path)))
        others.add(redirect_signature(url(f"/show?id={n}"), url(path), False))
        others.add(redirect_signature(url(f"https://new.test{path}"), url(path), False))
    assert (len(pages), len(redirects), len(others)) == (1, 1, 200)


def test_a_signature_passes_over_a_ticket_that_has_a_line_to_itself():
    bodies = [f"<p>Hold on.</p><p>Ticket {word}</p>" for word in ("qwerty", "asdfgh")]
    assert len({page_signature(read(body, "/")[1], b"", url("/")) for body in bodies}) == 1
