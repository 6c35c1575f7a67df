"""More jobs, for the features that have work only on a forum."""

from tests.support.forums import Forum

_URLS_A_THREAD = 26
WHOLE, THREADS = "bfs", "forum"
"""Each job is named after its strategy. Most pages of the whole forum are copies and forms."""


def crawl(job, strategy):
    site = job.bench.site(Forum("rewritten", job.pages // _URLS_A_THREAD), "127.0.0.79")
    job.crawl_apart(site.url, job=strategy, strategy=strategy, fresh="true", **_settings_of(job))
    (_folder_of(job) / f"{strategy}.done").touch()


def crawl_once(job, strategy):
    """Unless an earlier run has."""
    if not (_folder_of(job) / f"{strategy}.done").exists():
        crawl(job, strategy)


def command(job, line):
    job.command(f"{line} --job {WHOLE} -s CRAWL_DIR={_folder_of(job)}")


def export_in_dashboard(job):
    job.export_in_dashboard({"kind": "threads"}, THREADS, **_settings_of(job))


def _folder_of(job):
    return job.bench.folder / "forum"


def _settings_of(job):
    """Their Redis database outlives `tidy`, since the dashboard finds a job there."""
    return {"REDIS_URL": f"{job.bench.redis.url}/2", "CRAWL_DIR": _folder_of(job)}
