"""`export mirror`: a folder that browses offline."""

import itertools
import sqlite3
from html import escape
from urllib.parse import quote

from crawler.results.entries import State
from crawler.results.exports.mirror.contents import contents_of
from crawler.results.exports.mirror.folder import ExportFolder, open_folder
from crawler.results.exports.mirror.holdings import Holdings, open_holdings
from crawler.results.exports.mirror.names import Names
from crawler.results.exports.mirror.relinking import Relinker
from crawler.results.exports.order import Order, Receipt
from crawler.results.exports.scratch import scratch_database
from crawler.results.progress import track

MAX_STARTS = 1000


def export(order: Order) -> Receipt:
    assert order.to
    catalog = order.catalog
    catalog.require_pages()
    with (
        scratch_database() as db,
        open_folder(order.to, db) as folder,
        open_holdings(order, db) as holdings,
    ):
        return _mirror(order, db, folder, holdings)


def _mirror(order: Order, db: sqlite3.Connection, folder: ExportFolder, held: Holdings) -> Receipt:
    names = Names(db, folder.is_free)
    door = names.claim("", "index", ".html", "")
    names.assign(held.files())
    removed = folder.begin(itertools.chain([door], names.paths()))
    relinker, pages, assets = Relinker(db, held, names), 0, 0
    files = filter(None, itertools.starmap(names.file_of, held.nodes_as_stored()))
    for file in track(files, "Writing the mirror", names.count):
        if document := held.document(file.store, file.node):
            folder.write(file.path, contents_of(document, file.path, relinker.for_file(file.path)))
            pages, assets = pages + file.is_page, assets + (not file.is_page)
    folder.write(door, _front_door(order, relinker))
    missing, start = relinker.missing_assets, folder.root / door
    text = f"Mirrored {pages:,} pages and {assets:,} assets. Open {start}"
    if removed:
        text += f"\nRemoved {removed:,} files of the earlier mirror."
    if missing:
        cure = "could not be fetched" if order.options.get("fetch_missing") else "are not stored"
        text += f"\n{missing:,} assets {cure}, so pages load them from the web."
        text += "" if order.options.get("fetch_missing") else " --fetch-missing gets them."
    figures = {"pages": pages, "assets": assets, "missing": missing, "requested": held.requested}
    return Receipt(text, figures | {"removed": removed, "start": str(start)})


def _front_door(order: Order, relinker: Relinker) -> bytes:
    """Leads to the seed's page, or lists those of several seeds."""
    catalog = order.catalog
    seeds = (entry for entry in catalog.entries(State.PAGE) if entry.line.depth == 0)
    entries = [*itertools.islice(seeds, MAX_STARTS)] or [next(catalog.entries(State.PAGE))]
    starts = {
        quote(path): entry.url
        for entry in entries
        if (url := catalog.canonicalizer.parse(entry.url)) and (path := relinker.path_of(url))
    }
    lines = ["<!doctype html>", '<meta charset="utf-8">']
    lines.append(f"<title>Mirror of {escape(catalog.folder.name)}</title>")
    if len(starts) == 1:
        lines.append(f'<meta http-equiv="refresh" content="0; url={next(iter(starts))}">')
    lines += [f'<p><a href="{href}">{escape(url)}</a></p>' for href, url in starts.items()]
    return "\n".join([*lines, ""]).encode()
