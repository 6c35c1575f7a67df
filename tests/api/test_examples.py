"""The Python examples of the README and of docs/python.md, run from their text."""

import json
import re
import sys

import nbformat
from nbclient import NotebookClient

from tests.support.bench import ROOT
from tests.support.servers import branching


def examples(page, site):
    """As printed, but on our site, and with no delay."""
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    url = '"https://example.org/"'
    blocks = (block.replace(", delay=2", "") for block in blocks)
    blocks = (block.replace(f"crawl({url}", f"crawl({url}, delay=0") for block in blocks)
    blocks = (block.replace('{"FEEDS"', '{"DOWNLOAD_DELAY": 0, "FEEDS"') for block in blocks)
    return [block.replace(url, repr(site.url)) for block in blocks]


def printed(cell):
    return "".join(output.text for output in cell.outputs if output.output_type == "stream")


def test_the_readme_and_the_manual_in_one_program(bench):
    site = bench.site(branching(7))
    [readme], manual = examples("README.md", site), examples("docs/python.md", site)
    assert len(list(filter(None, readme.splitlines()))) == 3 and manual[0] == readme
    log = bench.run(sys.executable, "-c", "\n".join(manual)).succeeds().log
    assert all(f"{site.origin}{path} {path} " in log for path in site.pages)
    assert "example True Finished job example" in log and f"0.0 {site.url}" in log
    items = (bench.folder / "pages.jsonl").read_text().splitlines()
    assert sorted(json.loads(item)["title"] for item in items) == sorted(site.pages)


def test_the_readme_in_a_notebook(here):
    site = here.site(branching(12))
    [readme] = examples("README.md", site)
    other = f"crawler.crawl({site.url!r}, delay=0, job='other')"
    cells = [
        readme,
        readme,
        # The traceback, which the notebook keeps, holds a comprehension's iterator.
        f"seen = []\n[seen.append(page.url) or 1 / (len(seen) - 3) for page in {other}]",
        "import psutil\nprint(sum('crawler.api.child' in each.cmdline() "
        "for each in psutil.Process().children()))",
        f"print(len(seen + [page.url async for page in {other}]))",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    NotebookClient(notebook, allow_errors=True, timeout=90).execute()
    first, again, failed, left, resumed = notebook.cells
    assert len(printed(first).splitlines()) == 12, first.outputs
    urls = [[line.split()[0] for line in printed(cell).splitlines()] for cell in (first, again)]
    assert urls[0] == urls[1] and site.paths.count("/") == 2
    assert "12 done" in first.outputs[0].data["text/html"]
    assert "already finished" in again.outputs[0].data["text/plain"]
    assert failed.outputs[-1].ename == "ZeroDivisionError"
    assert (printed(left), printed(resumed)) == ("0\n", "12\n")
