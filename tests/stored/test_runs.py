"""A job that a release began has its start page read again, once it has finished."""

import pytest

from tests.stored import commands, sites, snapshots
from tests.support.bench import BIN


@pytest.mark.parametrize("release", snapshots.RELEASES)
def test_a_users_spider_gets_a_second_run(bench, release):
    site = sites.shop(bench)
    snapshots.restore(bench, release, "spider")
    commands.start(bench, BIN, "spider", CRAWL_MAX_PAGES="none").succeeds()
    assert "/" not in site.paths
    site.log.clear()
    assert "1 fetched in run 2" in commands.start(bench, BIN, "spider").succeeds().log
    assert site.paths == ["/"]
