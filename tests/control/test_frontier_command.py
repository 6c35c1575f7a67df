"""`scrapy frontier`, as people type it."""

import subprocess
import time

from tests.support.servers import Answer, branching, html, moved, text, wait_until, web_of


def test_a_finished_job_is_explained_retried_and_deleted(bench):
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
    why = {path: bench.ask("frontier", "why", site.url + path)[0] for path in paths}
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
    assert bench.ask("frontier", "errors") == [{"url": site.url + "broken", "reason": "HTTP 403"}]

    pages["/broken"] = html()
    assert "scrapy crawl generic -a job=j" in bench.command("frontier", "retry").succeeds().log
    assert bench.crawl(job="j").urls == [site.url + "broken"]

    bench.command("frontier", "delete").fails_with("[y/N]", "Nothing was deleted")
    deleting = bench.command("frontier", "delete", stdin=subprocess.PIPE)
    deleting.popen.communicate(b"Y\n")
    assert "stored pages stay" in deleting.succeeds().log
    assert bench.redis.client.keys() == [] and len(bench.archived()) == 6
    bench.command("frontier", "status", "--job", "j").fails_with("There is no job j")
    bench.command("frontier", "delete", "--pages", "--yes").succeeds()
    assert not (bench.crawls / "j").exists()


def test_a_running_job_is_paused_fed_fenced_and_stopped(bench):
    endless = bench.site(lambda asked: html(f"/{time.time()}", text=asked.path, wait=0.05))
    other = bench.site(branching(6))
    workers = [bench.start(endless.url, job="j", cut_traps="false") for _ in range(2)]
    wait_until(lambda: len(endless.paths) > 3)

    bench.command("frontier", "pause").succeeds()
    wait_until(lambda: all("is paused" in worker.log for worker in workers))
    assert bench.ask("frontier", "add", other.url)[0]["added"] == 1
    seen = len(endless.paths)
    bench.command("frontier", "delete", "--yes").fails_with("has 2 workers")
    assert [each["url"] for each in bench.ask("frontier", "top")].count(other.url) == 1
    bench.command("frontier", "block", other.url + "3").succeeds()
    assert (len(endless.paths), other.paths) == (seen, [])

    bench.command("frontier", "resume").succeeds()
    wait_until(lambda: len(other.paths) == 5 and len(endless.paths) > seen)
    assert "/3" not in other.paths
    [status] = bench.ask("frontier", "unblock", other.url + "3")
    assert (status["state"], status["returned"]) == ("running", 1) and status["rate"] > 0
    wait_until(lambda: "/3" in other.paths)

    bench.command("frontier", "stop").succeeds()
    assert all("Stopped job j" in worker.succeeds().log for worker in workers)
    bench.command("frontier", "block", endless.address).succeeds()
    assert "blocked (1)" in bench.crawl(job="j").log
    assert [(job["job"], job["state"]) for job in bench.ask("frontier", "jobs")] == [
        ("j", "finished")
    ]
