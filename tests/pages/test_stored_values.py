"""A job that an earlier version stored compares its digests, terms and hashes with ours."""

import json
from pathlib import Path

import msgspec
import pytest

from crawler.topics.topic import TopicRecord
from tests.support import stored_values

STORED = json.loads(Path(stored_values.__file__).with_suffix(".json").read_text("utf-8"))


@pytest.fixture(scope="module")
def values():
    return stored_values.values_of(msgspec.convert(STORED["topic"], TopicRecord))


@pytest.mark.parametrize("document", stored_values.documents())
def test_a_page_gives_what_the_release_stored(values, document):
    assert values[document] == STORED[document]
