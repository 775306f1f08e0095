"""Makes one HTTP request, bounded in time and size and checked by the address guard.

It runs in downloaders and site tools.
"""

import asyncio
import time
from collections.abc import Callable, Mapping
from importlib.metadata import version
from typing import Self
from urllib.parse import quote_from_bytes

import httpx
from msgspec.structs import replace

from nodes.crawling.fetch import errors
from nodes.crawling.fetch.connections import GuardedTransport
from nodes.crawling.fetch.content_encoding import Damaged, TooLarge, decompress
from nodes.crawling.fetch.cookie_jar import CookieJar
from nodes.crawling.fetch.response import Response
from nodes.crawling.policy.robots import AGENT
from nodes.crawling.urls import host_of, literal_url, normalize, origin_of
from rmi.limits import fetching as limits
from rmi.visits import Access, Failed, Skipped

USER_AGENT = f"{AGENT}/{version('googol')} (self-hosted search engine; obeys robots.txt)"

_HEADERS = {
    "user-agent": USER_AGENT,
    "accept": "text/html,application/xhtml+xml,*/*;q=0.8",
    "accept-encoding": "gzip, deflate, br, zstd",
}
_REDIRECT_STATUSES = (301, 302, 303, 307, 308)
_METHOD_KEEPING_STATUSES = (307, 308)
_PRINTABLE = bytes(range(0x20, 0x7F))
_ANONYMOUS = Access()

FetchResult = Response | Failed | Skipped
BodyLimit = int | Callable[[Response], int | None] | None
"""The most bytes to accept, or None to leave the body unread, or a function that decides from the headers."""


class Fetcher:
    """Owns the open connections. It knows nothing of politeness or robots.txt."""

    def __init__(self, transport: httpx.AsyncBaseTransport | None = None) -> None:
        self._transport = transport or GuardedTransport()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self._transport.aclose()

    async def fetch(
        self,
        url: str,
        access: Access = _ANONYMOUS,
        *,
        follow: bool | Callable[[str], bool] = False,
        body: BodyLimit = limits.PAGE_BYTES,
        headers: Mapping[str, str] | None = None,
        method: str = "GET",
        content: bytes = b"",
        cookies: CookieJar | None = None,
    ) -> FetchResult:
        """Requests a normalised URL. Whatever the server does comes back as a value, a status of 400 or more as Failed.

        `follow` says which redirects to follow. One that normalises to the same URL always is. `content` is never sent
        on to another origin. When the guard refuses the target of a redirect, the Skipped has that redirect's status.
        Without `cookies`, those of `access` are sent, and what the server sets lasts only for this call.
        """
        address, status, headers, cookies = url, None, headers or {}, cookies or CookieJar(access)
        requested = set()
        for _ in range(limits.REDIRECTS + 1):
            try:
                request = _request(method, address, access, headers, cookie := cookies.header(address), content)
            except httpx.InvalidURL as error:
                return errors.request_failure(url, error)
            if (attempt := (method, address, cookie)) in requested:
                return Failed("redirect_loop", f"It redirects in a loop, back to {url}.", status)
            requested.add(attempt)
            result = await self._send(url, request, body, cookies)
            if isinstance(result, Skipped):
                return replace(result, status=status)
            if isinstance(result, Failed) or (target := result.location) is None:
                return result
            if target != url and not (follow(target) if callable(follow) else follow):
                return result
            if method not in ("GET", "HEAD") and result.status not in _METHOD_KEEPING_STATUSES:
                method, content = "GET", b""
                headers = {name: value for name, value in headers.items() if name not in ("content-type", "origin")}
            if content and origin_of(target) != origin_of(url):
                return result
            url, address, status = target, literal_url(_location(result), result.url) or target, result.status
        return Failed("too_many_redirects", f"It redirects more than the limit of {limits.REDIRECTS} times.", status)

    async def _send(self, url: str, request: httpx.Request, body: BodyLimit, cookies: CookieJar) -> FetchResult:
        started, status = time.monotonic(), None
        try:
            async with asyncio.timeout(limits.FETCH_SECONDS) as deadline:
                # httpx's client would add only a shared cookie jar and unbounded decompression.
                raw = await self._transport.handle_async_request(request)
                status = raw.status_code
                try:
                    cookies.extract(url, raw.headers)
                    response = Response.from_head(url, status, raw.headers, time.monotonic() - started)
                    return await _complete(response, raw, body, deadline)
                finally:
                    await raw.aclose()
        except TimeoutError:
            detail = f"The response did not end within the limit of {limits.FETCH_SECONDS:g} seconds."
            return Failed("timeout", detail, status)
        except errors.REQUEST_ERRORS as error:
            return errors.request_failure(url, error)


def _request(
    method: str, url: str, access: Access, extra: Mapping[str, str], cookies: bytes, content: bytes
) -> httpx.Request:
    headers = {"host": host_of(url), **_HEADERS, **extra}
    if access.headers and origin_of(url) == access.origin:
        headers |= {name.lower(): value for name, value in access.headers}
    if content or method not in ("GET", "HEAD"):
        headers["content-length"] = str(len(content))
    encoded = {name.encode(): value.encode() for name, value in headers.items()}
    if cookies:
        encoded[b"cookie"] = _merge_cookies(encoded.get(b"cookie", b""), cookies)
    # Given a stream, httpx leaves the host alone. Otherwise it refuses those that WHATWG allows and IDNA 2008 does not.
    stream = httpx.ByteStream(content)
    return httpx.Request(method, url, headers=encoded, stream=stream, extensions={"networks": access.networks})


def _merge_cookies(given: bytes, received: bytes) -> bytes:
    """A cookie that the caller gave in a header stands, whatever the site has set under its name."""
    names = {pair.partition(b"=")[0].strip() for pair in given.split(b";")}
    others = (pair for pair in received.split(b"; ") if pair.partition(b"=")[0] not in names)
    return b"; ".join(filter(None, [given, *others]))


async def _complete(response: Response, raw: httpx.Response, body: BodyLimit, deadline: asyncio.Timeout) -> FetchResult:
    status = response.status
    if status in _REDIRECT_STATUSES:
        response.location = normalize(target, response.url) if (target := _location(response)) else None
        if response.location is None:
            return Failed("bad_redirect", f"It answers {status} but names no valid http or https URL.", status)
        return response
    if status == 304:
        return response
    if status == 206:
        return errors.truncated(status)
    if not 200 <= status < 300:
        return errors.status_failure(status, response.headers)
    limit = body(response) if callable(body) else body
    if limit is None:
        return response
    try:
        response.body = decompress(await _receive(raw, limit, deadline), raw.headers.get("content-encoding", ""), limit)
    except TooLarge:
        return errors.too_large(limit, status)
    except httpx.TimeoutException:
        raise
    except (Damaged, *errors.REQUEST_ERRORS):
        return errors.truncated(status)
    return response


async def _receive(raw: httpx.Response, limit: int, deadline: asyncio.Timeout) -> bytes:
    if (length := raw.headers.get("content-length", "")).isdecimal() and float(length) > limit:
        raise TooLarge
    assert isinstance(raw.stream, httpx.AsyncByteStream)
    received, extra_seconds = bytearray(), 0
    async for piece in raw.stream:
        received += piece
        if len(received) > limit:
            raise TooLarge
        if (earned := len(received) // limits.BYTES_EARNING_A_SECOND) > extra_seconds and not deadline.expired():
            deadline.reschedule((deadline.when() or 0) + earned - extra_seconds)
            extra_seconds = earned
    return bytes(received)


def _location(redirect: Response) -> str:
    location = next(iter(redirect.headers.get_list("location")), "")
    return quote_from_bytes(location.encode(redirect.headers.encoding), _PRINTABLE)
