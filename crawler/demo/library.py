"""A catalogue whose books no link reaches: only its search form does."""

import random
from functools import cache
from html import escape
from typing import NamedTuple
from urllib.parse import urlencode

from crawler.demo.site import SUBJECTS, Asked, Reply, page

BOOKS, PER_PAGE, MOST_SHOWN = 200, 10, 20


class Book(NamedTuple):
    number: int
    subject: str
    title: str
    blurb: str


def answer(asked: Asked) -> Reply | None:
    name = asked.path.removeprefix("/library/")
    if not name:
        welcome = "Search for a book about a volcano, a bird, bread, a sail or 绿茶."
        return _with_forms(page("The library", welcome, {}))
    if name == "search":
        return _with_forms(_results(asked.fields))
    book = next((each for each in _books() if name == f"books/{each.number}"), None)
    return book and _with_forms(page(book.title, book.blurb, {"/library/": "The library"}))


@cache
def _books() -> list[Book]:
    rng, books = random.Random(2), []
    for number in range(1, BOOKS + 1):
        subject = rng.choice(list(SUBJECTS))
        words = SUBJECTS[subject].split()
        title = f"{' '.join(rng.sample(words, 2)).title()} {number}"
        books.append(Book(number, subject, title, " ".join(rng.choices(words, k=60))))
    return books


def _results(fields: dict[str, str]) -> Reply:
    word, number = fields.get("q", "").lower(), fields.get("page", "1")
    books = [
        book
        for book in _books()
        if word in book.title.lower() and fields.get("subject") in (None, book.subject)
    ][:MOST_SHOWN]
    current = int(number) if number.isdecimal() and len(number) < 5 else 1
    shown = books[(current - 1) * PER_PAGE : current * PER_PAGE]
    links = {f"/library/books/{book.number}": book.title for book in shown}
    if current * PER_PAGE < len(books):
        links["/library/search?" + escape(urlencode(fields | {"page": current + 1}))] = "Next"
    return page("Search", f"{len(books)} results", links)


def _with_forms(reply: Reply) -> Reply:
    subjects = "".join(f"<option>{subject}" for subject in SUBJECTS)
    return reply._replace(
        body=f"{reply.body}<form action=/library/search><input type=search name=q>"
        f'<select name=subject><option value="">Any subject{subjects}</select>'
        "<select name=look><option>light<option>dark<option>print</select>"
        "<button>Search</button></form>"
        "<form action=/library/news><input type=email name=to><button>Subscribe</button></form>"
    )
