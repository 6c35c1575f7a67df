"""The features, in the order in which they are run. The first makes the job that others read."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from operator import methodcaller

from benchmarks.features import bucket, forum, members, site
from benchmarks.features.job import NAME, Job

COMMAND, PYTHON, DASHBOARD, ADD_ON = "Command", "Python", "Dashboard", "Add-on"
_QUERY = "the and with"  # Nearly every page matches.
_OPEN = "crawler.open_job()"
_MORE = "{site}more/"
_STEER = "Pause, resume, delay, budget and stop"
_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
# All of the large site would take a model or a browser half a day or more.
_MOST_JUDGED, _MOST_RENDERED = 10_000, 3000


@dataclass(frozen=True)
class Feature:
    name: str
    way: str
    run: Callable[[Job], None]
    prepare: Callable[[Job], None] = lambda job: None
    """Is not timed."""
    is_undone: bool = False
    needs_job: bool = True

    @property
    def key(self):
        return f"{self.name} / {self.way}"


def _command(name, line, *prepare):
    return Feature(name, COMMAND, methodcaller("command", line), *prepare)


def _python(name, program, *prepare):
    return Feature(name, PYTHON, methodcaller("python", program), *prepare)


def _dashboard(name, part, *prepare, **fields):
    return Feature(name, DASHBOARD, methodcaller("dashboard", part, **fields), *prepare)


def _export(kind, target, **options):
    """By the command, and in the dashboard."""
    line = " ".join([kind, *(f"--{name} {value}" for name, value in options.items())])
    in_dashboard = methodcaller("export_in_dashboard", {"kind": kind} | options)
    return [
        _command(f"Export {line}", f"export {line} --to {{out}}/{target}"),
        Feature(f"Export {line}", DASHBOARD, in_dashboard),
    ]


def _on_forum(name, line):
    prepare = partial(forum.crawl_once, strategy=forum.WHOLE)
    return Feature(name, COMMAND, partial(forum.command, line=line), prepare)


def _topic():
    return " ".join(site.vocabulary()[0][300:305])


def _crawl_with_topic(job):
    job.crawl_in_dashboard(topic=_topic())


def _crawl_with_topic_on_add_on(job):
    job.crawl_on_add_on(CRAWL_TOPIC=_topic(), CRAWL_STRATEGY="learned")


def _crawl_with_model(job):
    job.crawl_apart(topic=_topic(), model=_MODEL, max_pages=_MOST_JUDGED)


def _apart(*features):
    """They make jobs of their own."""
    return [replace(feature, needs_job=False) for feature in features]


def _undone(*features):
    return [replace(feature, is_undone=True) for feature in features]


FEATURES = [
    Feature("Crawl", COMMAND, methodcaller("crawl", fresh="true")),
    *_apart(
        Feature("Crawl", PYTHON, Job.crawl_in_python),
        Feature("Crawl", ADD_ON, Job.crawl_on_add_on),
        Feature("Crawl with a topic", DASHBOARD, _crawl_with_topic),
        Feature("Crawl with a topic", ADD_ON, _crawl_with_topic_on_add_on),
        Feature(f"Crawl with a model, up to {_MOST_JUDGED:,} pages", COMMAND, _crawl_with_model),
        Feature(
            f"Crawl with render always, up to {_MOST_RENDERED:,} pages",
            COMMAND,
            methodcaller("crawl_apart", render="always", max_pages=_MOST_RENDERED),
        ),
        Feature(
            "Crawl with pagerank, markdown",
            PYTHON,
            methodcaller("crawl_in_python", strategy="pagerank", markdown=True),
        ),
        Feature(
            "Crawl with hits, extract, recrawl",
            COMMAND,
            methodcaller("crawl_with_rules", strategy="hits", recrawl="cluster", recrawl_once=True),
        ),
        Feature("Crawl with hybrid, login, forms, assets, render", COMMAND, members.crawl),
        Feature(
            "Crawl with forum, of a forum", COMMAND, partial(forum.crawl, strategy=forum.THREADS)
        ),
    ),
    _python("Make the catalog", f"len({_OPEN})", methodcaller("drop_cache", "*")),
    _command("Status", "frontier status"),
    _dashboard("Status", "live"),
    _command("Jobs", "frontier jobs"),
    _dashboard("Jobs", "/api/jobs", sizes="true"),
    _dashboard("Metrics", "/metrics"),
    _command("Failures", "frontier errors"),
    _dashboard("Failures", "failures"),
    _command("One page", "frontier why {url}"),
    _python("One page", f"{_OPEN}.page('{{url}}').markdown"),
    _dashboard("One page", "page", url="{url}"),
    _dashboard("Most important pages", "graph"),
    *_undone(
        Feature("Add as many seeds", COMMAND, Job.add_seeds, Job.write_seeds),
        _command("The best of those seeds", "frontier top", Job.fill_queue),
        _dashboard("Preview a block", "matches", Job.fill_queue, what=_MORE),
        _command("Block those seeds", f"frontier block {_MORE}", Job.fill_queue),
        _dashboard("Block those seeds", "block", Job.fill_queue, posts=True, what=_MORE),
        _command("Unblock them", f"frontier unblock {_MORE}", Job.block_queue),
        _dashboard("Unblock them", "unblock", Job.block_queue, posts=True, what=_MORE),
        Feature(_STEER, COMMAND, Job.steer, Job.fill_queue),
        Feature(_STEER, DASHBOARD, Job.steer_in_dashboard, Job.fill_queue),
        _command("Retry", "frontier retry"),
        _dashboard("Retry", "retry", posts=True),
        _command("Delete", f"frontier delete {NAME} --yes"),
        _dashboard("Delete", "delete", posts=True),
    ),
    _command("Make the search index", f"search {_QUERY}", methodcaller("drop_cache", "search*")),
    _command("Search", f"search {_QUERY}"),
    _python("Search", f"list({_OPEN}.search('{_QUERY}'))"),
    _dashboard("Search", "search", q=_QUERY),
    _python("Read each page's title", f"for page in {_OPEN}.pages(): page.title"),
    Feature("Loop over the finished crawl", PYTHON, Job.replay_in_python),
    *_export("pages", "pages.jsonl"),
    *_export("pages", "pages.parquet", format="parquet"),
    _python("Read each page's Markdown", f"for page in {_OPEN}.pages(): page.markdown"),
    _python("Make a table", f"{_OPEN}.table()"),
    *_export("markdown", "corpus"),
    *_export("chunks", "chunks.jsonl"),
    *_export("graph", "graph.tsv"),
    *_export("sitemap", "sitemap.xml"),
    *_export("wacz", "site.wacz"),
    *_export("mirror", "mirror"),
    *_export("broken-links", "broken.csv"),
    _command("Upload to S3", "upload -s CRAWL_DIR={out}", bucket.prepare),
    _command("Compare", "compare --plot none"),
    _dashboard("Compare", "comparison"),
    *_apart(
        _on_forum("Export threads, of a forum", "export threads --to {out}/threads.jsonl"),
        Feature(
            "Export threads, of a crawl with forum",
            DASHBOARD,
            forum.export_in_dashboard,
            partial(forum.crawl_once, strategy=forum.THREADS),
        ),
        _on_forum("Compare, on a forum", "compare --plot none"),
    ),
    Feature("Sync", COMMAND, methodcaller("crawl", sync="true"), Job.change_some_pages),
    *_export("changes", "changes.csv"),
    _command("Export pages --since", "export pages --since {changed} --to {out}/changed.jsonl"),
    Feature(
        "Export pages --since",
        DASHBOARD,
        methodcaller("export_in_dashboard", {"kind": "pages", "since": "{changed}"}),
    ),
    *_undone(
        Feature("Revisits under impact", COMMAND, Job.revisit_by_impact, Job.change_some_pages)
    ),
]
