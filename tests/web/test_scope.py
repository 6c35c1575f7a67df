import pytest

from crawler.web.scope import AUTO, Scope
from crawler.web.urls import parse_url

URLS = {
    "inside": "https://example.org/docs/a/b.html",
    "www": "http://www.example.org/docs/",
    "sibling": "https://example.org/docs2/?next=/docs/",
    "subdomain": "https://blog.example.org/docs/",
    "stranger": "https://notexample.org/docs/",
}


def admitted(scope, seed):
    scope.widen([scope.area_of(parse_url(seed))])
    return " ".join(name for name, url in URLS.items() if not scope.rule_against(parse_url(url)))


@pytest.mark.parametrize(
    ("kind", "seed", "expected"),
    [
        (AUTO, "https://example.org/docs/", "inside www"),
        (AUTO, "https://example.org/docs/index.html", "inside www sibling"),
        (AUTO, "https://www.example.org", "inside www sibling"),
        ("prefix", "https://example.org/docs/index.html?a=/b/", "inside www"),
        ("host", "https://example.org/docs/", "inside www sibling"),
        ("domain", "https://shop.example.org/x/", "inside www sibling subdomain"),
        ("any", "https://example.org/docs/", "inside www sibling subdomain stranger"),
    ],
)
def test_kinds_of_scope(kind, seed, expected):
    assert admitted(Scope(kind), seed) == expected


def test_a_dropped_url_names_its_rule():
    scope = Scope("host", allow="/docs", deny=r"\?")
    assert admitted(scope, "https://example.org/") == "inside www"
    urls = [URLS["sibling"], URLS["stranger"], "https://example.org/x"]
    assert [scope.rule_against(parse_url(url)) for url in urls] == ["deny", "scope", "allow"]


@pytest.mark.parametrize(
    ("seed", "seeds_are_inner", "link", "is_covered"),
    [
        ("http://127.0.0.1:8000/", False, "http://127.0.0.1:9000/", False),
        ("http://127.0.0.1:8000/a/", False, "https://127.0.0.1:8000/a/b", True),
        ("http://[::1]/", False, "http://[::1]:8000/", False),
        ("http://wiki.corp/", False, "https://www.wiki.corp/", True),
        ("https://localhost/", False, "http://localhost:8080/", False),
        ("http://wiki.example.org/", True, "http://wiki.example.org:8080/", False),
        ("http://example.org/", False, "http://example.org:8080/", True),
    ],
)
def test_on_an_inner_address_the_port_is_part_of_the_scope(seed, seeds_are_inner, link, is_covered):
    scope, others = Scope(AUTO), Scope(AUTO)
    scope.seeds_are_inner = seeds_are_inner
    others.widen([scope.area_of(parse_url(seed))])
    assert others.covers(parse_url(link)) is others.covers_host(parse_url(link)) is is_covered
    assert others.touches(parse_url(seed).host)
