"""Crawls with the real Chromium."""

import json
import os
import select
import signal
import socket
import zipfile

import pytest
from warcio.archiveiterator import ArchiveIterator

from tests.deepweb.test_login import login_file
from tests.results.test_wacz import serve_with_pywb, validator
from tests.support.bench import ONE_AT_A_TIME, ROOT, Bench
from tests.support.browser import chromium_kinds, descendants, is_running, kill_browser_of
from tests.support.servers import Answer, html, moved, prose, text, wait_until


def shell(script, head="", **options):
    start = "const show = words => root.append(words + ' '), get = (...ask) => fetch(...ask)"
    start += ".then(r => r.text()).then(show, () => {});"
    body = f"<!doctype html>{head}<div id=root></div><script>{start}{script}</script>"
    return Answer(body, **options)


def code(source):
    return Answer(source, headers={"Content-Type": "text/javascript"})


APP = """
get('/hop'); get('/private'); get('/denied'); get('/data', {method: 'DELETE'});
const post = query => get('/graphql', {
  method: 'POST', headers: {'Content-Type': 'application/json'}, body: JSON.stringify({query})});
post('{ a }'); post('mutation { b }');
get('OTHER/open'); get('OTHER/closed'); get('OTHER/private'); get('/hop-to-closed');
setTimeout(() => show('belated'), 700); show(navigator.userAgent);
document.body.insertAdjacentHTML('beforeend', '<img src=/picture.png><p id=host></p>'
  + '<div style="height: 4000px"></div><p id=end>.</p>');
host.attachShadow({mode: 'open'}).innerHTML = '<a href=/shadowed>shade</a>';
new IntersectionObserver(([seen]) => {
  if (seen.isIntersecting) end.innerHTML = '<a href=/scrolled>down</a>';
}).observe(end);
"""
ESCAPES = """
const attempt = action => { try { action(); } catch {} };
const add = markup => document.body.insertAdjacentHTML('beforeend', markup);
get('http://BARRED/'); get('/hop-to-barred'); get('file:///etc/passwd');
get('http://NAMED/');
attempt(() => new WebSocket('ws://BARRED/'));
attempt(() => new EventSource('http://BARRED/'));
attempt(() => new WebTransport('https://BARRED/').ready.catch(() => {}));
attempt(() => navigator.sendBeacon('http://BARRED/', 'x'));
attempt(() => navigator.serviceWorker.register('/worker.js'));
attempt(() => new Worker('/worker.js'));
attempt(() => new SharedWorker(URL.createObjectURL(new Blob(['fetch("http://BARRED/")']))));
add('<link rel=prefetch href=http://BARRED/><link rel=preconnect href=http://BARRED/>'
  + '<iframe src=http://BARRED/></iframe><iframe src=file:///etc/passwd></iframe>'
  + '<a id=popup target=_blank href=http://BARRED/popup>x</a>');
popup.click();
document.head.append(Object.assign(document.createElement('script'), {type: 'speculationrules',
  text: '{"prefetch": [{"urls": ["http://BARRED/"]}]}'}));
const call = new RTCPeerConnection({iceServers: [{urls: 'stun:BARRED'},
  {urls: 'turn:BARRED?transport=tcp', username: 'a', credential: 'b'}]});
call.createDataChannel('x');
const linger = () => setTimeout(() => {}, 1000);
call.setLocalDescription().then(linger);
linger();
show('the script has finished');
"""


@pytest.fixture(scope="module", params=chromium_kinds(), ids=os.path.basename)
def crawl(request, tmp_path_factory):
    bench = Bench(tmp_path_factory.mktemp("rendering"))
    robots = text("User-agent: *\nDisallow: /private")
    site = bench.site({"/robots.txt": robots})
    anyone = {"Access-Control-Allow-Origin": "*"}
    other = bench.site(
        {"/robots.txt": robots, "/open": Answer("opened", headers=anyone), "/closed": text("shut")}
    )
    with (
        socket.create_server(("127.0.0.9", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
    ):
        udp.bind(tcp.getsockname())
        port = tcp.getsockname()[1]
        barred, shared = f"127.0.0.9:{port}", "<script src=/shared.js></script>"
        escapes = ESCAPES.replace("BARRED", barred).replace("NAMED", f"127.0.0.9.a.test:{port}")
        site.pages |= {
            "/": html("/app", "/leaves", "/escapes", text=prose("/"), head=shared),
            "/app": shell(APP.replace("OTHER", other.origin), shared),
            "/leaves": shell("show('leaving'); location = '/arrived'", shared),
            "/escapes": shell(escapes),
            "/shared.js": code("document.title = '共用'"),
            "/worker.js": code(f"fetch('http://{barred}/'); new WebSocket('ws://{barred}/')"),
            "/hop": moved("/data"),
            "/hop-to-closed": moved(other.url + "closed"),
            "/hop-to-barred": moved(f"http://{barred}/"),
            "/data": text("marmalade"),
            "/graphql": text("answered"),
            **{path: html(text=prose(path)) for path in ("/shadowed", "/scrolled", "/arrived")},
        }
        site.pages["/app"].headers["Content-Type"] = "text/html; charset=utf-8"
        try:
            run = bench.crawl(
                site.url,
                render="auto",
                deny="denied",
                RENDER_BROWSER=request.param,
                DOWNLOAD_DELAY=0.05,
                OFFSITE_DELAY=0.2,
                CONCURRENT_REQUESTS_PER_DOMAIN=1,
                ALLOW_NETWORKS="127.0.0.1/32,127.0.0.2/32",
                USER_AGENT="Tester/1",
                PLAYWRIGHT_CDP_URL=f"http://{barred}",
                HOST_RESOLVER="tests.support.browser.StrictResolver",
                popen={"env": bench.environment | {"PYTHONPATH": str(ROOT)}},
            )
            run.bench, run.site, run.other = bench, site, other
            run.reached = select.select([tcp, udp], [], [], 0)[0]
            run.by_path = {item["url"].removeprefix(site.origin): item for item in run.items}
            yield run
        finally:
            bench.close()


def test_text_and_links_come_from_the_rendering(crawl):
    app = crawl.by_path["/app"]
    assert {"marmalade", "answered", "opened", "belated", "shade"} <= set(app["text"].split())
    assert app["title"] == "共用" and "Tester/1" in app["text"]
    assert {"/shadowed", "/scrolled", "/arrived"} <= crawl.by_path.keys()
    assert crawl.by_path["/leaves"]["text"] == "leaving"
    assert "Rendered: 3 " in crawl.log


def test_pages_and_shared_scripts_are_fetched_once(crawl):
    for path in ["/", "/app", "/leaves", "/arrived", "/shared.js", "/robots.txt"]:
        assert len(crawl.site.times_of(path)) == 1, path


def test_a_scripts_requests_keep_the_jobs_rules(crawl):
    assert not {"/private", "/denied", "/picture.png"} & {*crawl.site.paths, *crawl.other.paths}
    sent = [(asked.method, asked.body) for asked in crawl.site.log if asked.method != "GET"]
    assert sent == [("POST", b'{"query":"{ a }"}')]
    assert min(crawl.site.gaps) >= 0.05 and min(crawl.other.gaps) >= 0.2
    assert "/closed" in crawl.other.paths and "shut" not in crawl.by_path["/app"]["text"]


def test_the_browser_has_no_way_round_the_guard(crawl):
    assert crawl.by_path["/escapes"]["text"] == "the script has finished\nx"
    assert "/hop-to-barred" in crawl.site.paths and crawl.reached == []


def test_the_archive_has_both_and_results_use_the_rendering(crawl):
    bench, url = crawl.bench, crawl.site.url + "app"
    [warc] = bench.crawls.glob("*/*.warc.gz")
    with warc.open("rb") as file:
        records = {
            record.rec_headers["WARC-Target-URI"]: (record.rec_headers, record.raw_stream.read())
            for record in ArchiveIterator(file, check_digests="raise")
        }
    (response, original), (resource, rendering) = records[url], records[f"urn:rendered:{url}"]
    assert resource["WARC-Concurrent-To"] == response["WARC-Record-ID"]
    assert b"marmalade" in rendering and b"<script" not in rendering
    assert original.decode() == crawl.site.pages["/app"].body
    assert url in bench.command("search", "marmalade").succeeds().log
    bench.command("export", "mirror", "--to", "copy").succeeds()
    assert "marmalade" in next(bench.folder.glob("copy/*/app*.html")).read_text()
    bench.command("export", "wacz", "--to", wacz := bench.folder / "job.wacz").succeeds()
    bench.run(validator("wacz"), "validate", "-f", wacz).succeeds()
    assert url in zipfile.ZipFile(wacz).read("pages/pages.jsonl").decode()
    assert serve_with_pywb(bench, wacz)(url) == (200, original.decode())


def test_no_greedy_page_and_no_crash_holds_up_the_crawl(bench):
    link = "root.innerHTML = '<a href=/found>x</a>'"
    greed = "const all = []; for (;;) all.push(new Uint8Array(2e7).fill(1))"
    flood = "for (let n = 0; n < 50; n++) get('/flood?' + n)"
    site = bench.site(
        {
            "/": shell(f"get('/slow').then(() => {link})"),
            "/slow": text("slow", wait=60),
            "/found": html("/greedy", "/floods"),
            "/greedy": shell(greed),
            "/floods": shell(flood),
        }
    )
    limits = {"RENDER_MEMORY_MB": 600, "RENDER_MAX_REQUESTS": 5}
    run = bench.start(site.url, render="auto", CONCURRENT_REQUESTS_PER_DOMAIN=1, **limits)
    wait_until(lambda: "/slow" in site.paths)
    site.pages["/slow"] = text("quick")
    kill_browser_of(run.popen.pid)
    assert len(run.succeeds().items) == 4
    assert {line.url: line.unrendered for line in bench.page_log() if line.unrendered} == {
        site.url + "greedy": "above RENDER_MEMORY_MB",
    }
    assert sum(path.startswith("/flood?") for path in site.paths) == 5


def test_a_page_that_hangs_is_read_as_it_was_sent(bench):
    hangs = html("/after", head="<script>fetch('/slow'); for (;;);</script>")
    site = bench.site({"/": hangs, "/slow": text("slow", wait=60), "/after": html()})
    run = bench.crawl(site.url, render="auto", RENDER_TIMEOUT=1)
    assert len(run.items) == 2 and "ERROR" not in run.log
    assert [line.unrendered for line in bench.page_log()] == ["above RENDER_TIMEOUT", None]


def test_a_session_that_ends_under_a_script_is_renewed(bench):
    """Every page is the same shell for everyone, and one request is closed to members too."""
    paths, sessions = ["/", "/a", "/b", "/c"], {}
    script = """
    const post = path => fetch('/api', {method: 'POST', body: JSON.stringify({path}),
      headers: {'Content-Type': 'application/json'}}).then(answer => answer.text());
    post(location.pathname).then(markup => post('/admin').then(() => root.innerHTML = markup));
    """

    def serve(asked):
        if asked.path == "/in" and asked.method == "POST":
            sessions[cookie := f"sid=secret-{len(sessions)}"] = set()
            return moved("/", 303, **{"Set-Cookie": cookie})
        if asked.path == "/in":
            return Answer("<form method=post><input name=user><input type=password name=pw>")
        if asked.path != "/api":
            return shell(script) if asked.path in paths else None
        path, opened = json.loads(asked.body)["path"], sessions.get(asked.headers["Cookie"])
        if opened is not None and path in paths:
            opened.add(path)
            if len(opened) <= 2:
                return text(html(*paths, text=f"{path} for {asked.headers['Cookie']}").body)
        return text("Only for members: <a href=/in>log in</a>", status=403)

    site = bench.site(serve)
    login = login_file(bench, site.url + "in")
    run = bench.crawl(site.url, render="auto", login=login, **ONE_AT_A_TIME)
    texts = sorted(item["text"].partition("\nlink")[0] for item in run.items)
    assert texts == [f"{path} for sid=REDACTED" for path in paths]
    assert len(sessions) == 2 and "ERROR" not in run.log


def test_a_change_behind_an_unchanged_shell_is_seen_and_the_browser_dies_with_its_worker(bench):
    one, two = prose(1, 5), prose(2, 5)  # The browser waits for more on a page that has less.
    answers = [text(prose(0, 5), status=500), text(one), text(one)]

    def pages(asked):
        if asked.path == "/data":
            return answers.pop(0) if answers else text(two)
        if asked.path == "/":
            page = shell("get('/data')", headers={"ETag": '"same"'})
            return Answer(status=304) if asked.headers["If-None-Match"] else page
        return None

    revisits = {"recrawl": "uniform", "recrawl_rate": "20/s", "recrawl_min": "0.1s"}
    run = bench.start(bench.site(pages).url, render="always", **revisits)
    wait_until(lambda: len(run.items) == 2, 90)
    assert [(i["change"], i["text"]) for i in run.items] == [("new", one), ("changed", two)]
    assert "unchanged" in [line.change for line in bench.page_log()]
    family = descendants(run.popen.pid)
    assert any("--type=" in command for command in family.values())
    run.popen.send_signal(signal.SIGKILL)
    wait_until(lambda: not any(map(is_running, family)))


@pytest.mark.parametrize("moment", ["run-driver", "--type=renderer"], ids=["starting", "showing"])
def test_ctrl_c_ends_the_driver_and_the_browser_quietly(bench, moment):
    site = bench.site({"/": shell(f"show('{prose(1, 5)}'); get('/data')"), "/data": text("late")})
    with site.holding("/data"):
        run = bench.start(site.url, render="always")
        wait_until(lambda: any(moment in each for each in descendants(run.popen.pid).values()))
        family = descendants(run.popen.pid)
        os.killpg(run.popen.pid, signal.SIGINT)  # As a terminal does.
        # On a busy machine the grace may end before the browser has come that far.
        wait_until(lambda: "/data" in site.paths or run.popen.poll() is not None)
        family |= descendants(run.popen.pid)
    assert "ERROR" not in run.succeeds().log
    assert not [each for pid, each in family.items() if "run-driver" in each and is_running(pid)]
    wait_until(lambda: not any(map(is_running, family)))


def test_a_browser_that_never_answers_does_not_outlive_a_stopped_worker(bench):
    (mute := bench.folder / "mute").write_text("#!/bin/sh\nexec sleep 600\n")
    mute.chmod(0o755)
    run = bench.start(bench.site({"/": html()}).url, render="always", RENDER_BROWSER=mute)
    wait_until(lambda: "sleep 600 " in descendants(run.popen.pid).values())
    family = descendants(run.popen.pid)
    run.popen.send_signal(signal.SIGINT)
    run.says("Stopping").popen.send_signal(signal.SIGINT)
    assert "ERROR" not in run.succeeds().log
    assert not any(map(is_running, family))


def test_a_missing_browser_is_named_before_anything_is_fetched(bench):
    site = bench.site({})
    no_path = {"env": bench.environment | {"PATH": str(bench.folder)}}
    bench.start(site.url, render="auto", popen=no_path).fails_with("apt install chromium")
    assert site.log == []
