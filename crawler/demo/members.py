"""A members' area, for the user `ann` with the password `field-guide-1`. A session soon ends."""

import secrets
from http.cookies import SimpleCookie

from crawler.demo.site import Asked, Reply, page, prose

NOTES, PAGES_PER_SESSION = 30, 12
_LOGIN = "/members/login"
_pages_left: dict[str, int] = {}


def answer(asked: Asked) -> Reply | None:
    cookies = {name: each.value for name, each in SimpleCookie(asked.cookies).items()}
    if asked.path == _LOGIN:
        return _log_in(asked, cookies.get("csrf"))
    if not _pages_left.get(session := cookies.get("session", "")):
        return Reply(302, location=f"{_LOGIN}?next={asked.path}")
    _pages_left[session] = 0 if asked.path == "/members/logout" else _pages_left[session] - 1
    notes = {f"/members/note-{n}": f"Field note {n}" for n in range(1, NOTES + 1)}
    if asked.path in notes:
        return page(notes[asked.path], prose("birds", asked.path), {})
    return page("Members", "Welcome back.", notes | {"/members/logout": "Log out"})


def _log_in(asked: Asked, csrf: str | None) -> Reply:
    token = secrets.token_hex(16)
    if asked.method == "POST" and asked.fields == {
        "csrf": csrf,
        "user": "ann",
        "password": "field-guide-1",
    }:
        _pages_left[token] = PAGES_PER_SESSION
        return Reply(303, location="/members/", cookie=f"session={token}; Path=/members; HttpOnly")
    form = (
        f"<title>Log in</title><form method=post><input type=hidden name=csrf value={token}>"
        "<input name=user> <input type=password name=password> <button>Log in</button></form>"
    )
    return Reply(200, form, cookie=f"csrf={token}; Path=/members")
