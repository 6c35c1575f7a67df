import json
import re
from urllib.parse import unquote

from crawler.results.catalog import open_catalog
from crawler.results.exports.mirror import export
from crawler.results.exports.order import Order
from crawler.store.page_log import PageLine, PageLog
from tests.support.commands import Commands
from tests.support.servers import Answer, html, moved, text


def typed(body, kind):
    return Answer(body, headers={"Content-Type": kind})


def mirror(bench, to):
    with open_catalog(bench.crawls / "job") as catalog:
        return export(Order(catalog, to)).figures


def fetch_missing(bench, to):
    return Commands(bench.crawls).ask("export", "mirror", "--to", to, "--fetch-missing")[0]


def browse(root):
    """The text of each file that the front door leads to, and the references to the web."""
    texts, on_the_web, waiting = {}, set(), [root / "index.html"]
    while waiting:
        if (file := waiting.pop().resolve()) not in texts:
            assert file.is_relative_to(root.resolve())
            texts[file] = file.read_text("utf-8-sig")
            for href in re.findall(r"""(?:href="|src="|url\(|@import ")([^")#]+)""", texts[file]):
                if "://" in href:
                    on_the_web.add(href)
                else:
                    waiting.append(file.parent / unquote(href))
    return texts, on_the_web


def test_a_mirror_browses_offline_and_can_be_made_again(bench, tmp_path):
    paths = ["/a", "/A", "/a/", "/a.html", "/a.html/b", "/q?a=1", "/100%25%23", "/gone/page"]
    pages = {path: html("/", title=path) for path in paths}
    head = '<link rel=stylesheet href="/style.php">'
    pages |= {
        "/": html(*paths, "/old#part", "/missing", head=head),
        "/old": moved("/a/"),
        "/style.php": typed("a{b:url(img/dot)}", "text/css"),
        "/img/dot": typed("a dot", "image/png"),
    }
    site, root, outside = bench.site(pages), tmp_path / "mirror", tmp_path / "outside"
    bench.crawl(site.url, job="job", assets="true")
    host = root / f"127.0.0.1_{site.port}"
    host.mkdir(parents=True), outside.mkdir()
    (host / "img").symlink_to(outside)
    (host / "q@a=1.html").symlink_to(outside / "file")
    (host / "a.html").write_text("someone's own")

    assert mirror(bench, root)["pages"] == len(paths) + 1
    texts, on_the_web = browse(root)
    assert on_the_web == {site.origin + "/missing"}
    assert all(any(f"<title>{path}<" in each for each in texts.values()) for path in paths)
    assert 'href="a/index.html#part"' in texts[host / "index.html"]
    assert sorted(file.suffix for file in texts if file.suffix != ".html") == [".css", ".png"]

    log = PageLog(bench.crawls / "job", "later")
    log.write(PageLine(site.origin + "/gone/page", "failed", "9999", 1, 0, "HTTP 404", 404))
    log.close()
    assert mirror(bench, root)["removed"] == 1
    assert browse(root)[0].keys() == texts.keys() - {host / "gone/page.html"}
    assert not (host / "gone").exists() and not list(outside.iterdir())
    assert (host / "a.html").read_text() == "someone's own"


def test_missing_assets_in_the_jobs_scope_keep_the_jobs_delay(bench):
    site = bench.site({"/": html(head='<img src="/a.png">'), "/a.png": typed("a", "image/png")})
    bench.crawl(site.url, job="job", OFFSITE_DELAY=3000)
    bench.command("export", "mirror", "--to", "mirror", "--fetch-missing").succeeds()
    assert site.paths == ["/", "/a.png"]


def test_missing_assets_are_fetched_once_and_by_the_jobs_rules(bench, tmp_path):
    other = bench.site(
        {
            "/robots.txt": text("User-agent: *\nDisallow: /private"),
            "/a,b.css": typed('@import "more.css";', "text/css"),
            "/more.css": typed("a{b:url(moved)}", "text/css"),
            "/moved": moved("/font.woff2"),
            "/font.woff2": typed("a font", "application/octet-stream"),
            "/sly": moved("/denied-too"),
            "/page": html("/further", head='<img src="/further.png">'),
        }
    )
    names = ["private", "denied", "sly", "lost", "page"]
    head = f'<link rel=stylesheet href="{other.url}a,b.css">'
    head += "".join(f'<img src="{other.url}{name}">' for name in names)
    site, root = bench.site({"/": html(other.url + "link", head=head)}), tmp_path / "mirror"
    bench.crawl(site.url, job="job", deny="denied", OFFSITE_DELAY=0.1)
    assert mirror(bench, root)["missing"] == 6
    marker, before = bench.crawls / "job/job.json", bench.page_log()
    written = marker.read_text()

    marker.write_text(json.dumps(json.loads(written) | {"seed_networks": ["public"]}))
    assert fetch_missing(bench, root)["assets"] == 0 and not other.connections

    marker.write_text(written)
    figures = fetch_missing(bench, root)
    assert (figures["pages"], figures["assets"]) == (1, 4)
    asked = ["/a,b.css", "/font.woff2", "/lost", "/more.css", "/moved", "/page", "/sly"]
    assert sorted(other.paths) == asked and min(other.gaps) >= 0.1
    assert "a font" in browse(root)[0].values() and bench.page_log() == before

    other.pages["/sly"] = typed("now here", "image/png")
    assert fetch_missing(bench, root)["assets"] == 5
    assert other.paths[len(asked) :] == ["/sly"]
    assert mirror(bench, tmp_path / "second")["assets"] == 5
