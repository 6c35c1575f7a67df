import pytest

from crawler.web.session_ids import session_ids_among, session_ids_of
from crawler.web.urls import USUAL_CANONICALIZER as CANONICALIZER

A, B, C = (f"sid={letter * 31}1" for letter in "abc")
TALKS = [f"/talk?session={n:031x}f" for n in range(12)]
MENU = [f"/menu/{n}" for n in range(20)]


def url_of(href):
    return CANONICALIZER.parse(href, "http://h/")


def carrying(token, count):
    return [f"/topic?t={n}&{token}" for n in range(count)]


@pytest.mark.parametrize(
    ("links", "page", "known", "is_copy", "found"),
    [
        (carrying(A, 2), "/", [], False, {A}),
        (carrying(A, 10) + MENU, "/", [], False, {A}),
        ([*carrying(A, 5), f"/topic?t=1&{B}"], "/", [], False, {A}),  # B is in someone's post.
        ([f"{talk}&{A}" for talk in TALKS], "/", [], False, {A}),
        (carrying(B, 1) + MENU, f"/?{A}", [A], False, {A, B}),
        ([f"/1?{B}", f"/2;{C}"], f"/?{A}", [], True, {B, C}),
        (TALKS, "/", [], False, set()),
        (TALKS, "/", [], True, set()),
        (TALKS[:1], "/speaker", [], False, set()),
        (carrying(A, 3) + MENU, "/speaker", [], False, set()),
        (carrying(A, 12), f"/talk?{A}", [], True, set()),
        ([f"http://other/{n}?{A}" for n in range(12)], "/", [], False, set()),
    ],
)
def test_a_token_is_a_session_id_only_on_evidence(links, page, known, is_copy, found):
    urls = map(url_of, links)
    assert session_ids_among(urls, url_of(page), known, is_copy, CANONICALIZER) == found


def test_a_url_has_the_session_ids_that_its_key_leaves_out_or_that_a_redirect_has_added():
    url, bare = url_of(f"{TALKS[0]}&{A}"), url_of(TALKS[0])
    assert session_ids_of(url, CANONICALIZER) == []
    assert session_ids_of(url._replace(key=bare.key), CANONICALIZER) == [A]
    assert session_ids_of(url, CANONICALIZER, asked_for=bare.key) == [A]
