"""Reading forms and result pages, and choosing queries, with no Redis and no HTTP."""

import random
from datetime import date
from urllib.parse import parse_qsl, urlsplit

import pytest
from msgspec import msgpack
from selectolax.lexbor import LexborHTMLParser

from crawler.deepweb.forms.answers import Answer, lines_of, read_answer
from crawler.deepweb.forms.finding import find_forms
from crawler.deepweb.forms.form import Form, Input, Kind
from crawler.deepweb.forms.paging import sort_links
from crawler.deepweb.forms.search import Search
from crawler.deepweb.forms.words import seed_words, words_of
from crawler.web.urls import parse_url

MENU = "<select name=item><option>1<option>2</select>"


def forms_in(markup, href="http://a.test/page", encoding="utf-8"):
    return find_forms(LexborHTMLParser(markup), href, encoding, date(2024, 2, 28))


def answer_of(markup, href="http://a.test/s?q=owl"):
    (form,) = forms_in("<form action=/s><input name=q></form>")
    return read_answer(form, href, lines_of(LexborHTMLParser(markup)), [])


@pytest.mark.parametrize(
    "markup",
    [
        "<form action=/search method=POST><input name=q>",
        "<form action=/search><input name=q><button formmethod=post>Search</button>",
        "<form action=/x><input name=u><input type=password name=p>",
        "<form action=/x><input name=q><input type=file name=f>",
        "<form action=/x><input name=userEmail>",
        "<form action=/x><input name=a placeholder='Your e-mail'>",
        "<form action=/x><input name=a><textarea name=b></textarea>",
        "<form action=/x><input name=n autocomplete=cc-number>",
        "<form action=/contact.php><input name=topic>",
        "<form action=/x class=newsletter-box><input name=a>",
        "<form action=/x><input name=a><button>订阅</button>",
        f"<form action=/cart/add>{MENU}",
        f"<form action=/vote/12/up>{MENU}",
        f"<form action=/x>{MENU}<input type=hidden name=action value=deleteItem>",
        f"<form action=/x>{MENU}<input type=hidden name=add-to-cart value=5>",
        f"<form action=/search>{MENU}<input type=submit value='In den Warenkorb'>",
        f"<form action=/x>{MENU}<button>Book now</button>",
        f"<form action=/x>{MENU}<button>Lisää ostoskoriin</button>",
        "<form action=/x><input type=radio name=a value=1><input type=radio name=a value=2>",
        "<form action='javascript:go()'><input name=q>",
    ],
)
def test_a_form_that_may_act_is_refused(markup):
    assert forms_in(markup) == []


@pytest.mark.parametrize(
    "markup",
    [
        "<form><input name=q>",
        f"<form action=/books>{MENU}<button>Find a book</button>",
        f"<form action=/contact/search>{MENU}",
        f"<form action=/x>{MENU}<input type=submit value=查询>",
        "<form action=/x><input type=search name=a><button>Etsi</button>",
        "<form action=/><input name=s><input type=hidden name=post_type value=post>",
        "<form id=f action=/x></form><input form=f name=q>",
        "<table><form action=/x><tr><td><input name=q></td></tr></form></table>",
    ],
)
def test_a_search_form_is_found(markup):
    assert len(forms_in(markup)) == 1


def test_a_query_is_written_as_a_browser_writes_it():
    markup = (
        "<base href=/in/><form action='find?old=1#top'><input type=hidden name=t value='a b~*'>"
        "<input name=q value=before><input name=off disabled><input type=checkbox name=c>"
        "<select name=sort><option>new<option selected>old</select>"
        "<select name=per_page><option>10<option>50</select>"
        "<input type=submit name=go value=Search><input type=submit name=other></form>"
    )
    (form,) = forms_in(markup, encoding="gbk")
    assert form.href_of({1: "茶&😀"}) == (
        "http://a.test/in/find?t=a+b%7E*&q=%B2%E8%26%26%23128512%3B&sort=old&per_page=50&go=Search"
    )
    (form,) = forms_in("<form accept-charset=UTF-8><input name=q>", encoding="gbk")
    assert form.href_of({0: "茶"}) == "http://a.test/page?q=%E8%8C%B6"


@pytest.mark.parametrize("action", ["", "action=/find"])
def test_a_form_is_the_same_on_every_page(action):
    def id_on(page, more="", route="books"):
        hidden = f"<input type=hidden name=t value={page}><input type=hidden name=do value={route}>"
        markup = f"<form {action}>{hidden}<input name=q value={page}>{more}"
        return forms_in(markup, f"http://a.test/{page}")[0].id

    assert id_on("one") == id_on("two")
    assert len({id_on("one"), id_on("one", MENU), id_on("one", route="films")}) == 3


def test_typed_inputs_get_values_of_their_type():
    (form,) = forms_in(
        "<form><input type=date name=a><input name=b placeholder=DD.MM.YYYY>"
        "<input type=number name=c min=2 max=8 step=3>"
        "<input type=date name=date_from min=2020-01-01><input type=date name=date_to>"
    )
    assert form.inputs[0].values[:3] == ["2024-02-28", "2024-02-29", "2024-03-01"]
    assert form.inputs[1].values[0] == "28.02.2024"
    assert form.inputs[2].values == ["2", "5", "8"]
    href = form.href_of({3: form.inputs[3].values[0]})
    assert href.endswith("date_from=2020-01-01&date_to=2022-01-01")


def test_an_answer_ignores_markup_order_echoes_and_timings():
    one = answer_of("<h1>Results for owl (0.02 s)</h1><ul><li>Barn<li>Snowy</ul>")
    other = "<p>Results for <b>hen</b> (0.31 s)<table><tr><td>Snowy<tr><td>Barn</table>"
    assert set(one.lines) == set(answer_of(other, "http://a.test/s?q=hen").lines)
    assert set(one.lines) != set(answer_of("<p>Results for owl<p>Barn").lines)
    for empty in ("No results for owl", "0 matches", "没有找到相关结果", "Error: no date"):
        assert answer_of(f"<p>{empty}<p>Try our bestsellers") == Answer()
    assert answer_of("<p>10 results").lines


@pytest.mark.parametrize(
    ("own", "others", "following"),
    [
        ("/?q=a", {"/?q=a&page=3": "3", "/?q=a&sort=up": "Up"}, {"/?q=a&page=2": "2"}),
        ("/?q=a&start=10", {"/?q=a&start=0": "1"}, {"/?q=a&start=20": "3"}),
        ("/?q=a", {"/?q=b": "b"}, {"/page/2/?q=a": ""}),
        ("/?q=a", {}, {"/?cursor=xyz": "下一页"}),
        ("/?q=a", {}, {"/?q=a&o=3": "Lisää"}),
        ("/?q=a&o=3", {"/?q=a&o=0": "Takaisin"}, {"/?q=a&o=6": ""}),
    ],
)
def test_the_next_page_is_told_from_results_and_other_queries(own, others, following):
    (form,) = forms_in("<form action=/><input name=q>")
    results = {"/?p=7": "A post", "/?id=8&q=a": "Another", "/item/9": "9"}
    links = {parse_url(f"http://a.test{p}"): t for p, t in (results | others | following).items()}
    anchors = {url.key: label for url, label in links.items()}
    found = sort_links(form, parse_url(f"http://a.test{own}"), list(links), anchors, set())
    assert [url.path for url in found.results] == list(results)
    assert [found.next_page.path] == list(following)


def test_words():
    assert seed_words("river  sea") == seed_words(" river；sea,\r\n") == ["river", "sea"]
    assert seed_words('"new york", paris') == ["new york", "paris"]
    assert set(words_of("The 2 Rivers, 中国的历史")) == {"the", "rivers", "中国", "历史"}


@pytest.mark.parametrize("seed", range(12))
def test_a_search_ends_repeats_nothing_and_finds_what_menus_can_reach(seed):
    rng = random.Random(seed)
    sizes = {name: rng.randint(3, 7) for name in "abc"[: rng.randint(1, 3)]}
    records = [{name: str(rng.randrange(n)) for name, n in sizes.items()} for _ in range(200)]
    menus = sizes | {"look": 5}
    inputs = [Input(name, Kind.MENU, [""], list(map(str, range(n)))) for name, n in menus.items()]

    def first_matches(query):
        query.pop("look", None)
        return [n for n, record in enumerate(records) if query.items() <= record.items()][:10]

    search, asked = Search(Form("f", "http://a.test/", inputs), []), []
    while hrefs := search.next_round(room := rng.randint(1, 20)):
        assert len(hrefs) <= room and len(asked) < 500
        asked += hrefs
        search = msgpack.decode(msgpack.encode(search), type=Search)
        search.learn({h: Answer(first_matches(dict(parse_qsl(urlsplit(h).query)))) for h in hrefs})
    reachable = {n for record in records for n in first_matches(dict(record))}
    assert len(asked) == len(set(asked))
    assert len(search.links) >= 0.95 * len(reachable)
    assert "look" not in "".join(search.kept)
    assert sum(not href.endswith("look=") for href in asked) <= 5
