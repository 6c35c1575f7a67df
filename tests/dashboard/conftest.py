import http.client
import json
import re

import pytest

from tests.support.bench import BIN
from tests.support.servers import wait_until


class Dashboard:
    def __init__(self, bench, redis, *options, port=0):
        words = ("dashboard", "--port", port, "-s", f"REDIS_URL={redis.url}", *options)
        self.process = bench.run(BIN / "crawlrank", *words)
        found = wait_until(
            lambda: re.search(r"http://[\d.]+:(\d+)/\?token=(\S+)", self.process.log)
        )
        self.link, self.port, self.token = found[0], int(found[1]), found[2]

    def ask(self, path, fields=None, seconds=90, **headers):
        """The status, and the body. With `fields`, it is a POST."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=seconds)
        headers = {"Authorization": f"Bearer {self.token}"} | headers
        body = None if fields is None else json.dumps(fields)
        connection.request("GET" if fields is None else "POST", path, body, headers)
        self.response = response = connection.getresponse()
        is_json = "json" in response.headers["Content-Type"]
        return response.status, (json.loads if is_json else bytes.decode)(response.read())

    def close(self):
        self.process.popen.terminate()
        self.process.succeeds()


@pytest.fixture
def dashboard(bench, request):
    redis = bench.redis
    if getattr(request, "param", None) == "cluster":
        redis = request.getfixturevalue("shared_cluster")
        for node in redis.nodes:
            node.client.flushall()
    dashboard = Dashboard(bench, redis)
    yield dashboard
    dashboard.close()
