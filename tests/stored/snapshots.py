"""A release's jobs in one archive: for each, its folder, its keys, and what its sites had seen.

Keys are kept by their contents, since an RDB file loads only in the server that wrote it and its
successors.
"""

import io
import tarfile
from pathlib import Path

import msgpack

HERE = Path(__file__).parent
RELEASES = sorted(path.name.removesuffix(".tar.xz") for path in HERE.glob("*.tar.xz"))
STATE = "state.msgpack"


def files_of(bench, seen):
    """What is kept of the job on this bench, by file name."""
    client = bench.redis.client
    keys = {key: _read(client, key) for key in sorted(client.keys())}
    files = {STATE: msgpack.packb({"keys": keys, "seen": seen})}
    for path in sorted(bench.crawls.glob("*/*")):
        files[str(path.relative_to(bench.folder))] = path.read_bytes()
    return files


def write(release, jobs):
    path = HERE / f"{release}.tar.xz"
    with tarfile.open(path, "w:xz") as archive:
        for job, files in jobs.items():
            for name, content in files.items():
                member = tarfile.TarInfo(f"{job}/{name}")
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
    return path


def restore(bench, release, job):
    """Returns the URLs that the job's sites had answered."""
    with tarfile.open(HERE / f"{release}.tar.xz") as archive:
        for member in archive:
            owner, _, name = member.name.partition("/")
            if owner == job:
                (bench.folder / name).parent.mkdir(parents=True, exist_ok=True)
                (bench.folder / name).write_bytes(archive.extractfile(member).read())
    state = msgpack.unpackb((bench.folder / STATE).read_bytes())
    for key, (kind, value) in state["keys"].items():
        _write(bench.redis.client, key, kind, value)
    return state["seen"]


def _read(client, key):
    match kind := client.type(key).decode():
        case "string":
            return kind, client.get(key)
        case "hash":
            return kind, client.hgetall(key)
        case "list":
            return kind, client.lrange(key, 0, -1)
        case "set":
            return kind, sorted(client.smembers(key))
        case "zset":
            return kind, dict(client.zrange(key, 0, -1, withscores=True))
    raise ValueError(f"{key} is a {kind}")


def _write(client, key, kind, value):
    match kind:
        case "string":
            client.set(key, value)
        case "hash":
            client.hset(key, mapping=value)
        case "list":
            client.rpush(key, *value)
        case "set":
            client.sadd(key, *value)
        case "zset":
            client.zadd(key, value)
