"""One Chromium, run by scrapy-playwright, that has no network of its own."""

import asyncio
import contextlib
import itertools
import logging
import os
import resource
import signal
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path
from typing import Any

from playwright.async_api import Page
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.settings import Settings
from scrapy_playwright.handler import Config, ScrapyPlaywrightDownloadHandler
from scrapy_playwright.provider import PlaywrightBrowserProvider

from crawler.deepweb.rendering.options import MB, Options

STARTING_SECONDS, CLOSING_SECONDS, WATCH_SECONDS = 60, 5, 0.2
# What is not answered through a route meets a proxy whose name, like any other, has no address.
NO_NETWORK = (
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--proxy-server=http://nowhere.invalid:1",
    "--proxy-bypass-list=<-loopback>",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-pings",
)
# The first four would start two more processes for each page. This list replaces Playwright's
# own, so the rest repeats what we need of that.
_UNWANTED_FEATURES = (
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,SpareRendererForSitePerProcess,"
    "HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,PaintHolding,MediaRouter,OptimizationHints,"
    "NetworkTimeServiceQuerying,PreconnectToSearch,AimEnabled,LensOverlay,"
    "AvoidUnnecessaryBeforeUnloadCheckSync,AvoidCorsURLLoaderRestartOnRedirect,"
    "DestroyProfileOnBrowserClose,ThirdPartyStoragePartitioning"
)
# The rest of the environment may hold passwords.
_INHERITED = ("PATH", "HOME", "LANG", "TZ", "TMPDIR", "LD_LIBRARY_PATH", "XDG_RUNTIME_DIR")


class Chromium:
    def __init__(self, crawler: Crawler, options: Options, sandbox: bool) -> None:
        self.loss: str | None = None
        """Why it can no longer be used."""
        self._options, self._agent = options, crawler.settings["USER_AGENT"]
        self._names = map(str, itertools.count())
        self._pid: int | None = None
        self._watch: asyncio.Task[None] | None = None
        launch = {
            "executable_path": options.browser,
            "args": [
                *NO_NETWORK,
                "--disable-gpu",
                f"--disable-features={_UNWANTED_FEATURES}",
                f"--js-flags=--max-old-space-size={options.max_memory // MB // 2}",
            ],
            "env": {name: os.environ[name] for name in _INHERITED if name in os.environ},
            "chromium_sandbox": sandbox,
            "handle_sigint": False,
            "handle_sigterm": False,
        }
        # It logs a traceback for each page that breaks off, which we report ourselves.
        logging.getLogger("scrapy-playwright").setLevel(logging.ERROR)
        self._handler: Any = ScrapyPlaywrightDownloadHandler(crawler)
        # Not the project's PLAYWRIGHT_ settings, which could give the browser a network.
        config = Config.from_settings(Settings({"PLAYWRIGHT_LAUNCH_OPTIONS": launch}))
        config.target_closed_max_retries, config.download_timeout_secs = 0, 0
        self._handler.config = config
        self._handler.browser_provider = PlaywrightBrowserProvider(config)

    async def start(self) -> None:
        async with asyncio.timeout(STARTING_SECONDS):
            await self._handler.browser_provider.start()
            browser = self._handler.browser = await self._handler.browser_provider.launch_browser()
            browser.on("disconnected", lambda _: self._lose("the browser crashed"))
            self._session = await browser.new_browser_cdp_session()
            self._pid = next(p["id"] for p in await self._processes() if p["type"] == "browser")
        self._watch = asyncio.create_task(self._watch_memory())

    @contextlib.asynccontextmanager
    async def page_at(
        self, href: str, prepare: Callable[[Page], Awaitable[None]]
    ) -> AsyncIterator[Page]:
        """In a profile of its own. `prepare` must route its requests, or all of them fail."""
        name = next(self._names)
        meta: dict[str, Any] = {
            "playwright": True,
            "playwright_context": name,
            "playwright_context_kwargs": {
                "user_agent": self._agent,
                "viewport": {"width": 1280, "height": 1024},
                "service_workers": "block",
                "accept_downloads": False,
            },
            "playwright_include_page": True,
            "playwright_page_init_callback": lambda page, _: prepare(page),
            "playwright_page_goto_kwargs": {"wait_until": "commit", "timeout": 0},
            "verbatim_url": True,
        }
        request = Request(href, meta=meta)
        try:
            await self._handler.download_request(request)
            yield request.meta["playwright_page"]
        finally:
            if not self.loss and (opened := self._handler.context_wrappers.get(name)):
                try:
                    await asyncio.wait_for(opened.context.close(), CLOSING_SECONDS)
                except Exception:
                    self._kill("the browser hung")

    async def close(self) -> None:
        if self._watch:
            self._watch.cancel()
        if not self.loss and self._pid:
            with contextlib.suppress(Exception):
                await asyncio.wait_for(self._handler.browser.close(), CLOSING_SECONDS)
        self._kill("the browser was closed")
        with contextlib.suppress(Exception):
            await asyncio.wait_for(self._handler.browser_provider.close(), CLOSING_SECONDS)

    def _lose(self, reason: str) -> None:
        self.loss, self._pid = self.loss or reason, None

    def _kill(self, reason: str) -> None:
        if self._pid:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self._pid, signal.SIGKILL)
        self._lose(reason)

    async def _processes(self) -> list[dict[str, Any]]:
        return list((await self._session.send("SystemInfo.getProcessInfo"))["processInfo"])

    async def _watch_memory(self) -> None:
        """The limit on V8's heap covers neither buffers nor the DOM."""
        while not self.loss:
            await asyncio.sleep(WATCH_SECONDS)
            try:
                processes = await asyncio.wait_for(self._processes(), STARTING_SECONDS)
            except Exception:
                self._kill("the browser crashed")
                return
            if sum(_own_memory(process["id"]) for process in processes) > self._options.max_memory:
                self._kill("above RENDER_MEMORY_MB")


def _own_memory(pid: int) -> int:
    """0 for a process that has just ended, and where there is no /proc."""
    try:
        _, resident, shared, *_ = map(int, Path(f"/proc/{pid}/statm").read_text().split())
    except OSError:
        return 0
    return (resident - shared) * resource.getpagesize()
