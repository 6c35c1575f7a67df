"""The project's settings. docs/reference.md explains those that users change."""

import os

from crawler.console.display import NOTICE

# Or NumPy's threads would spin for a tenth of a second after they start, and after each task.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")

BOT_NAME = "crawlrank"
SPIDER_MODULES = ["crawler.spiders"]
COMMANDS_MODULE = "crawler.commands"
ADDONS = {"crawler.addon.Crawlrank": 0}

ASYNCIO_EVENT_LOOP = "uvloop.Loop"
CONCURRENT_REQUESTS = 256
FEED_EXPORT_ENCODING = "utf-8"
FEED_EXPORTERS = {
    "csv": "crawler.scheduling.feed_exporters.CsvExporter",
    **dict.fromkeys(
        ["jsonlines", "jsonl", "jl"], "crawler.scheduling.feed_exporters.JsonLinesExporter"
    ),
}

LOG_LEVEL = NOTICE
LOG_FORMAT = "%(asctime)s %(levelname)s %(message)s"
LOG_VERSIONS: list[str] = []

# Both would open a port that runs code.
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False
