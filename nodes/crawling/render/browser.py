"""One run of the browser: its tabs, the watch on its memory, and its end. It runs in downloaders and site tools."""

import asyncio
import contextlib
import os
import signal
import sys
from collections.abc import Hashable
from pathlib import Path

from playwright.async_api import Browser, Error, Playwright

from nodes.crawling.render.tab import Tab
from rmi.limits import rendering as limits

_WATCH_SECONDS = 0.25


class RunningBrowser:
    def __init__(self, playwright: Playwright, browser: Browser) -> None:
        self._playwright, self._browser = playwright, browser
        self._idle: list[tuple[Hashable, Tab]] = []
        """Each with the site that it was used for, the oldest first."""
        self._busy = 0
        self._watch = asyncio.create_task(self._watch_memory())

    @property
    def is_alive(self) -> bool:
        return self._browser.is_connected() and not self._watch.done()

    async def take_tab(self, site: Hashable) -> Tab:
        """A new tab costs several times what a page does, so the pages of one site reuse theirs."""
        for index, (used_for, tab) in enumerate(self._idle):
            if used_for == site:
                del self._idle[index]
                self._busy += 1
                return tab
        try:
            async with asyncio.timeout(limits.BROWSER_SECONDS):
                if self._idle and len(self._idle) + self._busy >= limits.RENDER_TABS:
                    await self._idle.pop(0)[1].page.context.close()
                tab = await Tab.open(self._browser)
        except Exception as error:
            await self.stop()
            raise Error("no tab could be opened") from error
        self._busy += 1
        return tab

    async def give_back(self, tab: Tab, site: Hashable, url: str, reuse: bool) -> None:
        self._busy -= 1
        if reuse and tab.pages < limits.TAB_PAGES:
            with contextlib.suppress(Exception):
                await asyncio.wait_for(tab.clear(url), limits.EMPTY_SECONDS)
                self._idle.append((site, tab))
                return
        try:
            await asyncio.wait_for(tab.page.context.close(), limits.BROWSER_SECONDS)
        except Exception:
            await self.stop()

    async def stop(self) -> None:
        """Playwright kills a browser that does not close when asked."""
        self._watch.cancel()
        with contextlib.suppress(Exception):
            await asyncio.wait_for(self._playwright.stop(), limits.BROWSER_SECONDS)

    async def _watch_memory(self) -> None:
        """Kills any of the browser's processes that is over the limit. It ends when the browser no longer answers."""
        with contextlib.suppress(Exception):
            devtools = await self._browser.new_browser_cdp_session()
            while True:
                await asyncio.sleep(_WATCH_SECONDS)
                if self._busy and sys.platform == "linux":
                    for process in (await devtools.send("SystemInfo.getProcessInfo"))["processInfo"]:
                        _kill_if_too_large(process["id"])


def _kill_if_too_large(pid: int) -> None:
    with contextlib.suppress(OSError):
        resident, shared = map(int, Path(f"/proc/{pid}/statm").read_text().split()[1:3])
        # A browser in a container of its own reports ids that mean other processes here.
        if (resident - shared) * os.sysconf("SC_PAGE_SIZE") > limits.RENDER_MEMORY_BYTES and _is_descendant(pid):
            os.kill(pid, signal.SIGKILL)


def _is_descendant(pid: int) -> bool:
    while pid > 1:
        pid = int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])
        if pid == os.getpid():
            return True
    return False
