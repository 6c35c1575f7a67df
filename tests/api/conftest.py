import os
from unittest import mock

import pytest


@pytest.fixture
def here(bench, monkeypatch):
    """A bench whose folder and environment are this process's, for crawls that it calls itself."""
    monkeypatch.chdir(bench.folder)
    with mock.patch.dict(os.environ, bench.environment, clear=True):
        yield bench
