"""The sites that are crawled: three real manuals, and generated webs of many hosts."""

import random
from dataclasses import dataclass
from functools import cache
from ipaddress import IPv4Address
from pathlib import Path

from benchmarks.bench.needs import installed
from tests.support.servers import prose, unused_port

PORT = unused_port()
# Manuals have links to 127.0.0.1, which must stay out of scope.
_MANUAL_HOST = "127.0.0.77"
_FIRST_HOST = IPv4Address("127.1.0.1")


@dataclass(frozen=True)
class Site:
    root: str
    """In nginx's terms."""
    hosts: list[str]
    pages: frozenset[str]
    """Every HTML page that it has, as host and path."""
    start: str = "/index.html"
    within: str = "/"
    """How the paths to be crawled begin."""
    certificates: Path | None = None
    """With these it is served over HTTPS, from files that are compressed already."""
    port: int = PORT


@dataclass(frozen=True)
class Manual:
    title: str
    package: str
    folder: str
    quick_start: str
    quick_within: str


MANUALS = {
    "jdk": Manual(
        "JDK manual", "openjdk-17-doc", "api", "/java.sql/module-summary.html", "/java.sql/"
    ),
    "postgresql": Manual(
        "PostgreSQL manual", "postgresql-doc-15", "html", "/tutorial.html", "/tutorial"
    ),
    "python": Manual(
        "Python manual", "python3.11-doc", "html", "/tutorial/index.html", "/tutorial/"
    ),
}


@cache
def manual(name, quick):
    book = MANUALS[name]
    root = installed(Path("/usr/share/doc", book.package, book.folder), book.package).resolve()
    start, within = (book.quick_start, book.quick_within) if quick else ("/index.html", "/")
    pages = set()
    for file in root.rglob("*.html"):
        if (path := f"/{file.relative_to(root)}").startswith(within):
            file.read_bytes()  # Or the first crawler alone would wait for the disk.
            pages.add(_MANUAL_HOST + path)
    return Site(str(root), [_MANUAL_HOST], frozenset(pages), start, within)


def numbered_hosts(count):
    return [str(_FIRST_HOST + number) for number in range(count)]


@cache
def generated_web(scratch, host_count, pages_each):
    """Pages of 3 kB. Each has its own text, and links to four children and to two other hosts."""
    root, rng = scratch / f"web-{host_count}-{pages_each}", random.Random(0)
    words = prose("vocabulary", 20_000).split()
    hosts = numbered_hosts(host_count)
    paths = ["/index.html", *(f"/{words[number]}.html" for number in range(1, pages_each))]
    for host in hosts:
        (root / host).mkdir(parents=True)
        for number, path in enumerate(paths):
            links = [paths[0], *paths[4 * number + 1 : 4 * number + 5]]
            links += [f"http://{other}:{PORT}{paths[0]}" for other in rng.choices(hosts, k=2)]
            anchors = " ".join(f'<a href="{link}">{rng.choice(words)}</a>' for link in links)
            title, text = (" ".join(rng.choices(words, k=count)) for count in (4, 380))
            page = f"<!doctype html><meta charset=utf-8><title>{title}</title><p>{text}</p>"
            (root / host / path[1:]).write_text(page + anchors)
    pages = frozenset(host + path for host in hosts for path in paths)
    return Site(f"{root}/$server_addr", hosts, pages)
