"""Lets a few of Scrapy's INFO lines into a log that is at the level NOTICE."""

import logging

from scrapy.settings import BaseSettings

from crawler.console.display import NOTICE
from crawler.frontier.notices import AUTOTHROTTLE_LOGGER

# "Crawled N pages" and the closing stats, which tools look for in the files that scrapyd keeps.
_FOR_FILES = ("scrapy.extensions.logstats", "scrapy.statscollectors")


def keep_scrapys_lines(settings: BaseSettings) -> None:
    for name in (AUTOTHROTTLE_LOGGER, *(_FOR_FILES if settings["LOG_FILE"] else ())):
        logging.getLogger(name).addFilter(_as_notice)


def _as_notice(record: logging.LogRecord) -> bool:
    """It keeps the name of its level."""
    if record.levelno == logging.INFO:
        record.levelno = NOTICE
    return True
