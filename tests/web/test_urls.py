import random

import pytest

from crawler.web.hosts import shard_of, site_of
from crawler.web.urls import USUAL_CANONICALIZER, BadLink, LinkResolver, UrlCanonicalizer, parse_url

BASE = "http://example.org/a/b.html?q=1/2"


@pytest.mark.parametrize(
    ("href", "sent"),
    [
        ("c", "http://example.org/a/c"),
        ("?x", "http://example.org/a/b.html?x"),
        ("", BASE),
        (" \n../d\t ", "http://example.org/d"),
        ("\\\\other.org\\e", "http://other.org/e"),
        ("HTTPS://Bücher.example:443/ü#part", "https://xn--bcher-kva.example/%C3%BC"),
        ("http://user:secret@example.org/", "http://example.org/"),
        ("/q?b=2&a", "http://example.org/q?b=2&a"),
        ("http://[::1]:81", "http://[::1]:81/"),
    ],
)
def test_links_resolve_as_in_a_browser(href, sent):
    assert LinkResolver(BASE).resolve(href).href == sent


@pytest.mark.parametrize("href", ["mailto:a@b.c", "file:///etc/passwd", "http://[x", "\ud800://"])
def test_only_http_urls_are_urls(href):
    assert LinkResolver(BASE).resolve(href) in list(BadLink)


def test_the_cache_by_folder_never_changes_a_result():
    rng = random.Random(0)
    pieces = ["", " ", "\t", "http:", "h\nttp:", "/", "\\", "?", "#", ".", "..", "x", "%2e", ":"]
    pieces += ["../", "../", "http://", "https://x/"]
    bases = [BASE, "http://example.org/", "https://example.org:8/a//b/c/", f"{BASE[:-6]}#/c/d/e"]
    for _ in range(10_000):
        href, base = "".join(rng.choices(pieces, k=rng.randrange(6))), rng.choice(bases)
        assert LinkResolver(base).resolve(href) == USUAL_CANONICALIZER.read(href, base), repr(href)


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("/p", "http://EXAMPLE.org:80/%70#x", True),
        ("/%c3%bc", "/ü", True),
        ("/q?a=1&b=2", "/q?b=2&a=1", True),
        ("/a/b", "/a%2Fb", False),
        ("/a", "/a/", False),
        ("/a", "/A", False),
        ("/a", "https://example.org/a", False),
        ("/q?a=%D6%D0", "/q?a=%CE%C4", False),
    ],
)
def test_spellings_of_one_url_share_a_key(one, other, same):
    assert (parse_url(one, BASE).key == parse_url(other, BASE).key) is same


def test_hosts_of_a_site_share_a_shard():
    for site in ("example.org", "example.co.uk", "someone.github.io"):
        assert site_of(f"a.b.{site}") == site
        assert shard_of(f"a.b.{site}") == shard_of(site)
    assert len({shard_of(f"site{n}.co.uk") for n in range(100)}) > 50


def test_keys_never_change():
    """Stored jobs hold them."""
    assert parse_url("https://www.example.org/a?b=%7e").key.hex() == "4049926d39f410e460"


TOKEN = "9f86d081884c7d659a2feaa0c55ad015"


@pytest.mark.parametrize(
    ("spelling", "same"),
    [
        ("/p?id=1&utm_source=x&fbclid=y", True),
        (f"/p?PHPSESSID={TOKEN}&id=1", True),
        (f"/p;jsessionid={TOKEN}.node1?id=1", True),
        ("/(S(lit3py55t21z5v55vlm25s55))/p?id=1", True),
        (f"/p?id=1&sid={TOKEN}", False),
        ("/p?id=1&sid=12345", False),
        ("/p?id=1&session=opening-keynote-of-2024", False),
        ("/p;version=2?id=1", False),
    ],
)
def test_tracking_parameters_and_session_ids_are_not_part_of_the_key(spelling, same):
    url = USUAL_CANONICALIZER.parse(spelling, BASE)
    assert (url.key == parse_url("/p?id=1", BASE).key, url.path) == (same, spelling)


def test_only_the_order_of_one_parameters_values_counts():
    rng, key_of = random.Random(0), lambda pairs: USUAL_CANONICALIZER.parse(href_of(pairs)).key

    def href_of(pairs):
        spelt = ((rng.choice([name, f"%{ord(name):x}"]), value) for name, value in pairs)
        return "http://h/?" + "&".join(map("=".join, spelt))

    def values_by_name(pairs):
        return {name: [value for each, value in pairs if each == name] for name, _ in pairs}

    for _ in range(500):
        pairs = [(rng.choice("abc"), rng.choice(["", "1", "2"])) for _ in range(rng.randrange(6))]
        shuffled = rng.sample(pairs, len(pairs))
        is_same = values_by_name(pairs) == values_by_name(shuffled)
        assert (key_of(pairs) == key_of(shuffled)) is is_same, (pairs, shuffled)


def test_the_first_edition_keeps_its_keys():
    first = UrlCanonicalizer(edition=1, renders=True)
    spellings = ["/p?a=1&a=2", "/p?a=2&a=1", f"/p?a=1&sid={TOKEN}&a=2", "/p?a=1&a=2#/route"]
    assert {first.parse(each, BASE).key for each in spellings} == {
        parse_url(spellings[0], BASE).key
    }
    assert not first.tokens_in(spellings[2])


@pytest.mark.parametrize(
    ("fragment", "route"),
    [
        ("#/a/b?c=1", "#/a/b?c=1"),
        ("#!/a", "#!/a"),
        ("#!a", "#!a"),
        ("#/a#section", "#/a"),
        *((each, "") for each in ("#", "#/", "#!", "#!/", "#top", "#a#/b")),
    ],
)
def test_a_route_is_a_page_only_to_a_job_that_renders(fragment, route):
    url, plain = UrlCanonicalizer(renders=True).parse(fragment, BASE), parse_url(BASE)
    assert (url.href, url.path, url.key != plain.key) == (BASE + route, plain.path, bool(route))
    assert USUAL_CANONICALIZER.parse(fragment, BASE) == plain


def test_the_ignored_parameters_can_be_set():
    keys = [
        UrlCanonicalizer(["ref"]).parse(f"http://h/{query}").key
        for query in ("", "?REF=1", "?utm_a")
    ]
    assert keys[0] == keys[1] != keys[2]


@pytest.mark.parametrize(
    ("codec", "sent"),
    [
        ("gbk", "/%E4%B8%AD?%D6%D0&"),
        ("cp1252", "/%E4%B8%AD?%26%2320013%3B&"),
        ("utf-16-le", "/%E4%B8%AD?%E4%B8%AD&"),
    ],
)
def test_a_query_goes_out_in_the_pages_encoding(codec, sent):
    assert LinkResolver(BASE, codec=codec).resolve("/中?中&").path == sent


def test_a_url_past_the_limit_is_refused():
    urls = [USUAL_CANONICALIZER.read("http://h/".ljust(size, "a")) for size in (8000, 8001, 10**7)]
    assert len(urls[0].href) == 8000 and urls[1:] == [BadLink.TOO_LONG] * 2
