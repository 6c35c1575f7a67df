"""When the frontier gives out sitemaps."""

from collections import defaultdict

from crawler.frontier.messages import Extra, Role
from tests.support.driver import Driver, node_of, node_url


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


async def test_a_host_that_keeps_anothers_sitemaps_goes_by_its_progress(connection):
    driver = await Driver.create(connection, 1, hosts=2, max_host_pages=40)
    await driver.seed(0)
    [seed] = await driver.claim()
    sitemaps = [(node_url(node, 2), Extra(role=Role.SITEMAP)) for node in (1, 3)]
    await driver.frontier.commit([driver.done(seed, embeds=sitemaps)])
    [first] = await driver.claim(16)
    listed = driver.done(first, range(2, 602, 2), shared_extra=Extra(role=Role.LISTED))
    listed.is_sitemap = True
    await driver.frontier.commit([listed])

    assert 3 not in await driver.crawl(defaultdict(list), 16)
    assert driver.frontier.counts.done == 41
