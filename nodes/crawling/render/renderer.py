"""Renders a page within its limits, in a browser that runs only while it is needed.

It runs in downloaders and site tools. Playwright is imported with the first page.
"""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from nodes.crawling.fetch.response import Response
from nodes.crawling.parsed import ParsedDocument, ParseResult
from nodes.crawling.render.launch import NoBrowser, installed_browser, launch, start_playwright
from nodes.crawling.render.requests import PageRequests
from nodes.crawling.urls import origin_of
from rmi.limits import rendering as limits
from rmi.limits.fetching import PAGE_BYTES
from rmi.visits import Failed, Task

if TYPE_CHECKING:
    from nodes.crawling.render.browser import RunningBrowser
    from nodes.crawling.render.tab import Snapshot, Tab

_log = logging.getLogger(__name__)

Parse = Callable[[bytes], Awaitable[ParseResult]]

_TOO_SLOW = Failed(
    "render_timeout", f"Its scripts did not finish within the limit of {limits.RENDER_SECONDS:g} seconds."
)
_CRASHED = Failed(
    "render_crashed",
    f"It crashed or left its tab, or took more memory than the limit of {limits.RENDER_MEMORY_BYTES / 2**30:g} GiB.",
)
_TOO_LARGE = Failed("too_large", f"Once rendered, it is larger than the limit of {PAGE_BYTES // 2**20} MiB.")
_LOOK_AGAIN_SECONDS = 0.2


class Rendered(NamedTuple):
    parsed: ParsedDocument
    snapshot: "Snapshot"
    navigation: str | None
    """Another document that the page tried to go to."""


class _Clock:
    """A page's time, which stands still while the page waits for a host's delay."""

    def __init__(self, deadline: asyncio.Timeout) -> None:
        self._deadline = deadline
        self._began = self._stopped_until = time.monotonic()
        self._waited = 0.0

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began - self._waited

    def stop_for(self, seconds: float) -> None:
        now = time.monotonic()
        more = min(now + seconds - max(now, self._stopped_until), limits.RENDER_WAIT_SECONDS - self._waited)
        if more > 0 and not self._deadline.expired():
            self._waited, self._stopped_until = self._waited + more, now + seconds
            self._deadline.reschedule((self._deadline.when() or 0) + more)


class Renderer:
    def __init__(self, data: Path | None = None) -> None:
        """`data` is the folder whose settings may name the browser."""
        self._data = data
        self._tabs = asyncio.Semaphore(limits.RENDER_TABS)
        self._starting, self._retrying = asyncio.Lock(), asyncio.Lock()
        self._browser: RunningBrowser | None = None
        self._problem: tuple[str, float] | None = None
        """Why the browser did not start, and when to try again."""
        self._pages = 0
        self._idle: asyncio.Task[None] | None = None

    async def render(self, task: Task, document: Response, requests: PageRequests, parse: Parse) -> Rendered | Failed:
        """Raises NoBrowser."""
        self._pages += 1
        try:
            async with self._tabs:
                if result := await self._attempt(task, document, requests, parse):
                    return result
                # Such pages are tried again one by one, so that only the one at fault fails.
                async with self._retrying:
                    requests.problems.clear()
                    return await self._attempt(task, document, requests, parse) or _CRASHED
        finally:
            self._pages -= 1
            if self._browser and not self._pages:
                if self._idle:
                    self._idle.cancel()
                self._idle = asyncio.create_task(self._stop_when_idle())

    async def close(self) -> None:
        if self._idle:
            self._idle.cancel()
        await self._stop()

    async def _stop_when_idle(self) -> None:
        await asyncio.sleep(limits.BROWSER_IDLE_SECONDS)
        if not self._pages:
            await asyncio.shield(self._stop())

    async def _stop(self) -> None:
        browser, self._browser = self._browser, None
        if browser:
            await browser.stop()

    async def _running_browser(self) -> "RunningBrowser":
        async with self._starting:
            if self._browser and self._browser.is_alive:
                return self._browser
            await self._stop()
            if self._problem and time.monotonic() < self._problem[1]:
                raise NoBrowser(self._problem[0])
            playwright = await start_playwright(installed := installed_browser(self._data))
            try:
                started = await launch(playwright, installed)
            except BaseException as error:
                if isinstance(error, NoBrowser):
                    self._problem = str(error), time.monotonic() + limits.BROWSER_RETRY_SECONDS
                await playwright.stop()
                raise
            from nodes.crawling.render.browser import RunningBrowser

            self._browser = RunningBrowser(playwright, started)
            return self._browser

    async def _attempt(
        self, task: Task, document: Response, requests: PageRequests, parse: Parse
    ) -> Rendered | Failed | None:
        """None if another page may be why it failed: the whole browser ended, or a tab that others had used."""
        browser, site = await self._running_browser(), (task.crawl, task.round, origin_of(task.url))
        tab: Tab | None = None
        result: Rendered | Failed
        try:
            tab = await browser.take_tab(site)
            async with asyncio.timeout(limits.RENDER_SECONDS) as deadline:
                requests.on_wait = (clock := _Clock(deadline)).stop_for
                await tab.load(task.url, document, requests)
                result = await _read_when_ready(tab, clock, parse)
        except TimeoutError:
            result = _TOO_SLOW
        except Exception:  # Playwright raises plain exceptions when its own process has ended.
            _log.debug("Cannot render %s", task.url, exc_info=True)
            result = _CRASHED
        finally:
            if tab:
                tab.stop_requests()
        if tab:
            await browser.give_back(tab, site, task.url, reuse=isinstance(result, Rendered))
        others_to_blame = not browser.is_alive or (result is _CRASHED and tab is not None and tab.pages > 1)
        return None if isinstance(result, Failed) and others_to_blame else result


async def _read_when_ready(tab: "Tab", clock: _Clock, parse: Parse) -> Rendered | Failed:
    """A page that has settled with little or no text is given more time, since its content may yet come."""
    idle_since: float | None = None
    while True:
        await tab.settle(lambda: clock.seconds > limits.SETTLE_SECONDS)
        was_loading = tab.is_loading
        snapshot = await tab.read()
        if snapshot.markup is None:
            return _TOO_LARGE
        if not isinstance(parsed := await parse(snapshot.markup.encode(errors="replace")), ParsedDocument):
            return Failed(parsed.reason, parsed.detail)
        has_time = clock.seconds < limits.RENDER_SECONDS - limits.EMPTY_SECONDS
        waits = parsed.needs_javascript or (parsed.may_need_javascript and has_time)
        idle_since = None if was_loading else idle_since or clock.seconds
        if not waits or tab.navigation or (idle_since and clock.seconds - idle_since > limits.EMPTY_SECONDS):
            return Rendered(parsed, snapshot, tab.navigation)
        await asyncio.sleep(_LOOK_AGAIN_SECONDS)
