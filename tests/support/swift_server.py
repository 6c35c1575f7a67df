"""OpenStack Swift with its S3 API, in one process. Arguments: a port, a folder and a secret key.

The system's Python runs it, since that is where Debian puts Swift.
"""

import logging
import sys
from pathlib import Path

import eventlet.wsgi
from swift.account.server import AccountController
from swift.common import utils
from swift.common.http_protocol import SwiftHttpProtocol
from swift.common.ring import RingBuilder
from swift.common.wsgi import loadapp
from swift.container.server import ContainerController
from swift.obj.server import ObjectController

PROXY = """
[DEFAULT]
swift_dir = {folder}
[pipeline:main]
pipeline = s3api tempauth proxy-server
[app:proxy-server]
use = egg:swift#proxy
account_autocreate = true
[filter:s3api]
use = egg:swift#s3api
[filter:tempauth]
use = egg:swift#tempauth
user_test_tester = {secret} .admin
"""
NODES = {"account": AccountController, "container": ContainerController, "object": ObjectController}


class NoCache:
    """In memcached's place."""

    def __getattr__(self, name):
        return lambda *_, **__: None


def serve(listener, app):
    def cached(environ, respond):
        return app(environ | {"swift.cache": NoCache()}, respond)

    eventlet.wsgi.server(listener, cached, log=logging.getLogger(), protocol=SwiftHttpProtocol)


def main(port, folder, secret):
    logging.disable()  # Or it would write to syslog.
    utils.eventlet_monkey_patch()
    utils.HASH_PATH_PREFIX = utils.HASH_PATH_SUFFIX = b"test"
    Path(folder, "disk").mkdir()
    for name, node in NODES.items():
        listener, ring = eventlet.listen(("127.0.0.1", 0)), RingBuilder(1, 1, 0)
        ip, at = listener.getsockname()
        ring.add_dev({"region": 1, "zone": 1, "ip": ip, "port": at, "device": "disk", "weight": 1})
        ring.rebalance()
        ring.get_ring().save(f"{folder}/{name}.ring.gz")
        settings = {"devices": folder, "swift_dir": folder, "mount_check": "false"}
        eventlet.spawn(serve, listener, node(settings | {"fallocate_reserve": "0"}))
    Path(folder, "proxy.conf").write_text(PROXY.format(folder=folder, secret=secret))
    serve(eventlet.listen(("127.0.0.1", int(port))), loadapp(f"{folder}/proxy.conf"))


if __name__ == "__main__":
    main(*sys.argv[1:])
