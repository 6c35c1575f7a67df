"""The page in Chromium. Tests that change a job make their own; the others share `mixed`."""

import json
import re
import threading
import zipfile
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from crawler.commands.export import KINDS
from crawler.dashboard.choices import PURPOSES
from crawler.demo.server import DemoServer
from tests.dashboard.conftest import Dashboard
from tests.support.bench import Bench
from tests.support.browser import open_browser
from tests.support.servers import branching, flat, html, moved, prose, wait_until

expect.set_options(timeout=60_000)
PAGES, GONE, UNREACHED = 43, 130, 70


@pytest.fixture(scope="module")
def browser():
    with open_browser() as browser:
        yield browser


@pytest.fixture
def page(browser):
    faults, page = [], browser.new_page()
    for event in ("pageerror", "dialog"):
        page.on(event, lambda fault: faults.append(fault))
    page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    page.set_default_timeout(60_000)
    yield page
    page.close()
    assert faults == []


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    """A dashboard, and its running job `mixed`: two hosts are done, and the third has gone down."""
    bench = Bench(tmp_path_factory.mktemp("dashboard"))
    try:
        settings = ("-s", "DOWNLOAD_DELAY=0", "-s", "HOST_GIVE_UP_SECONDS=1h")
        dashboard = Dashboard(bench, bench.redis, *settings)
        broken = {"/": html("/old", *(f"/gone/{n:03}" for n in range(GONE))), "/old": moved("/new")}
        sites = [bench.site(branching(40, 3)), bench.site(broken | {"/new": html(text="Owls")})]
        birds = [f"/birds/{n}.html" for n in range(40)]
        prints = [f"/forum/print?id={n}" for n in range(UNREACHED - len(birds))]
        down = bench.site({"/": html(*birds, *prints, text=prose("down", 400))})
        with down.holding(*birds, *prints):
            seeds = [site.url for site in (*sites, down)]
            dashboard.ask("/api/jobs", {"job": "mixed", "seeds": seeds, "strategy": "bfs"})
            wait_until(lambda: len(down.paths) > 1)
            down.stop()

        def is_settled():
            live = dashboard.ask("/api/jobs/mixed/live")[1]
            is_down = any(host["activity"] == "not answering" for host in live["hosts"])
            return is_down and (live["done"], live["failed"]) == (PAGES + 1, GONE)

        wait_until(is_settled, pause=0.1)
        yield SimpleNamespace(bench=bench, dashboard=dashboard, down=down, link=dashboard.link)
        dashboard.close()
    finally:
        bench.close()


@pytest.fixture
def demo():
    with DemoServer(0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def tile(page, name):
    return page.locator(".tile", has=page.get_by_text(name, exact=True)).locator("dd").first


def card(page, title):
    return page.locator("section", has=page.get_by_role("heading", name=title))


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def submit(page, label, text):
    page.get_by_label(label, exact=True).fill(text)
    page.keyboard.press("Enter")


def says(page, text):
    expect(page.get_by_role("status").filter(has_text=text)).to_be_visible()


def test_a_crawl_of_the_demo_from_the_browser(bench, dashboard, demo, page):
    page.goto(dashboard.link)

    expect(page.get_by_label("Delay")).to_have_accessible_description(re.compile(r"default 1\ss"))
    strategy = page.get_by_label("Strategy")
    expect(strategy).to_have_accessible_description(PURPOSES["content"])
    page.get_by_label("Topic").fill("tea")
    expect(strategy).to_have_accessible_description(PURPOSES["learned"])
    page.get_by_label("Topic").fill("")
    strategy.select_option("opic")
    expect(strategy).to_have_accessible_description(PURPOSES["opic"])
    page.get_by_label("Seeds").fill(demo.url)
    page.get_by_label("Delay").fill("0.5")
    page.get_by_label("Budget").fill("lots")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Budget")).to_have_accessible_description(re.compile("whole number"))
    page.get_by_label("Budget").fill("")
    page.keyboard.press("Enter")

    done, state = tile(page, "Done"), page.locator("h1 + .badge")
    expect(done).to_have_text(re.compile(r"^([2-9]|\d\d+)$"))
    page.get_by_role("button", name="Pause").press("Enter")
    expect(state).to_have_text("paused")
    page.get_by_label("Host", exact=True).fill("127.0.0.1")
    page.get_by_label("Its delay").fill("0")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status").filter(has_text="Set.")).to_be_visible()
    expect(tile(page, "Processing")).to_have_text("0")
    expect(state).to_have_text("paused")
    page.get_by_role("button", name="Resume").press("Space")
    expect(state).to_have_text("finished")
    expect(done).to_have_text("307")

    title = "A <script>alert(1)</script> is only a title"
    page.get_by_role("link", name="Search").click()
    page.get_by_role("searchbox").fill("alert title")
    page.keyboard.press("Enter")
    expect(page.locator(".hit mark").first).to_have_text("alert")
    page.get_by_role("link", name=title).click()
    expect(page.locator("h1")).to_have_text(title)
    page.get_by_role("link", name="Failures").click()
    expect(page.locator("table").filter(has_text="A broken link")).to_be_visible()
    page.get_by_role("link", name="Graph").click()
    expect(page.locator("svg circle")).to_have_count(50)

    page.get_by_role("link", name="Crawlrank").click()
    bench.redis.client.save()
    bench.redis.kill()
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    assert "crawlrank_redis_up 0" in dashboard.ask("/metrics")[1]
    bench.redis.start()
    expect(page.get_by_role("alert")).to_be_hidden()
    expect(page.locator("table")).to_contain_text("finished")

    page.get_by_role("link", name="127.0.0.1").click()
    dashboard.close()
    expect(page.get_by_role("alert")).to_contain_text("The dashboard does not answer")
    restarted = Dashboard(bench, bench.redis, port=dashboard.port)
    expect(page.get_by_label("The new link")).to_be_visible()
    expect(page.get_by_role("alert")).to_be_hidden()
    page.reload()
    submit(page, "The new link", restarted.link)
    expect(done).to_have_text("307")


def test_a_host_that_is_down_is_shown_with_its_urls_and_blocks_count_them(shared, page):
    page.goto(f"{shared.link}#/mixed/live")
    expect(tile(page, "Waiting")).to_have_text(str(UNREACHED))
    expect(card(page, "Next URLs")).to_contain_text("tried again")
    host = card(page, "Hosts").get_by_role("row").filter(has_text=shared.down.address)
    expect(host).to_contain_text("not answering")
    expect(host.get_by_role("cell").nth(3)).to_have_text(str(UNREACHED))

    def preview(typed):
        page.get_by_label("What to block").fill(typed)
        return page.get_by_role("status").filter(has_text="waiting URLs match").inner_text()

    # Now and then one is not waiting, since it is being tried.
    wait_until(lambda: preview("/birds/*.html").startswith("40 of the 70 "))
    wait_until(lambda: preview("/forum/print?id=").startswith("30 of the 70 "))
    assert preview("*.pdf").startswith("None of the ")


def test_figures_move_on_under_the_focus_a_selection_and_a_scroll(shared, page):
    page.set_viewport_size({"width": 360, "height": 700})
    live, polls = shared.dashboard.ask("/api/jobs/mixed/live")[1], []
    rows = [{**live["next"][0], "url": f"http://h/{n}"} for n in range(3)]

    def answer(route):
        """Each time with other figures and another order; at last without the focused row."""
        polls.append(route)
        order = rows[::-1] if len(polls) % 2 else rows
        route.fulfill(json=live | {"waiting": len(polls), "next": order})

    def next_poll():
        expect(tile(page, "Waiting")).to_have_text(str(len(polls) + 1))

    page.route("**/live?", answer)
    page.goto(f"{shared.link}#/mixed/live")
    (link := card(page, "Next URLs").get_by_role("link", name="h/0")).focus()
    scroller = card(page, "Hosts").locator(".scrolls")
    assert scroller.evaluate("it => { it.scrollLeft = 30; return it.scrollLeft; }") == 30
    page.get_by_text("Waiting", exact=True).first.evaluate(
        "it => getSelection().selectAllChildren(it)"
    )
    next_poll()
    names = card(page, "Next URLs").get_by_role("link").all_inner_texts()
    assert names in (["h/0", "h/1", "h/2"], ["h/2", "h/1", "h/0"])
    rows[0] = {**rows[0], "url": "http://h/new"}
    expect(card(page, "Next URLs")).to_contain_text("h/new")
    expect(link).to_be_focused()
    assert scroller.evaluate("it => it.scrollLeft") == 30
    assert page.evaluate("String(getSelection())") == "Waiting"
    link.blur()
    expect(link).to_have_count(0)


def test_failures_are_paged_and_filtered(shared, page):
    page.goto(f"{shared.link}#/mixed/failures")
    urls = page.locator("tbody td:first-child")
    expect(urls).to_have_count(100)
    seen = urls.all_inner_texts()
    page.get_by_role("link", name="Later").first.click()
    expect(page.locator("h2")).to_contain_text(f"101 to {GONE} of {GONE}")
    assert [url[-3:] for url in seen + urls.all_inner_texts()] == [f"{n:03}" for n in range(GONE)]
    submit(page, "Part of a reason", "timeout")
    expect(page.locator("main")).to_contain_text(f"{GONE} URLs have failed for other reasons")


def test_each_count_is_explained_and_strategies_are_ranked(shared, page):
    page.goto(f"{shared.link}#/mixed/live")
    expect(page.locator(".tiles")).to_contain_text(f"{PAGES + 1}{PAGES} pages and 1 redirect")
    page.get_by_role("link", name="Graph").click()
    expect(page.locator("h2").first).to_contain_text(f"of {PAGES} pages")
    expect(page.locator("main")).to_contain_text(f"1 redirect and {GONE} failed URLs")
    page.get_by_role("link", name="Compare").click()
    parts = f"{PAGES + 1 + GONE} requests: {PAGES} pages, 1 redirect and {GONE} failed URLs"
    expect(card(page, "Which is best")).to_contain_text(parts)

    ranking = card(page, "Share of PageRank")
    rows = [row.split("\t") for row in ranking.locator("tbody tr").all_inner_texts()]
    means = [float(row[2].strip().removesuffix("%")) for row in rows]
    assert means == sorted(means, reverse=True) and means[0] > means[-1]
    best = next(row[1].strip() for row in rows if row[0].strip() == "1")
    expect(page.get_by_text("For important pages").locator("strong")).to_contain_text(best)
    expect(ranking.get_by_label(best, exact=True)).to_be_checked()
    drawn = ranking.locator(".curve").count()
    assert 2 <= drawn <= 4
    ranking.get_by_label("oracle").check()
    expect(ranking.locator(".curve")).to_have_count(drawn + 1)


def test_exports_are_downloaded(shared, page):
    def download(kind):
        with page.expect_download() as begun:
            button(page.get_by_role("region", name=kind, exact=True), "Download").click()
        assert shared.dashboard.token not in begun.value.url
        return begun.value.suggested_filename, begun.value.path()

    page.goto(f"{shared.link}#/mixed/export")
    expect(button(page, "Download")).to_have_count(len(KINDS))
    page.get_by_role("region", name="pages").get_by_label("Also junk").check()
    name, file = download("pages")
    assert name == "mixed-pages.jsonl"
    assert len({json.loads(line)["url"] for line in file.read_text().splitlines()}) == PAGES
    name, file = download("markdown")
    assert name == "mixed-markdown.zip"
    assert "mixed-markdown/llms.txt" in zipfile.ZipFile(file).namelist()
    name, file = download("sitemap")
    assert name == "mixed-sitemap.zip"
    assert len(zipfile.ZipFile(file).namelist()) == 4  # One for each host, and their index.
    page.get_by_role("region", name="changes").get_by_label("Since").fill("soon")
    page.keyboard.press("Enter")
    says(page, "is not a date")


def test_no_view_is_wider_than_a_phone(shared, page):
    page.set_viewport_size({"width": 360, "height": 700})
    views = {"": "select", "mixed/live": "td", "mixed/failures": "td", "mixed/export": "select"}
    for view, last in (views | {f"mixed/page?url={shared.down.url}": "td"}).items():
        page.goto(f"{shared.link}#/{view}")
        expect(page.locator(last).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 360, view


def test_a_job_without_a_worker_is_got_going_and_keeps_its_delay_until_deleted(shared, page):
    bench, pages = shared.bench, flat(7) | {"/extra": html(text="A late owl")}
    site, missing = bench.site(pages), pages.pop("/1")
    new = {"job": "own", "seeds": site.url, "strategy": "bfs", "delay": 0.05, "max_pages": 3}
    shared.dashboard.ask("/api/jobs", new)
    state = page.locator("h1 + .badge")

    page.goto(f"{shared.link}#/own/live")
    expect(page.locator(".notice")).to_contain_text("budget of 3 pages is spent")
    page.get_by_label("More seeds").fill(f"{site.url}extra")
    button(page, "Add seeds").click()
    says(page, "Added 1 new seed. Nothing is being fetched: the job's budget of 3 pages is spent")
    submit(page, "What to block", "/*{5,6}$")
    says(page, "2 of the 5 waiting URLs match")
    page.goto(f"{shared.link}#/own/page?url={site.url}4")
    expect(page.locator(".facts")).to_contain_text("budget of 3 pages is spent")

    page.goto(f"{shared.link}#/own/search?q=owl")
    expect(page.locator("main")).to_contain_text("No page matches")
    shared.dashboard.ask("/api/jobs/own/budget", {"max_pages": "none"})
    other_tab = page.context.browser.new_page()
    other_tab.goto(f"{shared.link}#/own/page?url={site.url}4")
    expect(other_tab.locator(".facts")).to_contain_text("the job has no worker")
    button(other_tab, "Resume the job").click()
    says(other_tab, "A worker has been started")
    other_tab.close()
    wait_until(lambda: shared.dashboard.ask("/api/jobs/own/live")[1]["ending"], pause=0.1)
    button(page, "Search").click()
    expect(page.locator(".hit")).to_contain_text("A late owl")
    assert not {"/5", "/6"} & set(site.paths) and min(site.gaps) > 0.04

    page.get_by_role("link", name="Live").click()
    expect(page.locator("main")).to_contain_text("delay 0.05 s")
    pages["/1"] = missing
    button(page, "Retry all failures").click()
    says(page, "Put back 1 URL. A worker has been started.")
    expect(tile(page, "Done")).to_have_text("6")
    expect(state).to_have_text("finished")

    page.get_by_role("button", name="Unblock").click()
    says(page, "Put back 2 URLs. A worker has been started.")
    expect(tile(page, "Done")).to_have_text("8")

    button(page, "Delete").click()
    page.get_by_label("Delete its stored pages too").check()
    button(page.get_by_role("dialog"), "Delete").click()
    says(page, "Deleted job own, and its stored pages")
    expect(page.locator("tbody tr")).to_have_count(1)
    assert not (bench.crawls / "own").exists() and (bench.crawls / "mixed").exists()
