"""The cookies that a job's workers share, and the bounds on them."""

import itertools

from crawler.web.cookies import cookies_from
from crawler.web.urls import parse_url
from tests.support.driver import Driver
from tests.support.named_hosts import claim, returned, seed


async def visit(driver, host, *set_cookies):
    """Returns the cookies that the visit was given to show."""
    await seed(driver, [host])
    leases = await claim(driver)
    [own] = [lease for lease in leases if lease.host == host]
    cookies = cookies_from(set_cookies, parse_url(f"http://{host}/"))
    await driver.frontier.commit(
        [returned(lease, cookies=cookies if lease is own else ()) for lease in leases]
    )
    return {cookie.name: cookie.value for cookie in own.cookies}


async def test_cookies_are_shared_by_domain_replaced_and_deleted(connection):
    driver = await Driver.create(connection, 1)
    await visit(driver, "id.tea.test", "own=1", "all=1; Domain=tea.test", "x=1; Domain=other.test")
    assert await visit(driver, "other.test") == {}
    assert await visit(driver, "shop.tea.test", "all=2; Domain=tea.test") == {"all": "1"}
    assert await visit(driver, "id.tea.test", "own=; Max-Age=0") == {"own": "1", "all": "2"}
    assert await visit(driver, "id.tea.test") == {"all": "2"}


async def test_a_cookie_on_every_page_does_not_push_out_the_session(connection):
    driver = await Driver.create(connection, 1)
    await visit(driver, "tea.test", "session=1")
    for number in range(40):
        await visit(driver, "tea.test", f"seen{number}={'x' * 400}")
    shown = await visit(driver, "tea.test")
    assert {"session", "seen39"} <= set(shown)
    assert sum(map(len, itertools.chain(*shown.items()))) < 6000


async def test_one_answer_cannot_overfill_a_jar(connection):
    driver = await Driver.create(connection, 1)
    await visit(driver, "tea.test", *(f"big{number}={'x' * 3000}" for number in range(30)))
    assert 12_000 < sum(map(len, (await visit(driver, "tea.test")).values())) <= 16_000


async def test_a_full_job_gives_up_the_jar_that_has_been_unused_longest(connection, shared_redis):
    driver, client = await Driver.create(connection, 1), shared_redis.client
    await visit(driver, "tea.test")
    [lease] = await claim(driver)
    cookies = [
        cookie
        for number in range(4400)
        for cookie in cookies_from(
            [f"{name}={'x' * 3800}" for name in "abcd"], parse_url(f"http://h{number:04}.test/")
        )
    ]
    await driver.frontier.commit([returned(lease, cookies=cookies[:4])])
    [lease] = await claim(driver)
    await driver.frontier.commit([returned(lease, cookies=cookies[4:])])
    [key] = client.keys("*domain_cookies")
    owners = client.hkeys(key)
    assert 60e6 < sum(client.hstrlen(key, owner) for owner in owners) <= 64e6
    assert b"h0000.test" not in owners
