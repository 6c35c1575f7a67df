"""The one loop of redirects, and the one reading of an answer for robots.txt."""

import pytest
from scrapy.http import Response

from crawler.fetch.redirects import Hop, TooManyRedirects, follow_redirects
from crawler.fetch.robots import OwnRobots, RobotsUnavailable
from crawler.web.urls import parse_url

HOME = parse_url("http://a.test/")


def server(answers):
    """`answers` are a status and a location or a body, by URL."""

    async def send(hop):
        send.hops.append(hop)
        status, text = answers[hop.url.href]
        return Response(hop.url.href, status, {"Location": text}, text.encode())

    send.hops = []
    return send


@pytest.mark.parametrize(("status", "method"), [(301, "GET"), (303, "GET"), (307, "POST")])
async def test_a_redirect_changes_the_request_as_a_browser_would(status, method):
    send = server(
        {
            HOME.href: (status, "/b"),
            "http://a.test/b": (308, "http://b.test/"),
            "http://b.test/": (200, "end"),
        }
    )
    headers = {"cookie": "a=1", "authorization": "secret", "accept": "*/*"}
    assert (await follow_redirects(Hop(HOME, "POST", headers, b"x"), send, 2)).body == b"end"
    _, same_origin, other_origin = send.hops
    assert (same_origin.method, bool(same_origin.body)) == (method, method == "POST")
    assert (same_origin.headers, other_origin.headers) == (headers, {"accept": "*/*"})


async def test_a_loop_is_left():
    send = server({HOME.href: (302, "/")})
    with pytest.raises(TooManyRedirects):
        await follow_redirects(Hop(HOME), send, 3)
    assert len(send.hops) == 4


@pytest.mark.parametrize(
    ("answer", "allows"),
    [
        ((200, "User-agent: *\nDisallow: /"), False),
        ((301, "/moved"), False),
        ((404, "User-agent: *\nDisallow: /"), True),
        ((302, "/robots.txt"), True),
    ],
)
async def test_rules_are_fetched_once(answer, allows):
    moved = {"http://a.test/moved": (200, "User-agent: *\nDisallow: /")}
    robots, send = OwnRobots("crawlrank"), server({"http://a.test/robots.txt": answer, **moved})
    assert (await robots.rules_of(HOME, send)).allows(HOME.href) is allows
    send.hops.clear()
    assert (await robots.rules_of(HOME, send)).allows(HOME.href) is allows and not send.hops


@pytest.mark.parametrize("status", [429, 500, 503])
async def test_a_server_in_trouble_has_given_no_permission(status):
    with pytest.raises(RobotsUnavailable, match=str(status)):
        await OwnRobots("crawlrank").rules_of(
            HOME, server({HOME.href + "robots.txt": (status, "")})
        )
