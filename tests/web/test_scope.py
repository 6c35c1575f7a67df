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
