"""Work on a job's stored pages that is too large for the dashboard's own process."""

from crawler.errors import CrawlError
from crawler.processes import piped
from crawler.store.storage import Storage


async def run_command(storage: Storage, *words: str) -> str:
    """Returns what it has printed, or raises its error."""
    where = [
        "-s",
        f"CRAWL_DIR={storage.crawl_dir}",
        "-s",
        f"CRAWL_STORE_URL={storage.bucket or ''}",
    ]
    async with piped("scrapy.cmdline", *words, *where) as process:
        output, problem = await process.communicate()
    if process.returncode:
        last = problem.decode(errors="replace").strip().rpartition("\n")[2].removeprefix("Error: ")
        raise CrawlError(last or f"The {words[0]} command exited with {process.returncode}.")
    return output.decode(errors="replace")
