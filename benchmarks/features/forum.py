"""A second job, for the features that have work only on a forum."""

from benchmarks.bench import crawlers
from tests.support.forums import Forum

_URLS_A_THREAD = 26


def folder_of(job):
    return job.bench.folder / "forum"


def crawl(job):
    """Unless an earlier run has. It fetches all, so most of its pages are copies and forms."""
    if not (done := folder_of(job) / "done").exists():
        site = job.bench.site(Forum("rewritten", job.pages // _URLS_A_THREAD), "127.0.0.79")
        options = crawlers.PARALLEL | job.apart() | {"CRAWL_DIR": folder_of(job)}
        job.finish(job.bench.start(site.url, strategy="bfs", fresh="true", **options))
        done.touch()


def command(line):
    return lambda job: job.command(f"{line} -s CRAWL_DIR={folder_of(job)}")
