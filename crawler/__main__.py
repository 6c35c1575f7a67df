"""`crawlrank`: the project's `scrapy` commands, from any folder."""

import os
import sys
from pathlib import Path

from crawler import __version__


def main() -> None:
    if sys.argv[1:] == ["--version"]:
        print(f"Crawlrank {__version__}")
        return
    os.environ["SCRAPY_SETTINGS_MODULE"] = "crawler.settings"
    sys.path.append(str(Path.cwd()))  # For a user's own strategy.
    try:
        from scrapy.cmdline import execute

        execute()
    except KeyboardInterrupt:  # Before Scrapy has taken the signal over.
        sys.exit(130)


if __name__ == "__main__":
    main()
