import pytest
from prometheus_client.parser import text_string_to_metric_families

from crawler.strategies import BUILT_IN
from tests.support.servers import branching, wait_until


def test_who_is_let_in_and_what_a_form_may_hold(bench, dashboard):
    ask = dashboard.ask
    assert ask("/")[0] == ask("/api/jobs", Origin=f"http://127.0.0.1:{dashboard.port}")[0] == 200
    assert "default-src 'none'" in dashboard.response.headers["Content-Security-Policy"]
    for path in ("/", "/metrics", "/api/jobs", "/api/jobs/j/live?token=%C3%A9"):
        assert ask(path, Authorization="")[0] == 401
    for header in ({"Host": "rebound.test"}, {"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}):
        assert ask("/api/jobs", {}, **header)[0] == 403
    assert ask("/static/..%2Fserver.py")[0] == ask("/api/jobs/none/live")[0] == 404
    assert ask("/api/jobs", [])[0] == 400
    assert ask("/downloads/guessed", Authorization="")[0] == 404
    assert ask("/nowhere", Accept="text/html") == (404, "404: Not Found")
    assert ask("/api/jobs")[1]["purposes"].keys() == BUILT_IN.keys()

    (bench.folder / "list.txt").write_text("http://127.0.0.1/")
    wrong = {"seeds": "list.txt", "strategy": "os.system", "job": "../up", "login": "x.toml"}
    wrong |= {"max_pages": "-1", "workers": 1000, "delay": "soon", "scope": "all"}
    status, answer = ask("/api/jobs", wrong)
    assert (status, answer["fields"].keys()) == (422, wrong.keys())
    assert ask("/api/jobs", {"strategy": "shark"})[1]["fields"].keys() == {"seeds", "topic"}
    assert ask("/api/jobs")[1]["jobs"] == []


@pytest.mark.parametrize("dashboard", ["cluster"], indirect=True)
def test_a_job_is_started_steered_and_explored(bench, dashboard):
    pages = branching(30)
    del pages["/2"]
    site, odd = bench.site(pages), "?a=$(x);`y`,z"
    (bench.folder / "words.txt").write_text("secret")

    def ask(part, fields=None):
        status, answer = dashboard.ask(f"/api/jobs/j/{part}", fields)
        assert status == 200, answer
        return answer

    seeds = [site.url + path for path in ("", "3", odd)]
    new = {"job": "j", "seeds": seeds, "topic": "./words.txt", "delay": 600}
    assert dashboard.ask("/api/jobs", new | {"max_pages": 6}) == (201, {"job": "j"})
    assert "job" in dashboard.ask("/api/jobs", new)[1]["fields"]
    wait_until(lambda: any(host["rests_for"] > 500 for host in ask("live")["hosts"]))
    live = ask("live")
    assert (live["topic"], live["hosts"][0]["activity"]) == ("words txt", "delay")
    assert len(live["roster"]) == 1 and len(live["next"]) == 3

    assert "Stop it first" in dashboard.ask("/api/jobs/j/delete", {})[1]["error"]
    ask("block", {"what": site.url + "3"})
    ask("delay", {"host": site.address, "delay": 0})
    wait_until(lambda: (now := ask("live"))["ending"] == "max_pages" and not now["workers"])
    assert len(site.paths) == 6 and f"/{odd}" in site.paths and "/3" not in site.paths
    assert ask("unblock", {"what": site.url + "3"})["returned"] == 1
    assert ask("budget", {"max_pages": "none"})["state"] == "stopped"
    assert ask("seeds", {"seeds": site.url + "9"})["added"] == 1
    ask("workers", {"workers": 1})
    wait_until(lambda: ask("live")["ending"] == "complete")

    failed = ask("failures")["urls"][0]
    assert failed["linked_from"] == [{"url": site.url, "anchor": "link"}]
    page = ask(f"page?url={site.url}5")
    assert (page["state"], page["linked_from"][0]["url"]) == ("done", site.url + "1")
    assert [version["change"] for version in page["versions"]] == ["new"] and page["text"]
    assert len(ask("graph?size=5")["pages"]) == 5
    assert ask("comparison")["orders"]["opic"]["curves"]["pagerank"][-1][1] == 1
    samples = {
        (sample.name, sample.labels.get("queue")): sample.value
        for family in text_string_to_metric_families(dashboard.ask("/metrics")[1])
        for sample in family.samples
    }
    assert (samples["crawlrank_urls", "failed"], samples["crawlrank_redis_up", None]) == (2, 1)
    assert ask("retry", {})["retried"] == 2

    wrong = {"kind": "mirror", "fetch_missing": True, "format": "csv"}
    assert dashboard.ask("/api/jobs/j/exports", wrong)[1]["fields"].keys() == wrong.keys() - {
        "kind"
    }
    path = ask("exports", {"kind": "graph", "format": "csv"})["download"]["path"]
    wait_until(lambda: ask("exports")["downloads"][0]["state"] == "ready", pause=0.1)
    assert f"{site.url}1,{site.url}5" in dashboard.ask(path, Authorization="")[1]
    assert not ask("delete", {})["pages_deleted"] and (bench.crawls / "j" / "job.json").exists()
    assert dashboard.ask(path)[0] == 404 and not list(bench.crawls.glob(".cache/j/downloads/*"))
