"""`scrapy upload`: sends what workers have left on this machine to their jobs' buckets."""

import argparse

from crawler.cli import SettingsCommand
from crawler.errors import CrawlError
from crawler.store.folder import MARKER, bucket_of
from crawler.store.shipping import ship
from crawler.text import printable
from crawler.worker.uploads import storage_for


class Command(SettingsCommand):
    def perform(self, args: list[str], opts: argparse.Namespace) -> None:
        if args:
            raise CrawlError(f"Unexpected {args[0]!r}. It uploads for every job in CRAWL_DIR.")
        home, problems = storage_for(self.settings).crawl_dir, []
        folders = [path.parent for path in sorted(home.glob(f"*/{MARKER}"))]
        if not (folders := [folder for folder in folders if bucket_of(folder)]):
            raise CrawlError(f"No job in {home} was crawled with a CRAWL_STORE_URL.")
        for folder in folders:
            try:
                print(printable(f"Files uploaded to {bucket_of(folder)}: {ship(folder):,}."))
            except CrawlError as error:
                problems.append(str(error))
        if problems:
            raise CrawlError(" ".join(problems))
