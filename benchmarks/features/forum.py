"""A second job, for the features that have work only on a forum."""

from tests.support.forums import Forum

_NAME = "forum"
_URLS_A_THREAD = 26


def crawl(job):
    """Unless an earlier run has. It fetches all, so most of its pages are copies and forms."""
    if not (done := job.bench.folder / "forum/done").exists():
        job.crawl_apart(_serve(job), job=_NAME, strategy="bfs", fresh="true", **_settings_of(job))
        done.touch()


def crawl_threads(job):
    job.crawl_apart(_serve(job), strategy="forum")


def command(line):
    return lambda job: job.command(f"{line} -s CRAWL_DIR={_settings_of(job)['CRAWL_DIR']}")


def export_in_dashboard(job):
    job.export_in_dashboard({"kind": "threads"}, _NAME, **_settings_of(job))


def _serve(job):
    return job.bench.site(Forum("rewritten", job.pages // _URLS_A_THREAD), "127.0.0.79").url


def _settings_of(job):
    """Its own Redis database outlives `tidy`, since the dashboard finds a job there."""
    return {"REDIS_URL": f"{job.bench.redis.url}/2", "CRAWL_DIR": job.bench.folder / "forum"}
