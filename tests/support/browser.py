"""The real Chromium, for tests that look at a page or at the browser's processes."""

import contextlib
import os
import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

from crawler.deepweb.rendering.options import BROWSERS, find_browser
from tests.support.resolver import PrefixResolver


class StrictResolver(PrefixResolver):
    """Leaves only ALLOW_NETWORKS open, where seeds on loopback would open all of loopback."""

    async def addresses(self, host):
        if self.guard:
            self.guard.seed_networks.clear()
        return await super().addresses(host)


def chromium_path():
    path = find_browser()
    assert path, "Run `make browser` first."
    return path


def chromium_kinds():
    """The usual one, and a whole browser too if that is the headless shell."""
    whole = next(filter(None, map(shutil.which, BROWSERS)), None)
    return sorted({find_browser(), whole} - {None}) or ["chromium"]


@contextlib.contextmanager
def open_browser():
    """A Playwright browser that reaches only 127.0.0.1. For use in a fixture, with `yield`.

    No async test can run in the process while it is open, so keep the fixture's scope narrow.
    """
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    args = [*quiet, "--disable-quic", "--no-proxy-server", only_loopback]
    with (
        sync_playwright() as playwright,
        contextlib.closing(
            playwright.chromium.launch(executable_path=chromium_path(), args=args)
        ) as browser,
    ):
        yield browser


def descendants(pid):
    """The command line of each process under `pid`, by its id."""
    children = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            parent = int((folder / "stat").read_text().rpartition(") ")[2].split()[1])
            children.setdefault(parent, []).append(int(folder.name))
    found, family = {}, list(children.get(pid, []))
    for child in family:
        family += children.get(child, [])
        with contextlib.suppress(OSError):
            found[child] = Path(f"/proc/{child}/cmdline").read_text().replace("\0", " ")
    return found


def kill_browser_of(pid):
    commands = descendants(pid).items()
    # It may follow the script that has started it.
    *_, browser = (p for p, c in commands if "--remote-debugging-pipe" in c and "--type=" not in c)
    os.kill(browser, 9)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False
