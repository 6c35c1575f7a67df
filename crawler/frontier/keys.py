"""The names of a job's keys. docs/architecture.md describes what each holds.

    crawlrank:jobs                         the names of all jobs
    crawlrank:{JOB:0}:job                  the job record, which names the job's id
    crawlrank:{JOB:0}:ID:job:NAME          what the whole job shares: workers, scope, ledger ...
    crawlrank:{JOB:PARTITION.N}:ID:NAME    a partition: state, records:N, queue:HOST, ready ...
    crawlrank:{pace}:NAME                  what all jobs share, to be polite together

The id changes when a job starts afresh, so that its two lives never share a key.
"""

import itertools
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache

from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot

JOB_NAMES = "crawlrank:jobs"
# As in `Keys.declared`, the second never exists.
PACE_KEYS = ("crawlrank:{pace}:jobs", "crawlrank:{pace}:fence")


def record_key(job: str) -> str:
    return f"crawlrank:{{{job}:0}}:job"


def pattern_of(jobs: Collection[str]) -> str:
    """It matches the keys of all the lives of these jobs, and others' if they are several."""
    return f"crawlrank:{{{next(iter(jobs)) if len(jobs) == 1 else '*'}:*"


def owner_of(key: bytes) -> tuple[str, str | None]:
    """The name and the id of a key's job. The record belongs to no one life, and has no id."""
    tag, _, rest = key.decode(errors="replace").partition("{")[2].partition("}:")
    job_id, is_of_a_life, _ = rest.partition(":")
    return tag.rpartition(":")[0], job_id if is_of_a_life else None


@dataclass(frozen=True, slots=True)
class Keys:
    job: str
    job_id: str

    def of(self, partition: int, name: str) -> str:
        return f"crawlrank:{{{_tag(self.job, partition)}}}:{self.job_id}:{name}"

    def shared(self, name: str) -> str:
        return self.of(0, f"job:{name}")

    def declared(self, partition: int) -> list[str]:
        """The KEYS of a partition's scripts, which work out the other names themselves.

        `fence` never exists. Redis Cluster refuses a script with a missing key while its slot
        moves, so none starts and then fails halfway on a key that has already gone.
        """
        return [self.of(partition, "state"), self.of(partition, "fence")]


@lru_cache(maxsize=4096)
def _tag(job: str, partition: int) -> str:
    """Its N is the first that spreads the partitions evenly over a Cluster's slots."""
    first, window = f"{job}:0", REDIS_CLUSTER_HASH_SLOTS // 256
    if not partition:
        return first
    # With its bits reversed, each partition falls into the widest gap that those before it leave.
    start = key_slot(first.encode()) + int(f"{partition:08b}"[::-1], 2) * window
    tags = (f"{job}:{partition}.{n}" for n in itertools.count())
    return next(
        tag for tag in tags if (key_slot(tag.encode()) - start) % REDIS_CLUSTER_HASH_SLOTS < window
    )
