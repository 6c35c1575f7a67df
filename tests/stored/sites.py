"""The sites that the stored jobs crawled. They must go on answering as they did then."""

import errno
from urllib.parse import parse_qsl, urlsplit

from tests.support.servers import Answer, Site, html, prose, text, wait_until

# Stored URLs fix the port. This one is below all that `unused_port` hands out.
PORT = 10_900


class FixedSite(Site):
    """At an address that only one test uses."""

    def start(self):
        self.port = PORT
        wait_until(self._has_started, 120, pause=0.1)

    def _has_started(self):
        try:
            super().start()
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise
            return False  # Another run of the suite is in the same test.
        return True

    kill = Site.stop


def serve(bench, number, pages):
    return bench.own(FixedSite(pages, f"127.0.77.{number}"))


def origin(number):
    return f"http://127.0.77.{number}:{PORT}"


def article(name, *links, words="", **options):
    return html(*links, title=name, text=f"{name} {prose(name, 60)} {words}", **options)


def guide(bench):
    """`/cited` is found after the other pages of its depth, but every section links to it."""
    pages = {"/": article("home", "/a", "/b", "/c")}
    for section in "abc":
        leaves = [f"/{section}/{n}" for n in range(2)]
        pages[f"/{section}"] = article(section, *leaves, "/cited", words="walrus")
        pages |= {leaf: article(leaf, "/", "/a") for leaf in leaves}
    pages["/cited"] = article("cited", "/copy", "/near-copy", "/b?utm_source=x", words="walrus")
    pages["/copy"] = pages["/a"]
    pages["/near-copy"] = article("b", words="walrus tusk")
    return serve(bench, 1, pages)


def ring(bench):
    """Four hosts, each of which links to the next."""
    sites = []
    for number in range(10, 14):
        onward, paths = origin(10 + (number + 1) % 4), ["/", "/0", "/1", "/2", "/3"]
        pages = {path: article(f"{number}{path}", *paths, onward + path) for path in paths}
        sites.append(serve(bench, number, pages))
    return sites


def magazine(bench):
    """Only a link's folder tells whether it leads to the topic."""
    folders = {"shop": "", "news": "", "field": "volcano lava " * 8}
    words = {f"/{folder}/{n}": folders[folder] for n in range(8) for folder in folders}
    pages = {path: article(path, words=words[path]) for path in words}
    return serve(bench, 2, pages | {"/": article("home", *pages)})


def handbook(bench):
    """Only its URL sets `/index.html` apart from `/z`, and only its links `/cited` from `/x`."""
    links = {
        "/": ["/a", "/b", "/c"],
        "/a": ["/", "/b", "/c", "/x", "/cited"],
        "/b": ["/", "/a", "/c", "/y", "/cited"],
        "/c": ["/z", "/index.html"],
    }
    paths = {path for targets in links.values() for path in targets}
    return serve(bench, 8, {path: article(path, *links.get(path, [])) for path in paths})


def gazette(bench):
    pages = {f"/{name}": article(name) for name in ("same", "tagged", "edited", "gone", "late")}
    pages = {"/": article("home", *pages)} | pages

    def answer(asked):
        if asked.path != "/tagged":
            return pages.get(asked.path)
        if asked.headers["If-None-Match"] == '"1"':
            return Answer(status=304, headers={"ETag": '"1"'})
        return article("tagged", headers={"ETag": '"1"'})

    site = serve(bench, 3, answer)
    site.articles = pages
    return site


def shop(bench):
    pages = {f"/{name}": article(name) for name in ("first", "flaky", "order", "last", "receipt")}
    pages["/"] = article("home", headers={"Set-Cookie": "visitor=7; Path=/"})
    pages["/robots.txt"] = text("User-agent: *\nDisallow: /forbidden")
    return serve(bench, 4, pages)


SESSION = "id=5e55105e55105e55105e5510"
NOTES = [f"/note/{n}" for n in range(8)]


def club(bench):
    def answer(asked):
        if dict(parse_qsl(asked.body.decode())) == {"user": "ann", "pw": "field-guide-1"}:
            return Answer(status=303, headers={"Location": "/", "Set-Cookie": SESSION})
        if asked.path == "/enter":
            return Answer("<form method=post><input name=user><input type=password name=pw></form>")
        if asked.path not in ("/", *NOTES):
            return None
        if asked.headers["Cookie"] != SESSION:
            return Answer(status=302, headers={"Location": "/enter"})
        return article(asked.path, *NOTES, "/logout")

    account = f'url = "{origin(5)}/enter"\nusername = "ann"\npassword = "field-guide-1"\n'
    (bench.folder / "login.toml").write_text(account)
    return serve(bench, 5, answer)


TOWNS, KINDS = ["Ash", "Birch", "Cedar", "Elm"], ["barn", "mill", "well"]
RECORDS = [f"/record/{town}/{kind}/{n}" for town in TOWNS for kind in KINDS for n in range(2)]


def register(bench):
    """A search shows two records, so it takes both menus together to reach them all."""
    menus = "".join(
        f"<select name={name}><option value=''>any<option>{'<option>'.join(values)}</select>"
        for name, values in (("town", TOWNS), ("kind", KINDS))
    )

    def answer(asked):
        parts = urlsplit(asked.path)
        if parts.path == "/find":
            wanted = dict(parse_qsl(parts.query)).values()
            found = [path for path in RECORDS if all(value in path for value in wanted)][:2]
            return Answer("".join(f"<li><a href={path}>{path}</a>" for path in found))
        if asked.path == "/":
            return Answer(f"<p>Welcome<form action=/find>{menus}<button>Search</button></form>")
        return html(text=prose(asked.path, 5)) if asked.path in RECORDS else None

    return serve(bench, 6, answer)


def archive(bench):
    pages = {f"/{n}": article(f"/{n}") for n in range(9)}
    return serve(bench, 7, pages | {"/": article("home", *pages)})
