"""Catches a mistyped setting, which Scrapy would take for one of the user's own and ignore."""

import contextlib
import re
import sys
from collections.abc import Iterable
from pathlib import Path

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings, default_settings

from crawler.errors import CrawlError

# Ours and scrapy-redis's that have no default among the settings.
WITHOUT_DEFAULTS = """
ALLOW_NETWORKS CONCURRENT_REQUESTS_PER_SITE DOWNLOAD_DELAY_JITTER HOST_GIVE_UP_SECONDS
MAX_HOST_DELAY MAX_WAITING_URLS OFFSITE_DELAY
CRAWL_FRESH CRAWL_JOB CRAWL_MAX_DEPTH CRAWL_MAX_HOST_PAGES CRAWL_MAX_PAGES CRAWL_MAX_TIME
CRAWL_MIN_SCORE CRAWL_REFRESH_PAGES CRAWL_STRATEGY CRAWL_TOPIC CRAWL_UNTIL_DRY CRAWL_WEIGHTS
REDIS_DB REDIS_HOST REDIS_PARAMS REDIS_PORT REDIS_START_URLS_KEY REDIS_URL
REDIS_START_URLS_AS_SET REDIS_START_URLS_AS_ZSET
RENDER_BROWSER RENDER_MAX_MB RENDER_MAX_REQUESTS RENDER_MEMORY_MB RENDER_PAGES RENDER_SCROLLS
RENDER_TIMEOUT
""".split()
_LETTERS_FOR_TWO_SLIPS = 12


def check_setting_names(settings: BaseSettings) -> None:
    """Those of the command line. Call once the components are loaded. Raises CrawlError."""
    typed = {n for n in settings if settings.getpriority(n) == SETTINGS_PRIORITIES["cmdline"]}
    known = {*WITHOUT_DEFAULTS, *filter(str.isupper, dir(default_settings))}
    known |= {name for name in settings if isinstance(name, str) and name not in typed}
    for name in sorted(map(str, typed - known)):
        if (meant := near_miss(name, known)) and not _is_in_loaded_code(name):
            raise CrawlError(f"Nothing reads the setting {name}. Did you mean {meant}?")


def near_miss(name: str, known: Iterable[str]) -> str | None:
    """The known name that it differs from only in case, underscores, or a letter or two."""
    letters, found = _letters(name), []
    allowed = 2 if len(letters) >= _LETTERS_FOR_TWO_SLIPS else 1
    for other in known:
        slips = _slips(letters, _letters(other), allowed)
        if slips <= allowed and not _is_extension(name, other):
            found.append((slips, other))
    return min(found)[1] if found else None


def _is_extension(name: str, other: str) -> bool:
    """As DOWNLOAD_DELAY_2 and MY_USER_AGENT are, which are no slips."""
    return bool(re.fullmatch(rf"\w+_{re.escape(other)}|{re.escape(other)}(_\w+|\d+)", name))


def _letters(name: str) -> str:
    return name.upper().replace("_", "").replace("-", "").replace(" ", "")


def _slips(one: str, other: str, most: int) -> int:
    """Letters added, dropped, replaced or swapped. It stops counting above `most`."""
    while one and other and one[0] == other[0]:
        one, other = one[1:], other[1:]
    if not (one and other):
        return len(one + other)
    if not most or abs(len(one) - len(other)) > most:
        return most + 1
    rests = [(one[1:], other), (one, other[1:]), (one[1:], other[1:])]
    if one[:2] == other[1::-1]:
        rests.append((one[2:], other[2:]))
    return 1 + min(_slips(*rest, most - 1) for rest in rests)


def _is_in_loaded_code(name: str) -> bool:
    """Then it is a real one: of the project, a plug-in, or a part of Scrapy with no default."""
    word = re.escape(name.encode(errors="replace"))
    is_read = rb"""\[["']%s["']\]|\bget\w*\(\s*["']%s["']""" % (word, word)
    # Many words in lower case are in some library, so those count only where a setting is read.
    pattern = rb"\b%s\b" % word if name.isupper() else rb"settings\.?(?:%s)" % is_read
    for module in list(sys.modules.values()):
        file = getattr(module, "__dict__", {}).get("__file__")
        if isinstance(file, str) and file.endswith(".py") and file != __file__:
            with contextlib.suppress(OSError):
                code = Path(file).read_bytes()
                if name.encode(errors="replace") in code and re.search(pattern, code):
                    return True
    return False
