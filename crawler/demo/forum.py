"""A forum in which most URLs are copies of threads, forms and profiles."""

import random

from crawler.demo.site import SUBJECTS, Asked, Reply

BOARDS = [subject for subject in SUBJECTS if SUBJECTS[subject].isascii()]
THREADS, THREADS_A_PAGE, POSTS_A_PAGE = 120, 10, 5
_MEMBERS = "ada bao cleo dev emil fay gus hana ivo jun kit lena mo nia".split()


def answer(asked: Asked) -> Reply | None:
    action, fields = asked.path.removeprefix("/forum/"), asked.fields
    try:
        number, page = int(fields.get("id", 0)), int(fields.get("page", 1))
    except ValueError:
        return None
    if not action:
        boards = (f"<li>{_link(name.title(), 'board', n)}" for n, name in enumerate(BOARDS))
        return _page("The field guide's forum", f"<ul>{''.join(boards)}</ul>")
    if action == "board" and 0 <= number < len(BOARDS):
        return _board(number, page)
    if action == "member" and 0 <= number < len(_MEMBERS):
        return _page(_MEMBERS[number], "<p>This member has written no profile yet.</p>")
    if not 0 <= number < THREADS:
        return None
    if action == "reply":
        return _page("Log in", "<p>Only members may reply to a thread.</p>")
    if action == "print":
        return _page(_title(number), "".join(f"<p>{text}</p>" for text in _posts(number)))
    return _thread(number, page) if action in ("thread", "post") else None


def _board(board: int, page: int) -> Reply:
    threads = range(board, THREADS, len(BOARDS))
    shown = threads[(page - 1) * THREADS_A_PAGE : page * THREADS_A_PAGE]
    rows = "".join(f"<li>{_link(_title(thread), 'thread', thread)}" for thread in shown)
    pager = _pager("board", board, len(threads), THREADS_A_PAGE)
    return _page(BOARDS[board].title(), f"<ul>{rows}</ul>{pager}")


def _thread(thread: int, page: int) -> Reply:
    posts, parts = _posts(thread), [_link("Print", "print", thread)]
    for n, text in list(enumerate(posts))[(page - 1) * POSTS_A_PAGE : page * POSTS_A_PAGE]:
        member = (thread + 3 * n) % len(_MEMBERS)
        byline = _link(_MEMBERS[member], "member", member)
        byline += _link(f"#{n + 1}", "post", thread, f"&amp;page={page}&amp;n={n}")
        byline += _link("Quote", "reply", thread, f"&amp;quote={n}")
        parts.append(f"<article><header>{byline}</header><p>{text}</p></article>")
    parts.append(_pager("thread", thread, len(posts), POSTS_A_PAGE))
    return _page(_title(thread), "".join(parts))


def _words(thread: int) -> list[str]:
    return SUBJECTS[BOARDS[thread % len(BOARDS)]].split()


def _title(thread: int) -> str:
    return " ".join(random.Random(thread).sample(_words(thread), 4)).capitalize()


def _posts(thread: int) -> list[str]:
    rng = random.Random(thread)
    count = rng.choice([1, 1, 2, 3, 4, 7, 12, 18])
    return [" ".join(rng.choices(_words(thread), k=rng.randint(8, 30))) for _ in range(count)]


def _pager(action: str, number: int, items: int, a_page: int) -> str:
    pages = range(1, (items - 1) // a_page + 2) if items > a_page else ()
    return "".join(_link(str(page), action, number, f"&amp;page={page}") for page in pages)


def _link(text: str, action: str, number: int, more: str = "") -> str:
    return f'<a href="/forum/{action}?id={number}{more}">{text}</a> '


def _page(title: str, body: str) -> Reply:
    head = f"<!doctype html><meta charset=utf-8><title>{title}</title>"
    return Reply(200, f'{head}<a href="/forum/">Forum</a><h1>{title}</h1>{body}')
