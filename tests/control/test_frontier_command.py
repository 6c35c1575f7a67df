"""`scrapy frontier`, as people type it."""

import itertools

import pytest

from tests.support.commands import Commands
from tests.support.servers import Answer, branching, html, moved, text, wait_until, web_of


@pytest.fixture
def user(bench):
    return Commands(bench.crawls, REDIS_URL=bench.redis.url)


def test_the_help_has_a_line_for_each_action(tmp_path):
    assert "\nwhy URL  " in Commands(tmp_path).succeeds("frontier", "--help")


def test_a_finished_job_is_explained_retried_and_deleted(bench, user):
    pages = web_of({"/": ["/a", "/broken", "/private", "/denied", "/moved"], "/a": ["/deep"]})
    pages["/"].body += "<a href=/unfollowed rel=nofollow>x</a>"
    pages |= {"/robots.txt": text("User-agent: *\nDisallow: /private"), "/moved": moved("/a")}
    pages["/broken"] = Answer(status=403)
    site = bench.site(pages)
    bench.crawl(site.url, job="j", deny="denied", max_depth=1, FRONTIER_PARTITIONS=2)
    paths = ["a", "broken", "private", "denied", "unfollowed", "deep", "never"]

    [status] = bench.ask("frontier", "status")
    assert [status[name] for name in ("waiting", "processing", "done", "failed")] == [1, 0, 3, 1]
    assert status["drops"] == {"deny": 1, "nofollow": 1, "robots.txt": 1}
    assert [(host["host"], host["requested"]) for host in status["hosts"]] == [(site.address, 4)]
    why = {path: user.ask("frontier", "why", site.url + path)[0] for path in paths}
    assert {path: (facts["state"], facts.get("reason")) for path, facts in why.items()} == {
        "a": ("done", None),
        "broken": ("failed", "HTTP 403"),
        "private": ("skipped", "robots.txt"),
        "denied": ("dropped", "deny"),
        "unfollowed": ("dropped", "nofollow"),
        "deep": ("waiting", "it is deeper than max_depth"),
        "never": ("unknown", "no stored page links to it"),
    }
    found_on = [(link["url"], link["how"]) for link in why["a"]["linked_from"]]
    assert found_on == [(site.url, "link"), (site.url + "moved", "redirect")]
    assert user.ask("frontier", "errors") == [{"url": site.url + "broken", "reason": "HTTP 403"}]

    pages["/broken"] = html()
    assert "crawlrank crawl generic -a job=j" in user.succeeds("frontier", "retry")
    assert bench.crawl(job="j").urls == [site.url + "broken"]

    assert "[y/N] Error: Nothing was deleted" in user.fails("frontier", "delete")
    assert "stored pages stay" in user.succeeds("frontier", "delete", typing="Y\n")
    assert bench.redis.client.keys() == [] and len(bench.archived()) == 6
    assert "There is no job j" in user.fails("frontier", "status", "--job", "j")
    user.succeeds("frontier", "delete", "--pages", "--yes")
    assert not (bench.crawls / "j").exists()


def test_a_running_job_is_paused_fed_fenced_and_stopped(bench, user):
    def status():
        return user.ask("frontier", "status")[0]

    numbers = itertools.count()
    endless = bench.site(lambda asked: html(f"/{next(numbers)}", text=asked.path, wait=0.05))
    other = bench.site(branching(6))
    workers = [bench.start(endless.url, job="j", cut_traps="false") for _ in range(2)]
    wait_until(lambda: len(endless.paths) > 3)

    user.succeeds("frontier", "pause")
    wait_until(lambda: all("is paused" in worker.log for worker in workers))
    wait_until(lambda: not status()["processing"])
    assert user.ask("frontier", "add", other.url)[0]["added"] == 1
    seen = len(endless.paths)
    assert "has 2 workers" in user.fails("frontier", "delete", "--yes")
    assert [each["url"] for each in user.ask("frontier", "top")].count(other.url) == 1
    user.succeeds("frontier", "block", other.url + "3")
    assert (len(endless.paths), other.paths) == (seen, [])

    user.succeeds("frontier", "resume")
    wait_until(lambda: len(other.paths) == 5 and len(endless.paths) > seen)
    wait_until(lambda: (now := status())["drops"].get("blocked") and now["rate"] > 0)
    assert "/3" not in other.paths
    [after] = user.ask("frontier", "unblock", other.url + "3")
    assert (after["state"], after["returned"]) == ("running", 1)
    wait_until(lambda: "/3" in other.paths)

    user.succeeds("frontier", "stop")
    assert all("Stopped job j" in worker.succeeds().log for worker in workers)
    user.succeeds("frontier", "block", endless.address)
    assert "blocked (1)" in bench.crawl(job="j").log
    assert [(job["job"], job["state"]) for job in user.ask("frontier", "jobs")] == [
        ("j", "finished")
    ]
