"""A browser tab, which runs one page at a time. It runs in downloaders and site tools.

Requests are intercepted through the DevTools protocol. Playwright's own `route` would let redirects past, and would
add headers that let any page read any other site's responses.
"""

import asyncio
import contextlib
from base64 import b64decode, b64encode
from collections.abc import Callable, Coroutine
from importlib.resources import files
from typing import Any, NamedTuple

import msgspec
from playwright.async_api import Browser, CDPSession, Error, Page

from nodes.crawling.fetch.fetcher import USER_AGENT, FetchResult
from nodes.crawling.fetch.response import Response
from nodes.crawling.render.requests import PageRequests, Request
from nodes.crawling.urls import origin_of
from rmi.limits import rendering as limits
from rmi.limits.fetching import PAGE_BYTES

_SCRIPT = files(__package__).joinpath("page.js").read_text(encoding="utf-8")
_SHARED_TYPES = ("Script", "Stylesheet")
_FETCHED_TYPES = (*_SHARED_TYPES, "XHR", "Fetch", "Preflight", "Other")
"""A worker's scripts are among the others. Images, fonts, media, frames, event streams and pings are not fetched."""
# The fetcher has undone the first three. The others would make the browser download, navigate, hint or report.
_DROPPED_HEADERS = (
    *("content-encoding", "content-length", "transfer-encoding"),
    *("content-disposition", "refresh", "link", "alt-svc", "speculation-rules"),
)
_SCREEN = {"width": 1280, "height": 10_000, "deviceScaleFactor": 1, "mobile": False, "dontSetVisibleSize": True}
"""Tall, so that content which waits to be scrolled to is in view. The window that is drawn stays small."""
_QUIET_MS = 50
_WORKER_QUIET_MS = 400
"""Nothing shows that a worker is still computing, so a page that has one is given longer."""
_SKIPPED_MS = limits.SKIPPED_TIMER_SECONDS * 1000


class Snapshot(msgspec.Struct):
    url: str
    """Where the page's scripts have taken it, by the history API or a hash route."""
    section: bool
    """The route named a section of the page, and `url` is without it."""
    markup: str | None
    """None when it is over the limit."""


class _State(msgspec.Struct):
    loaded: bool
    timers: bool


class _Visit(NamedTuple):
    document: Response
    requests: PageRequests


class Tab:
    """It has a browser context of its own, so it shares no process and no storage. Its methods raise Error."""

    def __init__(self, page: Page, devtools: CDPSession, frame: str) -> None:
        self.page = page
        self.pages = 0
        """How many it has run."""
        self.navigation: str | None = None
        """The first other document that the page tried to go to."""
        self._devtools, self._frame = devtools, frame
        self._visit: _Visit | None = None
        self._served = False
        self._answers: set[asyncio.Task[None]] = set()
        self._loading: dict[str, str] = {}
        """By id, the type of each request that the page has begun and has no response to."""
        self._activity = 0
        """Counts the beginnings and ends of requests."""
        devtools.on("Fetch.requestPaused", self._on_request)
        devtools.on("Network.requestWillBeSent", self._on_begin)
        devtools.on("Network.responseReceived", self._on_response)
        devtools.on("Network.loadingFinished", self._on_end)
        devtools.on("Network.loadingFailed", self._on_end)
        page.on("popup", _close)

    @classmethod
    async def open(cls, browser: Browser) -> "Tab":
        context = await browser.new_context(
            user_agent=f"Mozilla/5.0 (compatible) Chrome/{browser.version} {USER_AGENT}",
            no_viewport=True,
            service_workers="block",
            accept_downloads=False,
            reduced_motion="reduce",
        )
        await context.add_init_script(_SCRIPT)
        page = await context.new_page()
        devtools = await context.new_cdp_session(page)
        await devtools.send("Emulation.setDeviceMetricsOverride", _SCREEN)
        await devtools.send("Network.enable", {"maxTotalBufferSize": 0, "maxResourceBufferSize": 0})
        await devtools.send("Fetch.enable")
        return cls(page, devtools, (await devtools.send("Page.getFrameTree"))["frameTree"]["frame"]["id"])

    @property
    def is_loading(self) -> bool:
        return bool(self._answers or self._loading)

    async def load(self, url: str, document: Response, requests: PageRequests) -> None:
        """Shows a response that was already fetched, as the page at `url`."""
        self._visit, self._served, self.navigation = _Visit(document, requests), False, None
        self.pages += 1
        self._loading.clear()
        await self.page.goto(url, wait_until="commit", timeout=0)

    async def settle(self, is_late: Callable[[], bool]) -> None:
        """Waits until the page makes no request, stops changing and has no timer left to run, or until it is late."""
        while True:
            activity, quiet = self._activity, _WORKER_QUIET_MS if self.page.workers else _QUIET_MS
            state = await self._call(_State, "quiet", quiet, _SKIPPED_MS)
            if is_late():
                return
            if self._answers:
                await asyncio.wait(self._answers, timeout=1)
            elif not self._loading and activity == self._activity and (state.loaded or self.navigation):
                # Timers are skipped only now, since one of them may be a request's timeout.
                if self.navigation or not state.timers:
                    return
                await self._call(None, "skip", _SKIPPED_MS)

    async def read(self) -> Snapshot:
        snapshot: Snapshot = await self._call(Snapshot, "read", PAGE_BYTES)
        return snapshot

    def stop_requests(self) -> None:
        self._visit = None
        for answer in self._answers:
            answer.cancel()

    async def clear(self, url: str) -> None:
        """Ends the page's scripts and erases what it stored, so that the next page is seen as on a first visit."""
        await self.page.goto("about:blank", wait_until="commit")
        await self._devtools.send("Storage.clearDataForOrigin", {"origin": origin_of(url), "storageTypes": "all"})

    async def _call(self, returns: Any, name: str, *arguments: float) -> Any:
        """The page's scripts can tamper with the answer, so its type is checked."""
        answer = await self.page.evaluate(f"__googol.{name}(...{list(arguments)})")
        try:
            return msgspec.convert(answer, returns)
        except msgspec.ValidationError as error:
            raise Error(str(error)) from None

    def _on_begin(self, event: dict[str, Any]) -> None:
        # A worker's script has no loader, and its end is reported to the worker.
        if event.get("type") in _FETCHED_TYPES and event["loaderId"] and len(self._loading) < limits.RENDER_REQUESTS:
            self._loading[event["requestId"]] = event["type"]
            self._activity += 1

    def _on_response(self, event: dict[str, Any]) -> None:
        # Data that the page never reads never finishes loading.
        if event["type"] not in _SHARED_TYPES:
            self._on_end(event)

    def _on_end(self, event: dict[str, Any]) -> None:
        self._activity += self._loading.pop(event["requestId"], None) is not None

    def _on_request(self, event: dict[str, Any]) -> Coroutine[None, None, None] | None:
        request, kind, visit = event["request"], event["resourceType"], self._visit
        if visit and kind == "Document" and event["frameId"] == self._frame:
            if not self._served:
                self._served = True
                return self._answer(event["requestId"], visit.document)
            if request["method"] == "GET":
                self.navigation = self.navigation or request["url"] + request.get("urlFragment", "")
        # The browser itself asks for a page's icon, among the others.
        is_image = request["headers"].get("Accept", "").startswith("image/")
        if not visit or kind not in _FETCHED_TYPES or is_image:
            return self._answer(event["requestId"], None)
        content = b"".join(b64decode(entry.get("bytes", "")) for entry in request.get("postDataEntries", ()))
        wanted = Request(
            request["url"], request["method"], tuple(request["headers"].items()), content, kind in _SHARED_TYPES
        )
        self._answers.add(answer := asyncio.create_task(self._fetch(event["requestId"], visit.requests, wanted)))
        answer.add_done_callback(self._answers.discard)
        return None

    async def _fetch(self, request_id: str, requests: PageRequests, request: Request) -> None:
        await self._answer(request_id, await requests.fetch(request))
        self._activity += 1

    async def _answer(self, request_id: str, result: FetchResult | None) -> None:
        # The page may have cancelled the request, or be gone.
        with contextlib.suppress(Error):
            if isinstance(result, Response):
                await self._devtools.send("Fetch.fulfillRequest", {"requestId": request_id, **_fulfilment(result)})
            elif result and (result.status or 0) >= 400:
                answer = {"requestId": request_id, "responseCode": result.status, "responsePhrase": "Error", "body": ""}
                await self._devtools.send("Fetch.fulfillRequest", answer)
            else:
                # Any other reason would replace the page with an error page when a navigation is refused.
                await self._devtools.send("Fetch.failRequest", {"requestId": request_id, "errorReason": "Aborted"})


def _fulfilment(response: Response) -> dict[str, Any]:
    headers = map(b": ".join, response.without_headers(*_DROPPED_HEADERS).headers.raw)
    return {
        "responseCode": response.status,
        "responsePhrase": "OK",
        "binaryResponseHeaders": b64encode(b"\0".join(headers)).decode(),
        "body": b64encode(response.body or b"").decode(),
    }


async def _close(popup: Page) -> None:
    with contextlib.suppress(Error):
        await popup.close()
