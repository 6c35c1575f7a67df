"""What the README and the docs show really runs."""

import re
import shlex
import shutil

import pytest

from crawler.addon import DEFAULTS
from crawler.config.arguments import ARGUMENTS
from tests.support.bench import BIN, ROOT
from tests.support.package_managers import folder_with_only
from tests.support.servers import branching, unused_port, web_of


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def commands(page):
    lines = "".join(blocks(page, "sh")).splitlines()
    return [line for line in lines if line.startswith(("make crawl", "scrapy ", "crawlrank "))]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


def run_against(bench, line, site):
    """The line as printed, but on our site, with no delay, and writing to our folder."""
    program, *words = shlex.split(line.replace("https://example.org/", site.url), comments=True)
    settings = ["-s", "DOWNLOAD_DELAY=0", "-s", f"CRAWL_DIR={bench.crawls}"]
    if program == "make":
        return bench.run("make", *words, f"ARGS={shlex.join(settings)}", cwd=ROOT)
    shutil.copy(ROOT / "scrapy.cfg", bench.folder)
    return bench.run(BIN / program, *words, *settings)


@pytest.mark.parametrize("line", commands("README.md"), ids=lambda line: line[:40])
def test_the_readmes_commands(bench, line):
    log = run_against(bench, line, bench.site(branching(12))).succeeds().log
    assert ("12 done" if "example.org" in line else "307 done, 1 failed") in log


def test_the_walk_from_a_crawl_to_a_mirror(bench):
    site = bench.site({})
    logs = [run_against(bench, line, site).succeeds().log for line in commands("docs/results.md")]
    assert "307 done" in logs[1] and all("/volcanoes/" in log for log in logs[3:5])
    assert len(list(bench.folder.glob("site/*/*/*.html"))) == 305


@pytest.mark.parametrize("page", ["forms", "login", "rendering", "forums"])
def test_the_deep_webs_examples(bench, page):
    for toml in blocks(f"docs/{page}.md", "toml"):
        (bench.folder / "login.toml").write_text(toml)
    line = next(
        each for each in "".join(blocks(f"docs/{page}.md", "sh")).splitlines() if "demo" in each
    )
    variables, _, line = line.partition("crawlrank ")
    bench.environment |= dict(pair.split("=") for pair in variables.split())
    port = unused_port()
    for path in bench.folder.glob("*.toml"):
        path.write_text(path.read_text().replace("8642", str(port)))
    log = run_against(bench, f"crawlrank {line} --port {port}", bench.site({})).succeeds().log
    assert int(re.search(r"Pages: +(\d+) done", log)[1]) > 5
    if page in ("login", "rendering"):
        assert int(re.search(r"(\d+) of \d+ requests gave new content", log)[1]) >= 12


def test_make_passes_a_url_on_as_it_was_typed(bench):
    path = "/a?b=$(c)&d=$e;`f`"
    site = bench.site(web_of({path: []}))
    run_against(bench, shlex.join(["make", "crawl", f"SEEDS={site.origin}{path}"]), site).succeeds()
    assert site.paths == [path]


def test_the_example_strategy(bench):
    (bench.folder / "shallow.py").write_text(blocks("docs/strategies.md", "python")[0])
    site = bench.site(web_of({"/": ["/a/b/c", "/a/b", "/a"]}))
    [line] = [each for each in commands("docs/strategies.md") if "shallow" in each]
    run_against(bench, line, site).succeeds()
    assert site.paths == ["/", "/a", "/a/b", "/a/b/c"]


def test_the_reference_names_every_argument_and_setting():
    reference = (ROOT / "docs/reference.md").read_text()
    assert [name for name in [*ARGUMENTS, *DEFAULTS] if f"`{name}`" not in reference] == []


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]:
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {name}#{anchor}")
    assert broken == []


@pytest.mark.parametrize(
    ("manager", "command"),
    [
        ("apt-get", "install -y -qq redis-server"),
        ("dnf", "install -y valkey"),
        ("brew", "install redis"),
    ],
)
def test_setup_installs_redis_only_if_there_is_none(bench, manager, command):
    tools = folder_with_only(manager, bench.folder)
    script = ("/bin/sh", ROOT / "scripts/install-redis.sh")
    log = bench.run(*script, env={"PATH": str(tools)}).succeeds().log
    assert "is on PATH" in log and f"ran {command}" in log
    (tools / "valkey-server").symlink_to("/bin/sh")
    assert bench.run(*script, env={"PATH": str(tools)}).succeeds().log == ""
