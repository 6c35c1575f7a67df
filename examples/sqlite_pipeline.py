import json
import sqlite3

from itemadapter import ItemAdapter

from crawler.pipelines import Batch


class SqlitePipeline:
    def __init__(self, crawler):
        self.db = sqlite3.connect(crawler.settings.get("SQLITE_FILE", "items.db"), timeout=30)
        self.db.execute("CREATE TABLE IF NOT EXISTS items (url TEXT PRIMARY KEY, item TEXT)")
        self.batch = Batch(crawler, self.write, size=1000, seconds=5)

    @classmethod
    def from_crawler(cls, crawler):
        return cls(crawler)

    async def process_item(self, item):
        fields = ItemAdapter(item).asdict()
        await self.batch.add((fields["url"], json.dumps(fields, default=str)))
        return item

    def write(self, rows):
        with self.db:  # One transaction. After a kill, a row may come a second time.
            self.db.executemany("INSERT OR REPLACE INTO items VALUES (?, ?)", rows)

    async def close_spider(self):
        await self.batch.flush()
        self.db.close()
