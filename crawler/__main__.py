"""`crawlrank`: the project's `scrapy` commands, from any folder."""

import os
import sys
from pathlib import Path

from scrapy.cmdline import execute


def main() -> None:
    os.environ["SCRAPY_SETTINGS_MODULE"] = "crawler.settings"
    sys.path.append(str(Path.cwd()))  # For a user's own strategy.
    execute()


if __name__ == "__main__":
    main()
