"""A real Redis Cluster, and a real primary and replica under a Sentinel."""

import subprocess

import redis

from crawler.redis_io.private import find_server
from tests.support.servers import RedisServer, unused_port, wait_until

SLOTS = 16384
QUICK_SYNC = ("--repl-diskless-sync-delay", "0")


def is_in_sync(server):
    return server.client.info("replication").get("master_link_status") == "up"


class RedisCluster:
    def __init__(self, folder, primaries=3, replicas=False, node_timeout=15_000, options=()):
        self.folder, self.nodes = folder, []
        self._options = ("--cluster-node-timeout", str(node_timeout), *QUICK_SYNC, *options)
        for n in range(primaries):
            node, first = self._start_node(), SLOTS * n // primaries
            self.send(node, "SET-CONFIG-EPOCH", n + 1)
            self.send(node, "ADDSLOTSRANGE", first, SLOTS * (n + 1) // primaries - 1)
        spares = [self._start_node() for _ in range(primaries * replicas)]
        self._introduce()
        self.replica_of = dict(zip(self.nodes, spares, strict=False))
        for primary, spare in self.replica_of.items():
            self.send(spare, "REPLICATE", self.send(primary, "MYID"))
        wait_until(lambda: all(map(is_in_sync, spares)) and self.is_well(len(spares)))
        self.url = "redis+cluster://" + ",".join(f"127.0.0.1:{n.port}" for n in self.nodes)

    @staticmethod
    def send(node, *words):
        return node.client.execute_command("CLUSTER", *words)

    @property
    def living(self):
        return [node for node in self.nodes if node.process.poll() is None]

    def is_well(self, replicas=0):
        return all(
            b"cluster_state:ok" in self.send(node, "INFO")
            and self.send(node, "NODES").count(b"slave") >= replicas
            for node in self.living
        )

    def owner_of(self, slot):
        ranges = self.send(self.living[0], "SLOTS")
        port = next(owner[1] for first, last, owner, *_ in ranges if first <= slot <= last)
        return next(node for node in self.nodes if node.port == port)

    def add_node(self):
        node = self._start_node()
        self._introduce()
        wait_until(self.is_well)
        return node

    def move_slot(self, slot, target, halfway=lambda: None):
        """As `redis-cli --cluster reshard` does it."""
        source = self.owner_of(slot)
        target_id = self.send(target, "MYID")
        self.send(target, "SETSLOT", slot, "IMPORTING", self.send(source, "MYID"))
        self.send(source, "SETSLOT", slot, "MIGRATING", target_id)
        while keys := self.send(source, "GETKEYSINSLOT", slot, 5):
            source.client.migrate("127.0.0.1", target.port, keys, 0, 5000)
            halfway()
        for node in dict.fromkeys([target, source, *self.living]):
            if node.client.info("replication")["role"] == "master":
                self.send(node, "SETSLOT", slot, "NODE", target_id)

    def kill(self):
        for node in self.nodes:
            node.kill()

    def _start_node(self):
        options = ("--cluster-enabled", "yes", "--cluster-port", str(bus := unused_port()))
        # Or a primary whose last slot is moved away would become a replica.
        options += ("--cluster-allow-replica-migration", "no")
        node = RedisServer(self.folder / f"node-{len(self.nodes)}", *options, *self._options)
        node.bus = bus
        self.nodes.append(node)
        return node

    def _introduce(self):
        for node in self.living:
            for other in self.living:
                self.send(node, "MEET", "127.0.0.1", other.port, other.bus)
        ids = [self.send(node, "MYID") for node in self.living]
        wait_until(lambda: all(i in self.send(n, "NODES") for n in self.living for i in ids))


class Sentinel:
    def __init__(self, folder, password):
        shared = ("--masterauth", password, *QUICK_SYNC)
        self.primary = RedisServer(folder / "primary", *shared, password=password)
        follow = ("--replicaof", "127.0.0.1", str(self.primary.port))
        self.replica = RedisServer(folder / "replica", *shared, *follow, password=password)
        wait_until(lambda: is_in_sync(self.replica))
        port = unused_port()
        (folder / "sentinel.conf").write_text(
            f"bind 127.0.0.1\nport {port}\nlogfile log\nrequirepass guard\n"
            f"sentinel monitor main 127.0.0.1 {self.primary.port} 1\n"
            f"sentinel auth-pass main {password}\nsentinel down-after-milliseconds main 1000\n"
            "sentinel failover-timeout main 2000\n"
        )
        self._process = subprocess.Popen([find_server(), "sentinel.conf", "--sentinel"], cwd=folder)
        self.client = redis.Redis("127.0.0.1", port, password="guard", retry=None)
        wait_until(self._knows_the_replica)
        places = f"127.0.0.1:{unused_port()},127.0.0.1:{port}"
        self.url = f"redis+sentinel://:{password}@{places}/main/2?sentinel_password=guard"

    def kill(self):
        self._process.kill()
        self._process.wait()
        self.primary.kill()
        self.replica.kill()

    def _knows_the_replica(self):
        try:
            return any(r["master-link-status"] == "ok" for r in self.client.sentinel_slaves("main"))
        except redis.RedisError:
            return False
