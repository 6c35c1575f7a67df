"""A lease whose page is slow in the pipelines leaves its host."""

from crawler.frontier.messages import FetchStatus, RequestSent
from crawler.web.cookies import cookies_from
from tests.support.bench import expire_leases
from tests.support.driver import Driver


def left(lease, seen_ago=0.0, cookies=()):
    return RequestSent(lease.key, lease.token, seen_ago, True, FetchStatus(200), cookies)


async def test_the_host_goes_on_after_its_delay_and_still_one_at_a_time(new_job):
    driver, held = await new_job(delay=60, concurrency=1), []
    await driver.seed(*range(9))
    for _ in range(6):
        held += await driver.claim(9)
        await driver.frontier.commit([], [left(held[-1], seen_ago=61)] * 2)
    (last,) = await driver.claim(9)
    await driver.frontier.commit([driver.done(each, seen_ago=61) for each in held])
    assert len(held) == driver.frontier.counts.done == 6 and await driver.claim(9) == []
    await driver.frontier.commit([], [left(last)])
    assert await driver.claim(9) == [] and driver.frontier.claimer.wake_in > 50


async def test_its_cookies_count_at_once_and_do_not_replace_newer_ones_later(new_job):
    driver = await new_job(concurrency=1)
    await driver.seed(0, 1, 2)
    (slow,) = await driver.claim()
    old, new = (cookies_from([f"token={value}"], slow.url) for value in ("old", "new"))
    await driver.frontier.commit([], [left(slow, cookies=old)])
    (quick,) = await driver.claim()
    await driver.frontier.commit([driver.done(quick, cookies=new), driver.done(slow, cookies=old)])
    (last,) = await driver.claim()
    assert [cookie.value for cookie in (*quick.cookies, *last.cookies)] == ["old", "new"]


async def test_its_url_comes_back_if_the_worker_dies(connection, shared_redis):
    driver = await Driver.create(connection, 1, concurrency=1)
    await driver.seed(0, 1)
    (lease,) = await driver.claim()
    await driver.frontier.commit([], [left(lease)])
    expire_leases(shared_redis.client)
    assert [each.key for each in await driver.claim(9)] == [lease.key]
