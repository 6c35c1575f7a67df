"""A job's partitions are fixed when it is made."""

from tests.support.servers import branching


def test_a_layout_that_cannot_be_had_is_refused_and_changes_nothing(bench):
    site = bench.site(branching(3))
    refused = bench.start(site.url, HOST_AFFINITY="true", FRONTIER_PARTITIONS=1)
    refused.fails_with("HOST_AFFINITY", "FRONTIER_PARTITIONS")
    assert not bench.redis.client.keys()
    bench.crawl(site.url, max_pages=1, FRONTIER_PARTITIONS=2)
    bench.start(site.url, max_pages=3, FRONTIER_PARTITIONS=4).fails_with("FRONTIER_PARTITIONS=2")
    assert site.paths == ["/"]
