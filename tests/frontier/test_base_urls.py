"""In a long queue, a URL is stored by what it adds to its host's base URL."""

import random

from crawler.frontier.messages import Extra
from crawler.web.urls import parse_url
from tests.support.driver import Driver


def random_url(rng, number):
    origin = rng.choice(["https://%s", "https://%s", "http://%s", "https://%s:8443"])
    folders = rng.choices(["docs/", "docs2/", "/", "é/"], [9, 1, 1, 1], k=rng.randrange(4))
    last = rng.choice(["%d", "%d/", "?to=/a/%d"]) % number
    return parse_url(f"{origin % rng.choice(['a.test', 'a.test.b'])}/{''.join(folders)}{last}")


async def test_each_url_comes_back_as_it_was_added(connection):
    rng, driver = random.Random(1), await Driver.create(connection, 1, max_waiting=1000)
    urls = [random_url(rng, number) for number in range(300)]
    extras = {url.key: Extra(payload=b"\0\xff%d" % n) for n, url in enumerate(urls[::7])}
    await driver.frontier.seed(urls, 0, extras)
    [partition] = driver.frontier.partitions
    entries = await partition.command("LRANGE", "entries:0", 0, -1)
    assert sum(b"a.test" not in entry for entry in entries) > 100

    claimed = {}
    while leases := await driver.claim(50):
        claimed |= {each.key: (each.host, each.href, each.payload) for each in leases}
        await driver.frontier.commit([driver.done(each) for each in leases])
    payloads = {key: extra.payload for key, extra in extras.items()}
    assert claimed == {url.key: (url.host, url.href, payloads.get(url.key)) for url in urls}
