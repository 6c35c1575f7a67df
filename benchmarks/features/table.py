"""The features, in the order in which they are run. The first makes the job that others read."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from operator import methodcaller

from benchmarks.features import forum
from benchmarks.features.job import NAME, Job

COMMAND, PYTHON, DASHBOARD, ADD_ON = "Command", "Python", "Dashboard", "Add-on"
_QUERY = "the and with"  # Nearly every page matches.
_THREADS = "export threads --to {out}/threads.jsonl"
_OPEN = "crawler.open_job()"


@dataclass(frozen=True)
class Feature:
    name: str
    way: str
    run: Callable[[Job], None]
    prepare: Callable[[Job], None] = lambda job: None
    """Is not timed."""
    is_undone: bool = False

    @property
    def key(self):
        return f"{self.name} / {self.way}"


def _command(name, line, *prepare):
    return Feature(name, COMMAND, methodcaller("command", line), *prepare)


def _python(name, program, *prepare):
    return Feature(name, PYTHON, methodcaller("python", program), *prepare)


def _dashboard(name, part, **fields):
    return Feature(name, DASHBOARD, methodcaller("dashboard", part, **fields))


def _export(kind, target, options=""):
    return _command(
        f"Export {kind} {options}".strip(), f"export {kind} {options} --to {{out}}/{target}"
    )


def _undone(*features):
    return [replace(feature, is_undone=True) for feature in features]


FEATURES = [
    Feature("Crawl", COMMAND, methodcaller("crawl", fresh="true")),
    Feature("Crawl", PYTHON, Job.crawl_in_python),
    Feature("Crawl", ADD_ON, Job.crawl_on_add_on),
    _python("Make the catalog", f"len({_OPEN})", methodcaller("drop_cache", "*")),
    _command("Status", "frontier status"),
    _dashboard("Status", "live"),
    _command("Jobs", "frontier jobs"),
    _command("Failures", "frontier errors"),
    _dashboard("Failures", "failures"),
    _command("One page", "frontier why {url}"),
    _python("One page", f"{_OPEN}.page('{{url}}').markdown"),
    _dashboard("One page", "page", url="{url}"),
    _dashboard("Most important pages", "graph"),
    *_undone(
        Feature("Add as many seeds", COMMAND, Job.add_seeds, Job.write_seeds),
        _command("Block those seeds", "frontier block {site}more/", Job.fill_queue),
        replace(
            _dashboard("Block those seeds", "block", posts=True, what="{site}more/"),
            prepare=Job.fill_queue,
        ),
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
    _export("pages", "pages.jsonl"),
    Feature("Export pages", DASHBOARD, methodcaller("export_in_dashboard", "pages")),
    _export("pages", "pages.parquet", "--format parquet"),
    _python("Read each page's Markdown", f"for page in {_OPEN}.pages(): page.markdown"),
    _python("Make a table", f"{_OPEN}.table()"),
    _export("markdown", "corpus"),
    _export("chunks", "chunks.jsonl"),
    _export("graph", "graph.tsv"),
    Feature("Export graph", DASHBOARD, methodcaller("export_in_dashboard", "graph")),
    _export("sitemap", "sitemap.xml"),
    _export("wacz", "site.wacz"),
    _export("mirror", "mirror"),
    _export("broken-links", "broken.csv"),
    _command("Compare", "compare --plot none"),
    _dashboard("Compare", "comparison"),
    Feature("Export threads, of a forum", COMMAND, forum.command(_THREADS), forum.crawl),
    Feature("Compare, on a forum", COMMAND, forum.command("compare --plot none"), forum.crawl),
    Feature("Sync", COMMAND, methodcaller("crawl", sync="true"), Job.change_some_pages),
    _export("changes", "changes.csv"),
    _command("Export pages --since", "export pages --since {changed} --to {out}/changed.jsonl"),
]
