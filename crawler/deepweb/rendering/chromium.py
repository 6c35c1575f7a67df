"""One Chromium, run by Playwright, that has no network of its own."""

import asyncio
import contextlib
import os
import resource
import signal
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path
from typing import Any

from playwright.async_api import Browser, BrowserContext, Page, Playwright

from crawler.deepweb.rendering.driver import start_driver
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
    """A browser's life, with that of the Playwright driver that runs it. Once lost, it stays so.

    Call `close` even if `start` has failed. If this process is killed, the driver sees its pipe
    close, and ends itself and the browser.
    """

    def __init__(self, options: Options, user_agent: str, sandbox: bool) -> None:
        self.loss: str | None = None
        """Why it can no longer be used."""
        self._options, self._user_agent, self._sandbox = options, user_agent, sandbox
        self._driver: Playwright | None = None
        self._pid: int | None = None
        self._watch: asyncio.Task[None] | None = None

    async def start(self) -> None:
        async with asyncio.timeout(STARTING_SECONDS):
            self._driver = await start_driver()
            self._browser = await self._launch(self._driver)
            self._browser.on("disconnected", lambda _: self._lose("the browser crashed"))
            self._session = await self._browser.new_browser_cdp_session()
            self._pid = next(p["id"] for p in await self._processes() if p["type"] == "browser")
        self._watch = asyncio.create_task(self._watch_memory())

    @contextlib.asynccontextmanager
    async def page_at(
        self, href: str, prepare: Callable[[Page], Awaitable[None]]
    ) -> AsyncIterator[Page]:
        """In a profile of its own. `prepare` must route its requests, or all of them fail."""
        opening = asyncio.create_task(
            self._browser.new_context(
                user_agent=self._user_agent,
                viewport={"width": 1280, "height": 1024},
                service_workers="block",
                accept_downloads=False,
            )
        )
        try:
            # The browser makes the profile even if we stop waiting, so it must still be closed.
            profile = await asyncio.shield(opening)
            page = await profile.new_page()
            await prepare(page)
            await page.goto(href, wait_until="commit", timeout=0)
            yield page
        finally:
            await self._close_profile(opening)

    async def close(self) -> None:
        if self._watch:
            self._watch.cancel()
        if not self.loss and self._pid:
            with contextlib.suppress(Exception):
                await asyncio.wait_for(self._browser.close(), CLOSING_SECONDS)
        self._kill("the browser was closed")
        if self._driver:
            with contextlib.suppress(Exception):
                await asyncio.wait_for(self._driver.stop(), CLOSING_SECONDS)

    async def _launch(self, driver: Playwright) -> Browser:
        return await driver.chromium.launch(
            executable_path=self._options.browser,
            args=[
                *NO_NETWORK,
                "--disable-gpu",
                f"--disable-features={_UNWANTED_FEATURES}",
                f"--js-flags=--max-old-space-size={self._options.max_memory // MB // 2}",
            ],
            env={name: os.environ[name] for name in _INHERITED if name in os.environ},
            chromium_sandbox=self._sandbox,
            # A worker that is told to stop gives its open pages time to finish.
            handle_sigint=False,
            # A service manager signals the driver too, which would otherwise die in mid-call.
            handle_sigterm=True,
        )

    async def _close_profile(self, opening: asyncio.Task[BrowserContext]) -> None:
        try:
            async with asyncio.timeout(CLOSING_SECONDS):
                profile = await opening
                if not self.loss:
                    await profile.close()
        except Exception:
            self._kill("the browser hung")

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
