"""Fills a real web application with articles, runs it on loopback, and records its answers.

python -m benchmarks.applications.record APPLICATION GRAPH OUTPUT.jsonl.xz [--python PYTHON]

GRAPH is a graph file with texts and subject labels. PYTHON is that of a virtual environment which
has the application, if that is written in Python.
"""

import argparse
import contextlib
import gzip
import http.client
import json
import lzma
import random
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections import deque
from html import unescape
from pathlib import Path
from urllib.parse import unquote

from protego import Protego
from selectolax.lexbor import LexborHTMLParser

from benchmarks.applications.hosting import ADDRESS
from crawler.web.urls import UrlCanonicalizer

HEADERS = ("Content-Type", "Content-Disposition", "Location", "Link", "X-Robots-Tag")
URLS = UrlCanonicalizer()


def sample(graph, count, seed):
    """Articles, each with its subject's path and its links to the others."""
    with gzip.open(graph, "rt", encoding="utf-8") as lines:
        nodes = list(map(json.loads, lines))
    usable = [n for n, node in enumerate(nodes) if node["labels"] and node["title"].isascii()]
    places = {n: place for place, n in enumerate(random.Random(seed).sample(usable, count))}
    return [
        {
            "title": nodes[n]["title"],
            "text": nodes[n]["text"],
            "subject": nodes[n]["labels"][0].replace("_", " ").split(".")[1:],
            "links": [places[target] for target in nodes[n]["links"] if target in places],
        }
        for n in places
    ]


@contextlib.contextmanager
def running(python, application, articles):
    """Yields the application's host, and the articles by the paths of their pages."""
    with socket.create_server((ADDRESS, 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as name, tempfile.TemporaryFile("w+") as log:
        Path(name, "articles.json").write_text(json.dumps(articles))
        command = [python, "-m", f"benchmarks.applications.{application}", name, str(port)]
        with subprocess.Popen(command, stdout=log, stderr=log) as server:
            try:
                while not listens(port):
                    if server.poll() is not None:
                        log.seek(0)
                        sys.exit(f"{application} did not start:\n{log.read()}")
                    time.sleep(0.2)
                yield f"{ADDRESS}:{port}", json.loads(Path(name, "pages.json").read_text())
            finally:
                server.terminate()


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex((ADDRESS, port)) == 0


def fetch(host, path):
    with contextlib.closing(http.client.HTTPConnection(host, timeout=120)) as connection:
        connection.request("GET", path)
        response = connection.getresponse()
        body = response.read()
    if body.startswith(b"\x1f\x8b") and "sitemap" in path:
        body = gzip.decompress(body)  # A recording holds text.
    return {
        "path": path,
        "status": response.status,
        "headers": {name: response.headers[name] for name in HEADERS if name in response.headers},
        "body": body.decode(errors="replace"),
    }


def links_of(answer):
    """Each link, and whether it says nofollow."""
    body, headers = answer["body"], answer["headers"]
    if "Location" in headers:
        yield headers["Location"], False
    elif "html" in headers.get("Content-Type", ""):
        for node in LexborHTMLParser(body).css("a[href], link[rel=next], link[rel=canonical]"):
            yield node.attrs.sget("href"), "nofollow" in node.attrs.sget("rel")
    else:
        for href in re.findall(r"(?:<loc>|^Sitemap: *)([^<\s]+)", body, re.M):
            yield unescape(href), False


def answers(host, articles, limit):
    """Breadth first from the home page and the articles. Links that say nofollow come last."""
    origin = f"http://{host}"
    followed, barred = deque(["/robots.txt", "/sitemap.xml", "/", *articles]), deque()
    robots, done, queued = Protego.parse(""), set(), set()
    while (followed or barred) and len(done) < limit:
        path = (followed or barred).popleft()
        if unquote(path) in done or not robots.can_fetch(origin + path, "*"):
            continue
        done.add(unquote(path))
        answer = fetch(host, path)
        if path == "/robots.txt" and answer["status"] == 200:
            robots = Protego.parse(answer["body"])
        for href, nofollow in links_of(answer):
            url = URLS.parse(href, origin + path)
            if url and url.origin == origin and (url.href, nofollow) not in queued:
                queued.add((url.href, nofollow))
                (barred if nofollow else followed).append(url.href.removeprefix(origin))
        if path in articles:
            if answer["status"] != 200:
                sys.exit(f"The article at {path} answered {answer['status']}.")
            answer["article"] = articles[path]
        yield answer
    left = {unquote(path) for path in followed} - done
    print(f"{len(done)} answers. {len(left)} URLs that they link to are left out.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("application")
    parser.add_argument("graph", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--articles", type=int, default=200)
    parser.add_argument("--urls", type=int, default=6000, help="the most answers to record")
    options = parser.parse_args()
    articles = sample(options.graph, options.articles, seed=options.application)
    with (
        running(options.python, options.application, articles) as (host, pages),
        lzma.open(options.output, "wt", encoding="utf-8", preset=2) as output,
    ):
        for answer in answers(host, pages, options.urls):
            print(json.dumps(answer).replace(host, "ORIGIN"), file=output)


if __name__ == "__main__":
    main()
