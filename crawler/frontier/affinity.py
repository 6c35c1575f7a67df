"""Divides a job's partitions among its living workers, who all come to the same result."""

from collections.abc import Collection

from xxhash import xxh3_64_intdigest


def owner_of(partition: int, workers: Collection[str]) -> str:
    """By rendezvous hashing, a consistent one: a worker that comes or goes moves only its own."""
    return max(workers, key=lambda worker: xxh3_64_intdigest(f"{worker} {partition}".encode()))
