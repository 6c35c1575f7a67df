import pytest

from crawler.errors import CrawlError
from crawler.store.locks import holding


def test_a_lock_is_waited_for_only_until_its_deadline(tmp_path):
    lock = tmp_path / "lock"
    with holding(lock, 0), pytest.raises(CrawlError, match="has held"), holding(lock, 0.05):
        pass
    with holding(lock, 0):
        pass
