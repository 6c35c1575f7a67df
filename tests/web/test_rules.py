import pytest

from crawler.web.addresses import AddressGuard, Network, network_of
from crawler.web.cookies import cookie_header, cookies_from
from crawler.web.media import MediaRules
from crawler.web.traps import repeats_itself
from crawler.web.urls import parse_url


@pytest.mark.parametrize(
    ("path", "repeats"),
    [
        ("/x/" + "infra/www/" * 4, True),
        ("/images" * 4 + "/a.png", True),
        ("/a" * 20, True),
        ("/com/foo/foo/foo/index.html", False),
        ("/2001/01/01/01/01/01", False),
        ("/a/a/a/a/aaaa.deb", False),
        ("/node_modules/a/node_modules/b/node_modules/c/node_modules/d", False),
    ],
)
def test_repeating_paths(path, repeats):
    assert repeats_itself(parse_url(f"http://h{path}")) is repeats


def test_media_rules():
    rules = MediaRules("PDF:2MB, image/png:1KiB, media, text/html:1.5kB")
    kinds = ["application/pdf", "image/png", "video/mp4", "text/html", "text/plain"]
    assert all(map(rules.takes, kinds)) and not rules.takes("application/zip")
    assert list(map(rules.max_bytes, kinds)) == [2_000_000, 1024, None, 1500, None]
    assert [MediaRules(assets=assets).takes("text/css") for assets in (False, True)] == [
        False,
        True,
    ]
    with pytest.raises(ValueError, match="documents"):
        MediaRules("documnets")


@pytest.mark.parametrize(
    ("network", "addresses"),
    [
        ("public", "93.184.216.34 2606:2800:220:1::1 64:ff9b::5db8:d822"),
        ("loopback", "127.9.9.9 ::1 0.0.0.0 :: ::ffff:127.0.0.1 2002:7f00:1::"),
        ("private", "10.0.0.1 172.16.0.1 192.168.1.1 100.64.0.1 fd00::1 64:ff9b::a00:1"),
        ("link-local", "169.254.1.1 fe80::1%eth0"),
        ("reserved", "224.0.0.1 ff02::1 255.255.255.255"),
    ],
)
def test_networks(network, addresses):
    assert {network_of(address) for address in addresses.split()} == {network}


@pytest.mark.parametrize(
    ("seeds", "allowed", "admitted"),
    [
        ("public", "", ""),
        ("loopback", "", "127.0.0.1"),
        ("private", "", "10.0.0.1 10.1.0.1"),
        ("public private", "", ""),
        ("loopback private", "", ""),
        ("link-local", "", ""),
        ("public", "loopback 10.1.0.0/16", "127.0.0.1 10.1.0.1"),
    ],
)
def test_what_the_guard_admits_besides_the_public_web(seeds, allowed, admitted):
    guard = AddressGuard(allowed.split())
    guard.seed_networks = set(map(Network, seeds.split()))
    addresses = ["93.184.216.34", "127.0.0.1", "10.0.0.1", "10.1.0.1", "169.254.1.1"]
    assert list(filter(guard.admits, addresses)) == ["93.184.216.34", *admitted.split()]


def test_cookies_keep_to_their_host_path_scheme_and_lifetime():
    headers = [
        "plain=1; Path=/",
        "wide=2; Domain=.Example.org; path=/",
        "stolen=3; Domain=org; Path=/",
        "folder=4",
        "safe=5; Secure; Path=/",
        "old=6; Path=/; Expires=Thu, 01 Jan 1970 00:00:01 GMT",
        "gone=7; Path=/; Max-Age=0",
    ]
    cookies = cookies_from(headers, parse_url("https://example.org/a/b"))

    def sent_to(href, **options):
        return cookie_header(cookies, parse_url(href), **options).decode()

    assert sent_to("https://example.org/a/c") == "folder=4; plain=1; safe=5; wide=2"
    assert sent_to("http://example.org/ab", own=b"plain=0; mine=9") == "mine=9; plain=1; wide=2"
    assert sent_to("http://deep.www.example.org/") == "wide=2"
    assert sent_to("http://other.org/") == sent_to("http://notexample.org/") == ""
