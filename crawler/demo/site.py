"""The demo's pages: a field guide in which a few pages are cited far more than the rest."""

import random
from html import escape
from typing import NamedTuple

ARTICLES_EACH = 60
SUBJECTS = {
    "volcanoes": "volcano eruption lava magma crater ash basalt caldera vent plume",
    "birds": "bird nest wing feather song migration beak flock egg plumage",
    "baking": "bread flour oven dough yeast crust loaf butter knead rye",
    "sailing": "sail mast harbour keel tide anchor rudder wind rigging chart",
    "tea": "茶叶 绿茶 红茶 茶园 采摘 发酵 茶壶 泉水 香气 山坡",
}
_FILLER = ("early late northern small old common quiet record season village valley notes").split()


class Asked(NamedTuple):
    method: str
    path: str
    fields: dict[str, str]
    """Of the query, or of a POST's body."""
    cookies: str


class Reply(NamedTuple):
    status: int
    body: str = ""
    content_type: str = "text/html; charset=utf-8"
    location: str | None = None
    cookie: str | None = None


def build_site() -> dict[str, Reply]:
    rng = random.Random(1)
    titles = {
        f"/{subject}/{number}.html": " ".join(rng.sample(words.split(), 2)).title() + f" {number}"
        for number in range(1, ARTICLES_EACH + 1)
        for subject, words in SUBJECTS.items()
    }
    titles["/birds/60.html"] = "A <script>alert(1)</script> is only a title"
    sections = {f"/{subject}/": subject.title() for subject in SUBJECTS}
    oddities = {"/start": "Start here", "/private/": "Staff only", "/gone.html": "A broken link"}
    site = {
        "/": page("The field guide", "A generated web to crawl.", sections | oddities),
        "/robots.txt": Reply(200, "User-agent: *\nDisallow: /private/\n", "text/plain"),
        "/start": Reply(301, location="/"),
        "/private/": page("Staff only", "A polite crawler never sees this.", {}),
    }
    paths = list(titles)
    fame = [1 / rank for rank in range(1, len(paths) + 1)]
    for subject, words in SUBJECTS.items():
        own = [path for path in paths if path.startswith(f"/{subject}/")]
        site[f"/{subject}/"] = page(subject.title(), words, {p: titles[p] for p in own[:3]})
        for number, path in enumerate(own):
            cited = [*own[3 * number + 3 : 3 * number + 6], *rng.choices(paths, fame, k=3)]
            text = " ".join(rng.choices([*words.split(), *_FILLER], k=120))
            links = {target: titles[target] for target in cited} | {"/": "Home"}
            site[path] = page(titles[path], text, links)
    return site


def prose(subject: str, key: str) -> str:
    """A text that no other key has. Pages that differ only in a number are no new content."""
    return " ".join(random.Random(key).choices([*SUBJECTS[subject].split(), *_FILLER], k=40))


def page(title: str, text: str, links: dict[str, str]) -> Reply:
    items = "".join(f'<li><a href="{path}">{escape(label)}</a>' for path, label in links.items())
    head = f"<!doctype html><meta charset=utf-8><title>{escape(title)}</title>"
    return Reply(200, f"{head}<h1>{escape(title)}</h1><p>{escape(text)}</p><ul>{items}</ul>")
