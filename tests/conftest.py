import pytest

from crawler.frontier.connection import Connection, RedisAddress
from tests.support.bench import Bench
from tests.support.driver import Driver
from tests.support.servers import RedisServer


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


@pytest.fixture(params=[1, 4], ids=["one partition", "four partitions"])
def new_job(request, connection):
    return lambda *args, **options: Driver.create(connection, request.param, *args, **options)
