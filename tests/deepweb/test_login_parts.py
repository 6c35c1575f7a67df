import html
import json
from urllib.parse import quote, quote_plus

import pytest
from scrapy.http import Response

from crawler.deepweb.login.pages import submission_for
from crawler.deepweb.login.secrecy import without_secrets
from crawler.deepweb.login.signs import Answer, is_entrance, logs_out
from crawler.errors import CrawlError
from crawler.state.logins import Look
from crawler.web.accounts import Account, read_cookie_file
from crawler.web.cookies import NEVER, Cookie
from crawler.web.urls import parse_url
from tests.support.servers import prose


def account_at(path="/login", password=""):
    return Account("form", parse_url(path, "http://h"), "ann", password)


def answer(body="", status=200, **headers):
    headers["Content-Type"] = "text/html"
    body = f"<p>{prose(1, 80)}</p>{body}".encode()
    return Answer(account_at(), [], Response("http://h/a", status, headers, body))


def cleaned(body, password="", **cookies):
    jar = [Cookie("h", "", "/", name, value, False, NEVER) for name, value in cookies.items()]
    response = Response("http://h/", body=body.encode())
    return without_secrets(response, account_at(password=password), jar).body.decode()


BOXES = "<input type=hidden name=t value=1><input name=user><input type=password name=pw>"
FORM = f"<form method=post action=/in>{BOXES}</form>"


@pytest.mark.parametrize(
    "markup",
    [
        f"<table><form method=post action=/in><tr><td>{BOXES}</form></table>",
        "<form id=f method=post action=/in></form>" + BOXES.replace("<input", "<input form=f"),
        f"<base href=/><form action=/x>{BOXES}<button formmethod=post formaction=in>Go</button>",
        f"<form method=post action=/new>{BOXES}<button>Sign up</button></form>{FORM}",
        f"<form method=post action=/register>{BOXES}</form>{FORM}",
    ],
)
def test_the_login_form_is_found_and_sent_as_a_browser_would(markup):
    page = Response("http://h/a/b", body=markup.encode())
    action, body = submission_for(account_at(password="x y"), page)
    assert (action.path, body) == ("/in", "t=1&pw=x+y&user=ann")


def test_which_links_log_out():
    leave = (
        "/logout /Account/LogOff /users/sign_out /ucp.php?mode=logout&sid=1 /?do=logout "
        "/logout.php /doLogout /wiki/Special:UserLogout"
    )
    stay = (
        "/blog/outside /catalog-outlet /how-to-log-out-of-everything /design-office /blogout2 "
        "/shop/catalog-out /tag/logout /search?q=logout"
    )
    paths = f"{leave} {stay}".split()
    assert [p for p in paths if logs_out(account_at(), parse_url(p, "http://h"))] == leave.split()


@pytest.mark.parametrize(
    ("login", "same", "others"),
    [
        ("/login", "/login/ /login?next=/a /sso", "/docs/auth/tokens /tag/login /search?q=login"),
        ("/index.php?do=in", "/index.php?do=in&to=3", "/index.php /index.php?do=read"),
        ("/site.cgi", "/site.cgi?return=x", "/site.cgi?page=2"),
        ("/", "", "/ /?page=2 /docs/sso /blog/social-login"),
    ],
)
def test_only_known_urls_are_the_login_page(login, same, others):
    account, learnt = account_at(login), ["http://h/sso?next=/b"]
    paths = f"{same} {others}".split()
    assert [
        p for p in paths if is_entrance(account, learnt, parse_url(p, "http://h"))
    ] == same.split()


def test_which_answers_cast_doubt_on_the_session():
    assert answer(status=302, Location="/welcome").is_doubtful(Look.PLAIN)
    assert not answer(status=301, Location="/a/").is_doubtful(Look.PLAIN)
    assert answer("<a href=/in>Sign in</a>").is_doubtful(Look.PLAIN)
    assert answer().is_doubtful(Look.MEMBER) and not answer().is_doubtful(Look.PLAIN)
    assert not answer("<button>Log out</button>").is_doubtful(Look.MEMBER)


@pytest.mark.parametrize(
    ("body", "refuses"),
    [
        ("<p>Invalid username or password</p><a href=/login>Enter</a>", True),
        ("<p class=form-error>Your password is incorrect</p>", True),
        ("<p>Invalid username or password</p><a href=/logout>Bye</a>", False),
        ("<a href=/t/1>Invalid password?</a><a href=/login>Log in</a>", False),
    ],
)
def test_a_refusal_on_a_page_of_the_usual_length(body, refuses):
    assert answer(body).refuses_password == refuses


def test_a_password_is_taken_out_however_it_is_escaped():
    password = "p@s/ w\"'ä&\\1😀"
    in_json = json.dumps(password)[1:-1]
    spellings = [in_json, in_json.replace("/", "\\/"), json.dumps(in_json)[1:-1]]
    spellings += [html.escape(password), quote(password), quote_plus(password), password]
    assert cleaned("|".join(spellings), password).split("|") == ["REDACTED"] * len(spellings)


def test_a_password_that_is_a_word_is_taken_out_where_it_is_a_value():
    values = '{"x": "horse"} value=horse ?pw=horse& Password: <b>horse</b> password is horse.'
    assert cleaned(values, "horse") == values.replace("horse", "REDACTED")
    words = 'A horse, "horses" <a href="horse">horse</a> /wiki/horse'
    assert cleaned(words, "horse") == words


def test_only_a_sessions_cookies_are_taken_out():
    seen, links = "0123456789abcdef0", "/wiki/postgres-15 /doc/0123456789abcdef0"
    cookies = {"last_author": "postgres-15", "seen": seen, "PHPSESSID": "abc-123"}
    assert cleaned(f"{links} /s/abc-123 ={seen}", **cookies) == f"{links} /s/REDACTED =REDACTED"


def test_a_cookie_file_as_people_save_it(tmp_path):
    lines = ["My cookies", "h\tFALSE\t/\tFALSE\t4.000.000.000\ta\t1 2\t", "h TRUE / true 0 b 3"]
    (path := tmp_path / "c").write_text("\r\n".join([*lines, "h\tFALSE\t/\tFALSE\t\tc\t\t"]))
    found = [(each.name, each.value, each.expires) for each in read_cookie_file(path)]
    assert found == [("a", "1 2", 4e9), ("b", "3", NEVER), ("c", "", NEVER)]
    for bad in ("h\tFALSE\t/\tFALSE\t1.2.3\tid\thunter2", "id=hunter2"):
        path.write_text("\n".join([*lines, bad]))
        with pytest.raises(CrawlError, match="Line 4 of") as error:
            read_cookie_file(path)
        assert "hunter2" not in str(error.value)
