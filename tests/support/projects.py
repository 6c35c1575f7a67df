"""Runs a spider of another project, from one file, with the add-on."""

import textwrap

from tests.support.bench import BIN

HEAD = """
import scrapy

SPIDER_MODULES = [__name__]
ADDONS = {"crawler.addon.Crawlrank": 0}
LOG_LEVEL = "INFO"
TELNETCONSOLE_ENABLED = REMOTE_CONTROL_ENABLED = False
"""


class Project:
    """`source` has its settings, and a spider named `mine`."""

    def __init__(self, bench, source, name="project"):
        self._bench, self._name = bench, name
        (bench.folder / f"{name}.py").write_text(HEAD + textwrap.dedent(source))

    def start(self, **options):
        bench = self._bench
        paths = filter(None, [bench.environment.get("PYTHONPATH"), str(bench.folder)])
        own = {"SCRAPY_SETTINGS_MODULE": self._name, "PYTHONPATH": ":".join(paths)}
        popen = {"env": bench.environment | own}
        return bench.start(command=(BIN / "scrapy", "crawl", "mine"), popen=popen, **options)
