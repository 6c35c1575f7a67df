"""Every URL ends, and with a reason."""

import contextlib
import gzip
import time

from tests.support.servers import Answer, branching, flat, html, moved, unused_port
from tests.support.tls import self_signed


def test_each_kind_of_failure_has_its_reason(bench):
    bench.make_tests_importable()
    bench.environment |= {"SSL_CERT_FILE": str(bench.folder / "good.pem")}
    trusted = bench.site(
        {"/tls-ok": html()}, "127.0.0.8", tls=self_signed(bench.folder / "good.pem", "127.0.0.8")
    )
    forged = bench.site({}, "127.0.0.9", tls=self_signed(bench.folder / "bad.pem", "127.0.0.9"))
    bomb = Answer(gzip.compress(b" " * 200_000), headers={"Content-Encoding": "gzip"})
    pages = {
        "/500": Answer(status=500),
        "/slow": html(wait=60),
        "/large": Answer(b" " * 200_000),
        "/endless": Answer(b" " * 200_000, headers={"Content-Length": None}),
        "/bomb": bomb,
        "/cut": Answer(b"half", headers={"Content-Length": 99}),
        "/loop": moved("/loop"),
        "/nowhere": moved("file:///etc/passwd"),
        "/garbled": Answer(b"not gzip", headers={"Content-Encoding": "gzip"}),
    }
    far = [
        "http://absent.test/dns",
        f"http://127.0.0.7:{unused_port()}/refused",
        forged.url + "tls",
    ]
    site = bench.site(pages | {"/": html("/404", *pages, *far, trusted.url + "tls-ok")})
    worker = bench.crawl(
        site.url,
        scope="any",
        RETRY_TIMES=1,
        DOWNLOAD_TIMEOUT=2,
        DOWNLOAD_MAXSIZE=100_000,
        HOST_RESOLVER="tests.support.resolver.PrefixResolver",
    )
    assert bench.reasons() == {
        "/404": "HTTP 404",
        "/500": "HTTP 500",
        "/slow": "timeout",
        **dict.fromkeys(["/large", "/endless", "/bomb"], "too large"),
        "/cut": "connection lost",
        "/loop": "too many redirects",
        "/nowhere": "redirect to no http(s) URL",
        "/garbled": "cannot be decompressed",
        "/dns": "DNS lookup failed",
        "/refused": "connection refused",
        "/tls": "TLS: self-signed certificate",
    }
    assert worker.urls == [site.url, trusted.url + "tls-ok"]
    first, second = site.times_of("/500")
    assert second - first >= 1


def test_a_host_that_dies_is_given_up_whole_while_another_goes_on(bench):
    def serve(asked):
        return (
            html(*(f"/{n}" for n in range(200)))
            if asked.path == "/"
            else Answer(status=404, hang_up=bool(dying.paths))
        )

    dying, healthy = bench.site(serve), bench.site(branching(20))
    worker = bench.crawl(
        f"{dying.url},{healthy.url}", HOST_GIVE_UP_SECONDS=2, CONCURRENT_REQUESTS_PER_DOMAIN=1
    )
    assert "21 done, 200 failed" in worker.log and len(dying.log) < 12


def start_and_cut_off(bench, sites, **options):
    """A worker whose sites all stop at the same moment, with most of their pages to go."""
    with contextlib.ExitStack() as holds:
        for site in sites:
            holds.enter_context(site.holding(*list(site.pages)[3:]))
        worker = bench.start(",".join(site.url for site in sites), **options)
        for site in sites:
            site.wait_for("/3")
        with worker.frozen():
            for site in sites:
                site.stop()
    return worker


def test_a_host_that_restarts_loses_no_page(bench):
    site = bench.site(flat(40))
    worker = start_and_cut_off(bench, [site])
    time.sleep(3)  # As long as a page's retries last.
    site.start()
    assert len(worker.succeeds().items) == 40


def test_when_all_hosts_fail_at_once_the_crawl_pauses(bench):
    sites = [bench.site(flat(12)) for _ in range(3)]
    options = {"HOST_GIVE_UP_SECONDS": 0, "RETRY_TIMES": 1, "CONCURRENT_REQUESTS_PER_DOMAIN": 1}
    worker = start_and_cut_off(bench, sites, **options).says("Pausing")
    time.sleep(2.5)  # Without the pause, the hosts would be given up after 2 s.
    with worker.frozen():
        for site in sites:
            site.start()
    assert len(worker.succeeds().items) == 36 and "network is back" in worker.log


def test_a_long_network_outage_ends_the_worker_and_fails_no_url(bench):
    sites = [bench.site(flat(12)) for _ in range(2)]
    options = {"NETWORK_OUTAGE_SECONDS": 1, "CONCURRENT_REQUESTS_PER_DOMAIN": 1}
    start_and_cut_off(bench, sites, **options).fails_with("NETWORK_OUTAGE_SECONDS")
    assert not bench.reasons()


def test_a_proxy_gets_its_password_and_the_log_does_not(bench):
    proxy = bench.site({"http://127.0.0.99/": html(title="Through")})
    bench.environment["http_proxy"] = proxy.origin.replace("//", "//ann:hunter2@")
    worker = bench.crawl("http://127.0.0.99/", LOG_LEVEL="DEBUG")
    assert worker.items[0]["title"] == "Through" and "hunter2" not in worker.log
    assert proxy.log[-1].headers["Proxy-Authorization"] == "Basic YW5uOmh1bnRlcjI="
