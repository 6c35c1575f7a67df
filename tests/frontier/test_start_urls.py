import pytest

from crawler.frontier.start_urls import BATCH, StartUrlList


@pytest.mark.parametrize("kind", ["list", "set", "sorted set"])
async def test_start_urls_stay_until_they_are_removed(connection, shared_redis, kind):
    client, urls = shared_redis.client, [b"http://a.test/%d" % n for n in range(BATCH + 5)]
    if kind == "sorted set":
        client.zadd("starts", {url: -n for n, url in enumerate(urls)})
    else:
        (client.lpush if kind == "list" else client.sadd)("starts", *urls)
    starts, taken = StartUrlList(connection, "starts"), []
    assert len(await starts.peek()) == BATCH
    while entries := await starts.peek():
        await starts.remove(entries)
        await starts.remove(entries)  # As another worker may.
        taken += entries
    assert taken == urls or (kind == "set" and sorted(taken) == sorted(urls))
