import re
import threading

import pytest
from playwright.sync_api import expect

from crawler.demo.server import DemoServer
from tests.support.browser import open_browser

expect.set_options(timeout=60_000)


@pytest.fixture
def demo():
    with DemoServer(0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def page():
    with open_browser() as browser:
        yield browser.new_page()


def test_a_crawl_of_the_demo_from_the_browser(bench, dashboard, demo, page):
    faults = []
    for event in ("pageerror", "dialog"):
        page.on(event, faults.append)
    page.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    page.goto(dashboard.link)

    page.get_by_label("Seeds").fill(demo.url)
    page.get_by_label("Delay").fill("0.5")
    page.get_by_label("Budget").fill("lots")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Budget")).to_have_accessible_description(re.compile("whole number"))
    page.get_by_label("Budget").fill("")
    page.keyboard.press("Enter")

    done, state = page.locator(".tile", has_text="Done").locator("dd"), page.locator("h1 + .badge")
    expect(done).to_have_text(re.compile(r"^([2-9]|\d\d+)$"))
    page.get_by_role("button", name="Pause").press("Enter")
    expect(state).to_have_text("paused")
    page.get_by_label("Host", exact=True).fill("127.0.0.1")
    page.get_by_label("Its delay").fill("0")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status").filter(has_text="Set.")).to_be_visible()
    expect(page.locator(".tile", has_text="Processing").locator("dd")).to_have_text("0")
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
    expect(page.locator("table")).to_contain_text("A broken link")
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
    assert faults == []
