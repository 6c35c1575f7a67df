"""What the applications' scripts share. Each is run with a folder and a port, and needs only the
standard library and its application."""

import json
import re
import sys
from pathlib import Path
from wsgiref.simple_server import make_server

ADDRESS = "127.0.0.77"


def arguments():
    """The folder to work in, the port, and the articles to put in."""
    folder = Path(sys.argv[1])
    return folder, int(sys.argv[2]), json.loads((folder / "articles.json").read_text())


def slug(text, gap="-"):
    return gap.join(re.findall(r"[a-z0-9]+", text.lower()))


def announce(folder, paths, articles):
    """Tells the recorder where each article has its own page, and what was put there."""
    pages = {
        path: {"title": article["title"], "text": article["text"]}
        for path, article in zip(paths, articles, strict=True)
    }
    (folder / "pages.json").write_text(json.dumps(pages))


def serve(port, application):
    make_server(ADDRESS, port, application).serve_forever()
