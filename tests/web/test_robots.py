import random
import re

import pytest

from crawler.web.robots import MAX_BYTES, RobotsRules, product_token, robots_text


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
        (b"User-agent: *\nAllow: /*?p=\nDisallow: /admin/", "/admin/users?p=2", False),
        (b"User-agent: *\nDisallow: /a%2fb", "/a/b", True),
        (b"User-agent: *\nDisallow: /a%2A", "/ab", True),
        ("User-agent: *\r\nDisallow: /中".encode("utf-16"), "/%E4%B8%AD", False),
        ("User-agent: *\nDisallow: /a".encode("utf-16-be"), "/a", False),
        (b"User-agent: *\nDisallow: /*.pdf$", "/a/b.pdf", False),
    ],
)
def test_rules(body, path, expected):
    assert allows(body, path) is expected


def test_500_kib_are_read_and_a_line_is_never_cut():
    body = b"User-agent: *\n#".ljust(500 * 1024) + b"\nDisallow: /late\n#"
    body = body.ljust(MAX_BYTES - len(b"\nDisallow: /")) + b"\nDisallow: /beyond\n"
    assert [allows(body, path) for path in ("/late", "/other")] == [False, True]


@pytest.mark.parametrize(
    ("agent", "token"),
    [
        ("ExampleBot/0.1 (+https://example.org/bot)", "examplebot"),
        ("Mozilla/5.0 (compatible; ExampleBot/0.1)", "examplebot"),
        ("Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; My-Bot; +a)", "my-bot"),
        ("Mozilla/5.0 (X11; Linux) Gecko/20100101 Firefox/128.0 ExampleBot/2", "examplebot"),
        ("Mozilla/5.0 (X11; Linux) Gecko/20100101 Firefox/128.0", "mozilla"),
    ],
)
def test_the_crawlers_name_is_found_behind_a_browsers(agent, token):
    assert product_token(agent) == token


def test_the_longest_matching_rule_wins_and_allow_wins_a_tie():
    rng = random.Random(0)

    def word(letters):
        return "/" + "".join(rng.choices(letters, k=rng.randrange(5)))

    def matches(pattern, path):
        parts = map(re.escape, pattern.removesuffix("$").split("*"))
        return re.match(".*".join(parts) + "$" * pattern.endswith("$"), path)

    for _ in range(3000):
        rules = [(word("ab?*") + rng.choice(["", "$"]), rng.random() < 0.5) for _ in range(4)]
        lines = [f"{'Allow' if is_allowed else 'Disallow'}: {rule}" for rule, is_allowed in rules]
        path = word("ab?")
        matching = [(len(rule), is_allowed) for rule, is_allowed in rules if matches(rule, path)]
        body = "\n".join(["User-agent: *", *lines]).encode()
        assert allows(body, path) is max(matching, default=(0, True))[1], (rules, path)
