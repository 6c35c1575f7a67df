"""A magazine of any number of small pages. The default crawl has not been tuned on it."""

import itertools
import random
from functools import cache

from tests.support.servers import prose

HOST = "127.0.0.78"
_SECTIONS, _CHILDREN = 40, 6
_COPY_EVERY, _BROKEN_LINK_EVERY = 50, 100
_PAGE = """<!doctype html><html lang=en><meta charset=utf-8><title>{title}</title>
<body><header><nav>{menu}</nav></header><main><article><h1>{title}</h1>{blocks}</article></main>
<aside><h2>More to read</h2><ul>{more}</ul></aside>
<footer><p>The magazine appears every week, and may be quoted freely.</p></footer></body></html>"""


@cache
def vocabulary():
    """Words, and their running weights by Zipf's law."""
    made_up = [word[: 3 + n % 4] for n, word in enumerate(prose("magazine", 50_000).split())]
    words = "the of and to in is that for with as".split() + made_up
    return words, list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))


def path_of(number):
    section = vocabulary()[0][100 + number % _SECTIONS]
    return (
        f"/{section}/{vocabulary()[0][number % 50_000]}-{number}.html" if number else "/index.html"
    )


def write_page(root, number, pages, edition=0):
    file = root / path_of(number)[1:]
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(_page(number, pages, edition))


def _page(number, pages, edition):
    """A page links to its children, which makes all reachable, and to some well-known ones."""
    is_copy = number % _COPY_EVERY == _COPY_EVERY - 1
    rng = random.Random(f"{number - is_copy} {edition}")
    words, weights = vocabulary()

    def say(count):
        return " ".join(rng.choices(words, cum_weights=weights, k=count))

    def link(path):
        return f'<a href="{path}">{say(3)}</a>'

    def block():
        kind = rng.random()
        if kind < 0.1:
            return "<ul>" + "".join(f"<li>{say(6)}" for _ in range(4)) + "</ul>"
        if kind < 0.2:
            rows = (f"<tr><td>{say(2)}<td>{rng.randrange(999)}" for _ in range(3))
            return f"<table><tr><th>{say(1)}<th>{say(1)}{''.join(rows)}</table>"
        if kind < 0.3:
            return f"<h2>{say(4)}</h2><pre><code>{say(3)}\n  {say(5)}</code></pre>"
        cited = link(path_of(int(pages * rng.random() ** 3)))
        return f"<p>{say(rng.randint(15, 50)).capitalize()}, {cited} {say(12)}.</p>"

    title, blocks = say(5).title(), "".join(block() for _ in range(rng.randint(3, 9)))
    children = range(_CHILDREN * number + 1, min(_CHILDREN * (number + 1) + 1, pages))
    more = [path_of(each) for each in (*children, *rng.choices(range(pages), k=4))]
    if number % _BROKEN_LINK_EVERY == 0:
        more.append(f"/withdrawn/{number}.html")
    menu = "".join(f'<a href="{path_of(each)}">{words[100 + each]}</a>' for each in range(8))
    items = "".join(f"<li>{link(path)}" for path in more)
    return _PAGE.format(title=title, menu=menu, blocks=blocks, more=items)
