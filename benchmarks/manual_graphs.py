"""Writes the link graphs of nine manuals on which no order was tuned.

.venv/bin/python -m benchmarks.manual_graphs ROOT FOLDER

ROOT is where their Debian packages are installed (/), or were unpacked with `dpkg -x`.
"""

import argparse
import gzip
import json
import posixpath
from functools import cache
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from lxml import etree

# Each has its package, its folder in /usr/share and its first page.
MANUALS = {
    "boost": ("libboost1.74-doc", "doc/libboost1.74-doc", "doc/html/index.html"),
    "cmake": ("cmake-doc", "doc/cmake-data/html", "index.html"),
    "cppreference": ("cppreference-doc-en-html", "cppreference/doc/html", "en/index.html"),
    "erlang": ("erlang-doc", "doc/erlang-doc", "doc/index.html"),
    "git": ("git-doc", "doc/git-doc", "git.html"),
    "gtk": ("libgtk-3-doc", "gtk-doc/html", "gtk3/index.html"),
    "jdk": ("openjdk-17-doc", "doc/openjdk-17-jre-headless/api", "index.html"),
    "postgresql": ("postgresql-doc-15", "doc/postgresql-doc-15/html", "index.html"),
    "qt": ("qtbase5-doc-html", "qt5/doc", "qtcore/qtcore-index.html"),
}


def nodes_of(site, seed):
    """The HTML files that the seed leads to, in breadth-first order."""

    @cache
    def page_at(folder, href):
        parts = urlsplit(href)
        if parts.scheme or parts.netloc or not parts.path:
            return None
        name = unquote(parts.path) + "index.html" * parts.path.endswith("/")
        path = posixpath.normpath(posixpath.join(folder, name))
        is_page = path.endswith(".html") and not path.startswith(("/", ".."))
        return path if is_page and (site / path).is_file() else None

    pages, numbers = [seed], {seed: 0}
    for page in pages:
        hrefs = etree.HTML((site / page).read_bytes()).xpath("//a/@href", smart_strings=False)
        found = (page_at(posixpath.dirname(page), href.partition("#")[0]) for href in hrefs)
        targets = [target for target in dict.fromkeys(found) if target not in (None, page)]
        for target in targets:
            if target not in numbers:
                numbers[target] = len(pages)
                pages.append(target)
        yield {"url": f"http://manual.test/{quote(page)}", "links": [numbers[t] for t in targets]}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("root", type=Path)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    share = options.root / "usr/share"
    if missing := [p for p, site, seed in MANUALS.values() if not (share / site / seed).is_file()]:
        parser.error(f"not in {options.root}: {' '.join(missing)}")
    options.folder.mkdir(parents=True, exist_ok=True)
    for name, (_, site, seed) in MANUALS.items():
        with gzip.open(options.folder / f"{name}.jsonl.gz", "wt") as file:
            file.writelines(json.dumps(node) + "\n" for node in nodes_of(share / site, seed))


if __name__ == "__main__":
    main()
