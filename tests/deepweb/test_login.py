import gzip
import secrets
from base64 import b64encode
from http.cookies import SimpleCookie
from urllib.parse import parse_qsl

import pytest

from crawler.errors import CrawlError
from crawler.web.accounts import read_account
from tests.support.bench import ONE_AT_A_TIME
from tests.support.servers import Answer, html, moved, prose

PASSWORD = "pä55 w&rd"
NOTES = [f"/note/{n}" for n in range(24)]


class Club:
    """Its sessions last for some pages. It shows what it is sent, as a debugging page might."""

    def __init__(self, lasts=1000, redirects=True):
        self.lasts, self.redirects, self.sessions, self.tries = lasts, redirects, {}, 0

    def __call__(self, asked):
        cookies = {k: v.value for k, v in SimpleCookie(asked.headers["Cookie"] or "").items()}
        if asked.path == "/robots.txt":
            return None
        if asked.method == "POST":
            self.tries += 1
            wanted = {"token": cookies["csrf"], "mail": "ann", "pw": PASSWORD, "go": "In"}
            if dict(parse_qsl(asked.body.decode())) != wanted:
                return self.form()
            return moved("/", 303, **{"Set-Cookie": f"id={self.open_session()}; Path=/"})
        if asked.path.startswith("/enter"):
            return self.form()
        if self.sessions.get(cookies.get("id"), 0) <= 0 or asked.path == "/admin":
            return moved(f"/enter?next={asked.path}") if self.redirects else self.form()
        self.sessions[cookies["id"]] -= 1
        echo = f"{prose(asked.path, 20)} {cookies['id']} {PASSWORD}"
        page = html(*NOTES, "/admin", "/enter", "/user/sign_out", title=asked.path, text=echo)
        body = gzip.compress((page.body + "<a href=/x7>Log out</a>").encode())
        return Answer(body, headers={"Content-Encoding": "gzip", "X-Id": cookies["id"]})

    def open_session(self):
        self.sessions[token := secrets.token_hex(12)] = self.lasts
        return token

    def form(self):
        token = secrets.token_hex(12)
        body = (
            "<meta charset=utf-8><form action=/find><input name=q></form>"
            f"<form method=post action=/enter><input type=hidden name=token value={token}>"
            "<input type=email name=mail><input type=password name=pw>"
            "<input type=checkbox name=keep><input type=submit name=go value=In></form>"
        )
        return Answer(body, headers={"Set-Cookie": f"csrf={token}; Path=/"})


def login_file(bench, url, password=PASSWORD, more=""):
    bench.environment["SECRET"] = password
    path = bench.folder / "login.toml"
    path.write_text(f'URL = "{url}"\r\nusername = "ann"\r\npassword = "${{SECRET}}"\r\n{more}')
    return path


def all_that_is_written(bench):
    files = [
        path for path in bench.folder.rglob("*") if path.is_file() and "redis" not in str(path)
    ]
    files = [path for path in files if path.name != "cookies.txt"]
    return b"".join(
        (gzip.decompress if f.suffix == ".gz" else bytes)(f.read_bytes()) for f in files
    )


@pytest.mark.parametrize("redirects", [True, False], ids=["redirect", "form in place"])
def test_workers_share_a_login_renew_it_and_keep_it_secret(bench, redirects):
    site = bench.site(club := Club(lasts=12, redirects=redirects))
    redis = bench.another_redis("--appendonly", "yes", "--appendfsync", "always")
    options = {"login": login_file(bench, site.url + "enter"), "REDIS_URL": redis.url}
    workers = [bench.start(site.url, LOG_LEVEL="DEBUG", **options) for _ in range(2)]
    items = [item for worker in workers for item in worker.succeeds().items]
    assert sorted(item["title"] for item in items) == sorted(["/", *NOTES])
    assert bench.reasons() == {"/admin": "not open to this login"}
    assert club.tries >= 3 and max(list(club.sessions.values())[:-1]) <= 0  # Each was used up.
    assert not {"/x7", "/user/sign_out"} & set(site.paths)
    written = all_that_is_written(bench)
    assert b"REDACTED" in written and b"p%C3%A455" not in written
    assert not [secret for secret in (PASSWORD, *club.sessions) if secret.encode() in written]
    commands = b"".join(path.read_bytes() for path in redis.folder.rglob("*.aof"))
    assert next(iter(club.sessions)).encode() in commands and b"55 w" not in commands


def test_a_wrong_password_is_tried_once_and_the_right_one_resumes_politely(bench):
    site = bench.site(club := Club(lasts=3))
    options = {"login": login_file(bench, site.url + "enter", "wrong"), "DOWNLOAD_DELAY": 0.05}
    options["strategy"] = "opic"  # So that the budget does not reach /admin.
    for worker in [bench.start(site.url, job="j", max_pages=5, **options) for _ in range(2)]:
        worker.fails_with("was refused")
    assert club.tries == 1
    bench.start(job="j").fails_with("-a login=")
    login_file(bench, site.url + "enter")
    site.log.clear()
    assert len(bench.crawl(site.url, job="j", **options, **ONE_AT_A_TIME).items) == 5
    assert min(site.gaps) >= 0.05 and club.tries > 2


def test_basic_authentication_goes_to_its_origin_alone(bench):
    right = "Basic " + b64encode(f"ann:{PASSWORD}".encode()).decode()
    other = bench.site({"/": html()})

    def serve(asked):
        if asked.path in ("/", "/robots.txt") or asked.headers["Authorization"] == right:
            return html(*NOTES[:6], *[other.url] * (asked.path != "/"), text=asked.path)
        return Answer(status=401, headers={"WWW-Authenticate": "Basic"})

    site = bench.site(serve)
    options = {"login": login_file(bench, site.url, "wrong", 'method = "Basic"'), "scope": "any"}
    bench.start(site.url, **options).fails_with("was refused")
    assert sum("Authorization" in asked.headers for asked in site.log) == 1
    login_file(bench, site.url, PASSWORD, 'method = "basic"')
    assert len(bench.crawl(site.url, **options).items) == 7
    assert other.paths and not any("Authorization" in asked.headers for asked in other.log)


def test_a_browsers_cookies_serve_until_they_expire(bench):
    club = Club(lasts=10)
    site = bench.site(club)
    club.redirects, path = False, bench.folder / "cookies.txt"

    def export():
        ours = f"#HttpOnly_{site.address}\tFALSE\t/\tFALSE\t0\tid\t{club.open_session()}"
        path.write_text(f"# Netscape\r\n\r\n.bank.test\tTRUE\t/\tTRUE\t0\tid\tvault\r\n{ours}\r\n")

    export()
    first = bench.start(site.url, login=path).fails_with("cookies", "expired")
    club.lasts = 1000
    export()
    second = bench.crawl(site.url, login=path)
    assert {item["title"] for item in first.items + second.items} == {"/", *NOTES}
    [key] = bench.redis.client.keys("*:session")
    assert b"vault" not in bench.redis.client.get(key) and club.tries == 0


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('url = "http://h/"\nusername = "a"', "needs `password`"),
        ('url = "http://h/"\nusername = "a"\npasword = "hunter2"', "Did you mean password"),
        ('url = "http://h/"\nusername = "a"\npassword = "${UNSET_}"', "UNSET_ is not set"),
        ('url = "http://h/"\nusername = "a"\npassword = hunter2', "line 3"),
        ("h\tFALSE\t/\tFALSE\t5\tid\thunter2", "expired"),
    ],
)
def test_a_bad_file_is_refused_without_quoting_it(tmp_path, content, cause):
    (path := tmp_path / "login").write_text(content + "\n")
    with pytest.raises(CrawlError, match=cause) as error:
        read_account(path)
    assert "hunter2" not in str(error.value)


class QuietClub(Club):
    """It never sends a stranger to its login page, and turns them away in another way each time."""

    def __init__(self):
        super().__init__(lasts=6)
        self.is_busy, self.removed = True, set()
        self.refusals = [
            Answer(status=403),
            moved("/welcome"),
            html("/enter", title="teaser", text=prose(0)),
            Answer(status=404),
        ]

    def __call__(self, asked):
        if asked.path == "/enter" and self.is_busy:
            self.is_busy = False
            return Answer(hang_up=True)
        answer = super().__call__(asked)
        if answer and answer.status == 302:
            return self.refusals[self.tries % 4] if self.lasts < 1000 else Answer(status=404)
        return Answer(status=404) if asked.path in self.removed else answer


def test_a_session_that_ends_quietly_loses_no_page_and_makes_none_gone(bench):
    site = bench.site(club := QuietClub())
    options = {"login": login_file(bench, site.url + "enter"), "deny": "admin"}
    options |= {"recrawl": "uniform", "recrawl_rate": "200/s", "recrawl_min": 0.1}
    first = bench.crawl(site.url, recrawl_once="true", **options)
    assert sorted(item["title"] for item in first.items) == sorted(["/", *NOTES])
    assert club.tries >= 5 and not club.is_busy and "/welcome" not in site.paths
    club.sessions, club.lasts, club.removed = {}, 1000, {NOTES[3]}
    second = bench.crawl(site.url, recrawl_once="true", **options)
    gone = [item["url"] for item in second.items if item["change"] == "gone"]
    assert gone == [site.origin + NOTES[3]]


@pytest.mark.parametrize(("by", "mark"), [("form", "/logout"), ("form", "/a"), ("cookies", "/a")])
def test_closed_pages_do_not_stop_a_site_that_is_open_to_strangers(bench, by, mark):
    club, closed = Club(), [f"/admin/{n}" for n in range(4)]
    missing, ordinary = [f"/old/{n}" for n in range(6)], ["/a", "/docs/sso", "/tag/login"]

    def serve(asked):
        if asked.path.startswith("/enter"):
            return club(asked)
        if asked.path.startswith("/gate"):
            return club.form()
        if asked.path in closed or asked.path == "/moved":
            return moved(f"/gate/login?next={asked.path}" if asked.path in closed else "/docs/auth")
        own = [mark] * ("id=" in (asked.headers["Cookie"] or ""))
        page = html(*ordinary, *closed, *missing, "/moved", *own, title=asked.path)
        if asked.path in missing or asked.path == "/robots.txt":
            page.status = 404
        return page

    site = bench.site(serve)
    (cookies := bench.folder / "cookies.txt").write_text(f"{site.address} FALSE / FALSE 0 id 1")
    login = login_file(bench, site.url + "enter") if by == "form" else cookies
    items = bench.crawl(site.url, login=login, **ONE_AT_A_TIME).items
    assert {item["title"] for item in items} == {"/", "/docs/auth", *ordinary}
    shut = dict.fromkeys(closed, "not open to this login")
    assert bench.reasons() == shut | dict.fromkeys(missing, "HTTP 404")
    assert club.tries <= (1 if mark == "/logout" else 3) and len(site.paths) < 45


def test_a_login_page_that_stays_down_stops_the_crawl_and_loses_nothing(bench):
    site = bench.site({"/enter": Answer(status=503, headers={"Retry-After": 0})})
    worker = bench.start(site.url, login=login_file(bench, site.url + "enter"))
    worker.fails_with("Cannot log in", "HTTP 503")
    assert site.paths == ["/enter"] * 7 and bench.reasons() == {}
