"""What was typed for each stored job. The same words, with a higher limit, must resume it."""

import shutil
from pathlib import Path

from tests.stored.sites import origin
from tests.support.bench import ONE_AT_A_TIME

ONE_PASS = {"recrawl_rate": "1000/s", "recrawl_min": 0, "recrawl_once": "true"}
# None names its job, so the name that is made from these must stay the same too.
ARGUMENTS = {
    "opic": {"seeds": origin(1), "strategy": "opic"},
    "partitions": {
        "seeds": origin(10),
        "scope": "any",
        "strategy": "pagerank",
        "refresh_pages": 3,
        "FRONTIER_PARTITIONS": 4,
    },
    "topical": {
        "seeds": origin(2),
        "strategy": "learned",
        "topic": "volcano lava",
        "refresh_pages": 3,
    },
    "hybrid": {"seeds": origin(8), "strategy": "hybrid", "weights": "importance:1,location:0.1"},
    "recrawl": {"seeds": origin(3), "recrawl": "history", **ONE_PASS},
    "spider": {"site": origin(4), "RETRY_TIMES": 10},
    "login": {"seeds": origin(5), "login": "login.toml"},
    "form": {"seeds": origin(6), "forms": "true"},
    "killed": {"seeds": origin(7), "CONCURRENT_REQUESTS": 8, "CONCURRENT_REQUESTS_PER_DOMAIN": 8},
}


def start(bench, programs, job, **options):
    """Starts a worker with the `crawlrank` or `scrapy` in the folder `programs`."""
    command = [programs / "crawlrank", "crawl", "generic"]
    if job == "spider":
        shutil.copy(Path(__file__).with_name("shop.py"), bench.folder)
        (bench.folder / "scrapy.cfg").write_text("[settings]\ndefault = shop\n")
        command = [programs / "scrapy", "crawl", "shop"]
    options = ONE_AT_A_TIME | ARGUMENTS[job] | options
    return bench.start(options.pop("seeds", None), command=command, **options)
