"""Starting `scrapy crawl` from another command."""

import argparse
from collections.abc import Sequence

from crawler.processes import scrapy_command


def crawl_command(spider: str, opts: argparse.Namespace) -> list[str]:
    """`scrapy crawl`, with the options that a BaseRunSpiderCommand was given."""
    options: dict[str, Sequence[str]] = {
        "--set": opts.set,
        "--output": opts.output or (),
        "--overwrite-output": opts.overwrite_output or (),
        "--logfile": [opts.logfile] if opts.logfile else (),
        "--loglevel": [opts.loglevel] if opts.loglevel else (),
    }
    words = [word for flag, values in options.items() for each in values for word in (flag, each)]
    words += ["--nolog"] if opts.nolog else []
    return scrapy_command(["crawl", spider, *words], opts.spargs, {})
