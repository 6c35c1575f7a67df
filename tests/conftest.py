import compileall

import pytest

from crawler.redis_io.address import RedisAddress
from crawler.redis_io.connection import Connection
from tests.support.bench import ROOT, Bench
from tests.support.clusters import RedisCluster
from tests.support.driver import Driver
from tests.support.layouts import LAYOUTS
from tests.support.servers import RedisServer


def pytest_configure(config):
    # Under PYTHONDONTWRITEBYTECODE each of hundreds of processes would compile it anew.
    if not hasattr(config, "workerinput"):
        compileall.compile_dir(ROOT / "crawler", quiet=2)


@pytest.fixture
def bench(tmp_path):
    bench = Bench(tmp_path)
    yield bench
    bench.close()


@pytest.fixture(scope="session")
def shared_redis(tmp_path_factory):
    server = RedisServer(tmp_path_factory.mktemp("redis"))
    yield server
    server.kill()


@pytest.fixture
async def connection(shared_redis):
    shared_redis.client.flushall()
    connection = Connection(RedisAddress(shared_redis.url), outage_seconds=0)
    yield connection
    await connection.close()


@pytest.fixture(scope="session")
def shared_cluster(tmp_path_factory):
    cluster = RedisCluster(tmp_path_factory.mktemp("cluster"))
    yield cluster
    cluster.kill()


@pytest.fixture(params=LAYOUTS)
async def new_job(request, connection):
    if request.param == "cluster":
        cluster = request.getfixturevalue("shared_cluster")
        for node in cluster.nodes:
            node.client.flushall()
        connection = Connection(RedisAddress(cluster.url), outage_seconds=0)
    partitions = 1 if request.param == "one partition" else 4
    yield lambda *args, **options: Driver.create(connection, partitions, *args, **options)
    await connection.close()
