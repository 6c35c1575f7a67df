"""A worker moves a job to format 2, in steps that the next worker can finish."""

import json

import pytest
from redis import ResponseError

from tests.stored import commands, sites, snapshots
from tests.support.bench import BIN
from tests.support.commands import Commands


def formats_of(client):
    """Of the job's record, and of each partition."""
    [record] = client.keys("*:0}:job")
    rules = (client.hget(key, "rules") for key in client.keys("*:state"))
    partitions = sorted(2 if each.startswith(b"format 2 {") else 1 for each in rules)
    return json.loads(client.get(record))["format"], partitions


def test_a_command_migrates_nothing_and_a_worker_finishes_a_half_done_migration(bench):
    ring, client = sites.ring(bench), bench.redis.client
    seen = snapshots.restore(bench, "0aafafb", "partitions")
    user = Commands(bench.crawls, REDIS_URL=bench.redis.url)
    user.succeeds("frontier", "resume")
    assert formats_of(client) == (1, [1, 1, 1, 1])

    # As a worker leaves it that is killed when it has done the record and one partition.
    [record], [state] = client.keys("*:0}:job"), client.keys("*:0}:*:state")
    job = json.loads(client.get(record))
    job |= {"format": 2, "revision": job["revision"] + 1}
    client.set(record, json.dumps(job))
    rules = b"format 2 " + client.hget(state, "rules")
    client.hset(state, mapping={"rules": rules, "revision": job["revision"]})
    assert formats_of(client) == (2, [1, 1, 1, 2])

    commands.start(bench, BIN, "partitions", max_pages="none").succeeds()
    assert formats_of(client) == (2, [2, 2, 2, 2])
    for site in ring:
        assert sorted(site.paths) == sorted(p for p in site.pages if site.origin + p not in seen)
    # This is the first step of every script of version 0.1.0.
    with pytest.raises(ResponseError, match="Expected value"):
        client.eval("return cjson.decode(redis.call('HGET', KEYS[1], 'rules'))", 1, state)


def test_a_worker_migrates_the_job_that_it_joins(bench):
    sites.guide(bench)
    snapshots.restore(bench, "0aafafb", "opic")
    commands.start(bench, BIN, "opic").succeeds()
    assert formats_of(bench.redis.client) == (2, [2])
