"""When the frontier gives out sitemaps."""

from crawler.frontier.messages import Extra, Role
from tests.support.driver import node_of, node_url


async def test_a_sitemap_waits_for_the_one_before_it_and_its_urls(new_job):
    driver = await new_job("bfs", concurrency=16)
    await driver.seed(0)

    async def finish(outcome):
        await driver.frontier.commit([outcome])
        return await driver.claim(16)

    [seed] = await driver.claim()
    sitemaps = [(node_url(node), Extra(role=Role.SITEMAP)) for node in (1, 2, 3)]
    [first] = await finish(driver.done(seed, embeds=sitemaps))
    [listed] = await finish(driver.done(first, [9], shared_extra=Extra(role=Role.LISTED)))
    [second] = await finish(driver.done(listed))
    assert list(map(node_of, (first, listed, second))) == [1, 9, 2]
