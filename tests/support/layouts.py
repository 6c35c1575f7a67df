"""The ways in which the `new_job` fixture lays a job out."""

import pytest

LAYOUTS = ("one partition", "four partitions", "cluster")


def with_seeds(count):
    """A Cluster runs the logic of four partitions, only routed, so one seed is enough for it."""
    cases = [(layout, seed) for layout in LAYOUTS[:2] for seed in range(count)]
    return pytest.mark.parametrize(
        ("new_job", "seed"), [*cases, ("cluster", 0)], indirect=["new_job"]
    )
