"""What the form that starts a job offers, and what it says about that."""

from typing import Any

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

from crawler.config.arguments import ARGUMENTS
from crawler.frontier.job import Politeness
from crawler.strategies import BUILT_IN, DEFAULT, TOPICAL_DEFAULT
from crawler.web.scope import SCOPES

PURPOSES = {
    "content": "For a site's articles, products or posts: new text comes first.",
    "bfs": "For a whole site, level by level.",
    "dfs": "For long chains of pages: it follows each link as deep as it goes.",
    "best-first": "For a topic, at the least cost. Without one, it goes by weighted links.",
    "opic": "For the important pages of a manual, or of a very large crawl.",
    "pagerank": "For a site's important pages, on a very small budget.",
    "backlink": "For the pages that the most others link to.",
    "hits": "For the pages that good lists of links point to.",
    "hybrid": "For a site's important pages. With a topic, it weighs that too.",
    "fish": "For a topic: it gives up a branch that stays off it.",
    "shark": "For a topic: it goes by the words in and around each link.",
    "learned": "For a topic: it learns which links lead there, also through other pages.",
    "forum": "For a forum's threads, without its profiles, replies and other views.",
}
_EXPLAINED = ("scope", "max_pages", "delay")


def usual_delay(settings: BaseSettings) -> float:
    """What a new job gets if the form gives none. Scrapy's own default does not count."""
    if (settings.getpriority("DOWNLOAD_DELAY") or 0) > SETTINGS_PRIORITIES["addon"]:
        return float(ARGUMENTS["delay"].parse(settings["DOWNLOAD_DELAY"]))
    return Politeness().delay


def choices(delay: float) -> dict[str, Any]:
    return {
        "strategies": [*dict.fromkeys([DEFAULT, *BUILT_IN])],
        "purposes": PURPOSES,
        "scopes": SCOPES,
        "help": {name: ARGUMENTS[name].help for name in _EXPLAINED},
        "defaults": {"strategy": DEFAULT, "topical_strategy": TOPICAL_DEFAULT, "delay": delay},
    }
