"""Generated forums in several URL styles, which know what each of their URLs really is."""

import itertools
import random
import re
from html import escape

from tests.support.servers import Answer, moved, prose

POSTS_A_PAGE, THREADS_A_PAGE = 5, 12
_WORDS = prose("forum", 600).split()

# What each kind of page is called. A kind that a style lacks is not linked.
STYLES = {
    "query": {
        "board": "/viewforum.php?f={b}",
        "board_page": "/viewforum.php?f={b}&start={offset}",
        "sort": "/viewforum.php?f={b}&sk={key}&start={offset}",
        "thread": "/viewtopic.php?f={b}&t={t}",
        "thread_page": "/viewtopic.php?f={b}&t={t}&start={offset}",
        "post": "/viewtopic.php?p={p}",
        "last": "/viewtopic.php?p={p}",
        "print": "/viewtopic.php?f={b}&t={t}&view=print",
        "reply": "/posting.php?mode=reply&t={t}",
        "quote": "/posting.php?mode=quote&p={p}",
        "user": "/memberlist.php?mode=viewprofile&u={u}",
        "login": "/ucp.php?mode=login&redirect={t}",
    },
    "slugs": {
        "board": "/c/{board}/",
        "board_page": "/c/{board}/page/{n}/",
        "sort": "/c/{board}/page/{n}/?order={key}",
        "thread": "/t/{slug}.{t}/",
        "thread_page": "/t/{slug}.{t}/page-{n}",
        "jump": "/posts/{p}/",
        "last": "/t/{slug}.{t}/latest",
        "print": "/t/{slug}.{t}/print",
        "quote": "/t/{slug}.{t}/reply?quote={p}",
        "forbidden": "/posts/{p}/report",
        "user": "/u/{name}",
        "login": "/login/?next={t}",
    },
    "rewritten": {
        "board": "/forum-{b}-1.html",
        "board_page": "/forum-{b}-{n}.html",
        "sort": "/forum.php?mod=forumdisplay&fid={b}&orderby={key}&page={n}",
        "thread": "/thread-{t}-1-1.html",
        "thread_page": "/thread-{t}-{n}-1.html",
        "post": "/post-{p}-1-1.html",
        "last": "/lastpost-{t}.html",
        "print": "/print-{t}-1-1.html",
        "guarded": "/reply-{t}-{p}.html",
        "user": "/space-uid-{u}.html",
        "login": "/logging-{t}.html",
    },
    # One script for everything, no page numbers, and hardly any markup.
    "next": {
        "board": "/index.php?board={b}.0",
        "board_page": "/index.php?board={b}.{offset}",
        "sort": "/index.php?board={b}.{offset};sort={key}",
        "thread": "/index.php?topic={t}.0",
        "thread_page": "/index.php?topic={t}.{offset}",
        "post": "/index.php?topic={t}.msg{p}",
        "last": "/index.php?topic={t}.new",
        "print": "/index.php?action=printpage;topic={t}.0",
        "reply": "/index.php?action=post;topic={t}.0",
        "quote": "/index.php?action=post;quote={p};topic={t}.0",
        "user": "/index.php?action=profile;user={name}",
        "login": "/index.php?action=login;back={t}",
    },
}
LAYOUTS = {
    "next": "<b>{user}</b> {tools}<p>{text}</p>",
    "query": '<div class="post bg{odd}"><p class=author>by {user} » {date}</p>'
    "<div class=content>{text}</div><ul><li>{tools}</ul></div>",
    "slugs": "<article><header>{user} <time>{date}</time></header><p>{text}</p>{tools}</article>",
    "rewritten": "<table><tr><td>{user}<td>{date} {tools}<tr><td colspan=2>{text}</table>",
}
_TOOLS = {"post": "#{p}", "jump": "#{p}", "quote": "Quote", "guarded": "", "forbidden": "Report"}


class Forum:
    """A function for `Site`."""

    def __init__(self, style, threads=150, seed=0):
        rng = random.Random(seed)
        self.style, self.names = style, STYLES[style]

        def say(least, most):
            return " ".join(rng.choices(_WORDS, k=rng.randint(least, most)))

        self.users = [(f"{name}{u % 3 or ''}", say(0, 25)) for u, name in enumerate(_WORDS[:60])]
        self.boards = [(say(1, 2), say(6, 12)) for _ in range(4)]
        self.threads, ids = {}, itertools.count(1000)
        for t in range(1, threads + 1):
            count = rng.choice([1, 1, 1, 2, 3, 4, 5, 6, 8, 12, 17, 42])
            posts = [(next(ids), rng.randrange(60), say(1, 50)) for _ in range(count)]
            self.threads[t] = (rng.randrange(4), say(2, 6), posts)
        self.urls = {"/": ("home", 0, 1, None)}
        self._fill()

    def truth(self, path):
        """Its kind, and its thread or board and page. A session id changes nothing."""
        kind, item, n, _ = self.urls.get(re.sub(r"[?&]sid=\w+", "", path), ("none", 0, 0, 0))
        return kind.removesuffix("_page"), item, n

    @property
    def thread_pages(self):
        return {truth for truth in map(self.truth, self.urls) if truth[0] == "thread"}

    def __call__(self, asked):
        if not (found := self.urls.get(re.sub(r"[?&]sid=\w+", "", asked.path))):
            return None
        answer = self._answer(*found)
        if self.style == "query":
            sid = f"{random.Random(asked.path).getrandbits(120):030x}a1"
            answer.body = re.sub(r'(href="[^"]*\?[^"]*)"', rf'\1&amp;sid={sid}"', answer.body)
        return answer

    def _fill(self):
        for path in (paths := ["/"]):
            known = len(self.urls)
            self._answer(*self.urls[path])
            # From the end, since a large forum has too many to walk through for each page.
            paths += reversed([*itertools.islice(reversed(self.urls), len(self.urls) - known)])

    def _url(self, kind, item, n=1, extra=None):
        """`extra` is a post's id, or the key to sort by."""
        fields = {"n": n, "p": extra, "key": extra}
        if kind == "user":
            fields |= {"u": item, "name": self.users[item][0]}
        elif kind in ("board", "board_page", "sort"):
            fields |= {"b": item, "offset": (n - 1) * THREADS_A_PAGE}
            fields["board"] = self.boards[item][0].replace(" ", "-")
        else:
            b, title, _ = self.threads[item]
            fields |= {"b": b, "t": item, "offset": (n - 1) * POSTS_A_PAGE}
            fields["slug"] = title.replace(" ", "-")
        path = self.names[kind].format(**fields)
        self.urls.setdefault(path, (kind, item, n, extra))
        return path

    def _link(self, text, kind, *which):
        if kind not in self.names:
            return ""
        return f'<a href="{escape(self._url(kind, *which))}">{text}</a> '

    def _pager(self, kind, item, n, last, extra=None):
        shown = sorted({1, n - 1, n + 1, last} & set(range(1, last + 1)) - {n})
        if self.style == "next":
            steps = {n - 1: "‹", n + 1: "›"}
            return "".join(self._link(steps[k], kind, item, k, extra) for k in shown if k in steps)
        links = [self._link(k, kind, item, k, extra) for k in shown]
        return "".join(links) + (self._link("Next", kind, item, n + 1, extra) if n < last else "")

    def _user(self, u):
        return self._link(self.users[u][0], "user", u)

    def _last_page(self, t):
        return -(-len(self.threads[t][2]) // POSTS_A_PAGE)

    def _answer(self, kind, item, n, extra):
        if kind == "home":
            rows = [
                f"<li>{self._link(name, 'board', b)}<p>{about}</p>"
                for b, (name, about) in enumerate(self.boards)
            ]
            return _page("Home", f"<ul>{''.join(rows)}</ul>")
        if kind in ("board", "board_page", "sort"):
            return self._board(item, n, extra)
        if kind == "user":
            name, about = self.users[item]
            begun = [t for t, (_, _, posts) in self.threads.items() if posts[0][1] == item]
            links = "".join(self._link(self.threads[t][1], "thread", t) for t in begun[:3])
            return _page(f"Profile of {name}", f"<dl><dt>About<dd>{about}</dl>{links}")
        _, title, posts = self.threads[item]
        if kind == "jump" or (kind == "last" and self.style != "query"):
            return moved(self._url("thread_page" if n > 1 else "thread", item, n))
        if kind == "guarded":
            return moved(self._url("login", item))
        if kind == "forbidden":
            return Answer("Forbidden", status=403)
        if kind == "login":
            return _page("Log in", "<form>You must be logged in to do that. <input></form>")
        if kind == "print":
            return _page(title, "".join(f"<hr>{self.users[u][0]}<p>{x}</p>" for _, u, x in posts))
        if kind in ("reply", "quote"):
            quoted = "".join(f"[quote]{text}[/quote]" for p, _, text in posts if p == extra)
            return _page(f"Reply to {title}", f"<form><textarea>{quoted}</textarea></form>")
        return self._thread(item, n)

    def _board(self, b, n, key):
        own = [t for t, thread in self.threads.items() if thread[0] == b]
        random.Random(key or "").shuffle(own)
        rows = []
        for t in [1, 2, *own[(n - 1) * THREADS_A_PAGE : n * THREADS_A_PAGE]]:  # Two are sticky.
            _, title, posts = self.threads[t]
            last = self._link("Last post", "last", t, self._last_page(t), posts[-1][0])
            cells = [self._link(title, "thread", t), self._user(posts[0][1]), len(posts), last]
            rows.append("<tr>" + "".join(f"<td>{cell}" for cell in cells))
        sorts = "".join(self._link(k, "sort", b, 1, k) for k in ("author", "replies", "views"))
        last = -(-len(own) // THREADS_A_PAGE)
        pager = self._pager("sort" if key else "board_page", b, n, last, key)
        return _page(self.boards[b][0], f"{sorts}<table>{''.join(rows)}</table>{pager}")

    def _thread(self, t, n):
        b, title, posts = self.threads[t]
        parts = [self._link(self.boards[b][0], "board", b)]
        parts += [self._link(kind.title(), kind, t) for kind in ("print", "reply", "login")]
        for p, u, text in posts[(n - 1) * POSTS_A_PAGE : n * POSTS_A_PAGE]:
            tools = "".join(self._link(x.format(p=p), kind, t, n, p) for kind, x in _TOOLS.items())
            date = f"2020-03-{p % 28 + 1:02} 12:{p % 60:02}"
            fields = {"user": self._user(u), "date": date, "text": text, "tools": tools}
            parts.append(LAYOUTS[self.style].format(odd=p % 2, **fields))
        parts.append(self._pager("thread_page", t, n, self._last_page(t)))
        return _page(title + (f" - Page {n}" if n > 1 else ""), "".join(parts))


def _page(title, body):
    footer = "<footer>Powered by a generator. All times are in the same zone.</footer>"
    head = f"<!doctype html><meta charset=utf-8><title>{title} - The board</title>"
    return Answer(f'{head}<a href="/">Home</a><h1>{title}</h1>{body}{footer}')


def figures(truths, thread_pages, sample=100):
    """Of the fetches in order. A page that comes again under another URL is a wasted fetch."""
    seen, useful, reached = set(), [], None
    for count, truth in enumerate(truths, 1):
        useful.append(truth[0] in ("thread", "board", "home") and truth not in seen)
        seen.add(truth)
        if not reached and len(seen & thread_pages) >= 0.95 * len(thread_pages):
            reached = count
    return {
        "fetches": len(truths),
        "coverage": len(seen & thread_pages) / len(thread_pages),
        "useful": sum(useful[sample:]) / len(useful[sample:]),
        "to 95%": reached,
    }
