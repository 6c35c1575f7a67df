"""What it costs to look at a large job: `frontier status`, and the dashboard's live view.

    .venv/bin/python -m benchmarks.watching [WAITING]

Linux only.
"""

import asyncio
import os
import statistics
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from benchmarks.frontier import Load
from tests.dashboard.conftest import Dashboard
from tests.support.bench import Bench


def median_seconds(action, times):
    spans = []
    for _ in range(times):
        started = time.monotonic()
        action()
        spans.append(time.monotonic() - started)
    return statistics.median(spans)


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


async def main(bench, waiting, polls=20):
    async with Load([bench.redis], bench.redis.url) as load:
        await load.seed_up_to(waiting)
        await load.fetch(2000)
        seconds = median_seconds(lambda: bench.ask("frontier", "status"), 5)
        print(f"frontier status, {load.frontier.counts.waiting:,} waiting: {seconds:.2f} s")

        dashboard = Dashboard(bench, bench.redis)
        pid, spans = dashboard.process.popen.pid, []

        def poll():
            assert dashboard.ask("/api/jobs/job/live")[0] == 200

        poll()
        before = cpu_seconds(pid), load.cpu_seconds()
        for _ in range(polls):
            time.sleep(1)  # As the page does.
            spans.append(median_seconds(poll, 1))
        own, redis = cpu_seconds(pid) - before[0], load.cpu_seconds() - before[1]
        print(
            f"The live view: {1000 * statistics.median(spans):.0f} ms. Watching takes "
            f"{own / polls:.1%} of a core, and {redis / polls:.1%} of Redis's."
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, closing(Bench(Path(scratch))) as bench:
        asyncio.run(main(bench, int(sys.argv[1]) if sys.argv[1:] else 1_000_000))
