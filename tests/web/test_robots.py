import pytest

from crawler.web.robots import MAX_BYTES, RobotsRules, robots_text


def allows(body, path):
    return RobotsRules(robots_text(body), "Crawlrank/1.0 (+bot)").allows(f"http://h{path}")


@pytest.mark.parametrize(
    ("body", "path", "expected"),
    [
        (b"\xef\xbb\xbfUser-agent: *\nDisallow: /a", "/a", False),
        (b"User-agent: *\rDisallow: /a\rAllow: /a/b", "/a/b", True),
        (b"User-agent: *\nDisallow: /\nUser-agent: CRAWLRANK/2\nDisallow: /b", "/a", True),
        (b"User-agent: crawl\nAllow: /\nUser-agent: *\nDisallow: /", "/a", False),
        (b"User-agent: crawlranker\nUser-agent: bot\nDisallow: /", "/a", True),
        (b"User-agent: *\n# \xd6\x85\x0cDisallow: /a", "/a", True),
        ("User-agent: *\nDisallow: /中".encode(), "/%E4%B8%AD/x", False),
        (b"User-agent: *\nDisallow: /*.pdf$", "/a/b.pdf", False),
    ],
)
def test_rules(body, path, expected):
    assert allows(body, path) is expected


def test_500_kib_are_read_and_a_line_is_never_cut():
    body = b"User-agent: *\n#".ljust(500 * 1024) + b"\nDisallow: /late\n#"
    body = body.ljust(MAX_BYTES - len(b"\nDisallow: /")) + b"\nDisallow: /beyond\n"
    assert [allows(body, path) for path in ("/late", "/other")] == [False, True]
