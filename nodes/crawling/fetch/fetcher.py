"""One HTTP request, bounded in time and size and held to the address guard."""

import asyncio
import time
from collections.abc import Callable, Mapping
from typing import Self
from urllib.parse import quote_from_bytes

import ada_url
import httpx
from msgspec import Struct, structs
from w3lib.encoding import html_to_unicode

from nodes.crawling.fetch import errors as faults
from nodes.crawling.fetch.connections import ConnectionPools
from nodes.crawling.fetch.content_encoding import Damaged, TooLarge, inflate
from nodes.crawling.policy.robots import AGENT
from nodes.crawling.urls import normalize, origin_of
from rmi.limits import fetching as limits
from rmi.visits import Access, Failed, Skipped

USER_AGENT = f"{AGENT}/1.0 (self-hosted search engine; obeys robots.txt)"

_HEADERS = {
    "user-agent": USER_AGENT,
    "accept": "text/html,application/xhtml+xml,*/*;q=0.8",
    "accept-encoding": "gzip, deflate, br, zstd",
}
_REDIRECT_STATUSES = (301, 302, 303, 307, 308)
_PRINTABLE = bytes(range(0x20, 0x7F))
_PUBLIC = Access()


class Response(Struct):
    """A 2xx answer, a 304, or a redirect that was not followed."""

    url: str
    """After any redirects that were followed."""
    status: int
    headers: dict[str, str]
    """Names are in lower case. The values of a repeated header are joined by line feeds."""
    seconds: float
    """How long the server took to begin this answer."""
    body: bytes | None = None
    """Inflated. None when it was not read."""
    location: str | None = None
    """A redirect's normalised target."""

    @property
    def media_type(self) -> str:
        """Such as `text/html`; empty when the server names none."""
        return self.headers.get("content-type", "").rpartition("\n")[2].partition(";")[0].strip().lower()

    def decoded(self) -> tuple[str, str]:
        """The charset, found as a browser finds it, and the body as text."""
        return html_to_unicode(self.headers.get("content-type", "").rpartition("\n")[2], self.body or b"")


Answer = Response | Failed | Skipped
BodyLimit = int | Callable[[Response], int | None] | None
"""The most bytes to accept, or None to leave the body unread, or a function that decides from the headers."""


class Fetcher:
    """Holds the connections. It knows nothing of politeness or robots.txt."""

    def __init__(self) -> None:
        self._pools = ConnectionPools()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self._pools.close()

    async def fetch(
        self,
        url: str,
        access: Access = _PUBLIC,
        *,
        follow: bool = False,
        body: BodyLimit = limits.PAGE_BYTES,
        headers: Mapping[str, str] | None = None,
    ) -> Answer:
        """GETs a normalised URL. Whatever the server does comes back as a value, a status of 400 or more as Failed.

        A redirect to another spelling of the same URL is always followed, with the cookies that it sets. When the
        guard refuses the target of a redirect, the Skipped has that redirect's status.
        """
        spelling, cookies, requested, status = url, "", set(), None
        for _ in range(limits.REDIRECTS + 1):
            requested.add((spelling, cookies))
            answer = await self._request(url, spelling, access, body, headers or {}, cookies)
            if isinstance(answer, Skipped):
                return structs.replace(answer, status=status)
            if isinstance(answer, Failed) or answer.location is None or not (follow or answer.location == url):
                return answer
            cookies = _cookies_set(answer) if answer.location == url else ""
            url, spelling, status = answer.location, _as_spelt(answer), answer.status
            if (spelling, cookies) in requested:
                return Failed("redirect_loop", f"It redirects in a loop, back to {url}.", status)
        return Failed("too_many_redirects", f"It redirects more than the limit of {limits.REDIRECTS} times.", status)

    async def _request(
        self, url: str, spelling: str, access: Access, body: BodyLimit, headers: Mapping[str, str], cookies: str
    ) -> Answer:
        sent = {**_HEADERS, **headers}
        if access.headers and origin_of(url) == access.origin:
            sent |= {name.lower(): value for name, value in access.headers}
        if cookies:
            sent["cookie"] = "; ".join(filter(None, [sent.get("cookie"), cookies]))
        timeouts = {"connect": limits.CONNECT_SECONDS, "read": limits.SILENCE_SECONDS}
        status = None
        try:
            # Straight to the transport: httpx's client would add only cookies and redirects, and both are unwanted.
            transport = await self._pools.transport(url, access.networks)
            encoded = [(name.encode(), value.encode()) for name, value in sent.items()]
            request = httpx.Request("GET", spelling, headers=encoded, extensions={"timeout": timeouts})
            started = time.monotonic()
            async with asyncio.timeout(limits.FETCH_SECONDS) as deadline:
                raw = await transport.handle_async_request(request)
                status = raw.status_code
                try:
                    response = Response(url, status, _header_table(raw), time.monotonic() - started)
                    return await _complete(response, raw, body, deadline)
                finally:
                    await raw.aclose()
        except TimeoutError:
            detail = f"The answer did not end within the limit of {limits.FETCH_SECONDS:g} seconds."
            return Failed("timeout", detail, status)
        except faults.REQUEST_ERRORS as error:
            return faults.request_fault(url, error)
        except ValueError as error:
            return faults.request_fault(url, httpx.InvalidURL(str(error)))


async def _complete(response: Response, raw: httpx.Response, body: BodyLimit, deadline: asyncio.Timeout) -> Answer:
    status = response.status
    if status in _REDIRECT_STATUSES:
        response.location = normalize(target, response.url) if (target := _location(response)) else None
        if response.location is None:
            return Failed("bad_redirect", f"It answers {status} but names no valid http or https URL.", status)
        return response
    if status == 304:
        return response
    if status == 206:
        return faults.cut_short(status)
    if not 200 <= status < 300:
        return faults.status_fault(status, response.headers)
    limit = body(response) if callable(body) else body
    if limit is None:
        return response
    try:
        received = await _receive(raw, response.headers.get("content-length", ""), limit, deadline)
        codings = response.headers.get("content-encoding")
        response.body = inflate(received, codings.replace("\n", ","), limit) if codings else received
    except TooLarge:
        return faults.too_large(limit, status)
    except httpx.TimeoutException:
        raise
    except (Damaged, *faults.REQUEST_ERRORS):
        return faults.cut_short(status)
    return response


async def _receive(raw: httpx.Response, length: str, limit: int, deadline: asyncio.Timeout) -> bytes:
    if length.isdecimal() and float(length) > limit:
        raise TooLarge
    assert isinstance(raw.stream, httpx.AsyncByteStream)
    received, earned = bytearray(), 0
    async for chunk in raw.stream:
        received += chunk
        if len(received) > limit:
            raise TooLarge
        if len(received) // limits.BYTES_EARNING_A_SECOND > earned and not deadline.expired():
            earned += 1
            deadline.reschedule((deadline.when() or 0) + 1)
    return bytes(received)


def _header_table(raw: httpx.Response) -> dict[str, str]:
    table: dict[str, str] = {}
    for raw_name, raw_value in raw.headers.raw:
        name, value = raw_name.decode("latin-1").lower(), raw_value.decode("latin-1")
        table[name] = f"{table[name]}\n{value}" if name in table else value
    return table


def _location(response: Response) -> str:
    return quote_from_bytes(response.headers.get("location", "").partition("\n")[0].encode("latin-1"), _PRINTABLE)


def _cookies_set(response: Response) -> str:
    pairs = (line.partition(";")[0] for line in response.headers.get("set-cookie", "").split("\n"))
    return "; ".join(pair for pair in pairs if "=" in pair and pair.isprintable())


def _as_spelt(redirect: Response) -> str:
    """The target as the server wrote it, session id and all, but with no credentials or fragment."""
    target = ada_url.URL(_location(redirect), redirect.url)
    target.username = target.password = target.hash = ""
    return target.href
