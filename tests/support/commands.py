"""Runs a command that is no crawl within the test's process, which saves a second each time."""

import contextlib
import io
import json
from unittest import mock

from scrapy.cmdline import execute
from scrapy.settings import Settings


class Commands:
    def __init__(self, crawl_dir, **settings):
        pairs = {"CRAWL_DIR": crawl_dir, **settings}.items()
        self._options = [word for name, value in pairs for word in ("-s", f"{name}={value}")]

    def succeeds(self, *words, typing=""):
        """What it printed, on either stream."""
        status, output = self._run(words, typing)
        assert not status, output
        return output

    def fails(self, *words):
        status, output = self._run(words, "")
        assert status, output
        return output

    def ask(self, *words):
        """What it prints with --json, a value a line."""
        return list(map(json.loads, self.succeeds(*words, "--json").splitlines()))

    def _run(self, words, typing):
        (settings := Settings()).setmodule("crawler.settings", "project")
        screen = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)
        with (
            contextlib.redirect_stdout(screen),
            contextlib.redirect_stderr(screen),
            mock.patch("sys.stdin", io.StringIO(typing)),
        ):
            try:
                execute(["scrapy", *map(str, words), *self._options], settings)
            except SystemExit as ending:
                status = ending.code
        return status, screen.buffer.getvalue().decode() + (status if type(status) is str else "")
