"""The httpx transport: name lookup, the address guard, TLS, proxies and connection reuse.

It runs in downloaders and site tools.
"""

import asyncio
import contextlib
import functools
import socket
import threading
import time
from base64 import b64encode
from concurrent.futures import Future
from typing import NamedTuple, cast

import httpx
from aiohappyeyeballs import AddrInfoType, start_connection

from nodes.crawling.address_guard import AddressRefused, may_connect
from nodes.crawling.fetch.http1 import Connection
from nodes.crawling.fetch.proxies import proxy_for
from nodes.crawling.urls import is_address, is_loopback
from rmi.limits import fetching as limits
from rmi.trust import trusting_context

_NEXT_ADDRESS_SECONDS = 0.25
"""The wait before a host's next address is tried as well, as RFC 8305 recommends."""


class _Route(NamedTuple):
    """What a connection may be reused for. It includes the allowed networks, so that no crawl inherits another's."""

    scheme: str
    host: str
    port: int
    networks: tuple[str, ...] = ()

    @classmethod
    def to(cls, url: httpx.URL, networks: tuple[str, ...] = ()) -> "_Route":
        return cls(url.scheme, url.raw_host.decode(), url.port or (443 if url.scheme == "https" else 80), networks)

    @property
    def authority(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


class GuardedTransport(httpx.AsyncBaseTransport):
    """Connects only to public addresses, and to those in the request's `networks` extension."""

    def __init__(self) -> None:
        self._proxy = functools.lru_cache(maxsize=1024)(_proxy_of)
        self._idle: dict[Connection, tuple[_Route, asyncio.TimerHandle]] = {}
        """The oldest first."""
        self._addresses: dict[tuple[str, int], list[AddrInfoType]] = {}
        self._addresses_expire = 0.0

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        route = _Route.to(request.url, request.extensions["networks"])
        proxy, target = self._proxy(route), request.url.raw_path
        if proxy and route.scheme == "http":
            target = b"http://" + request.url.netloc + target
            request.headers.update(_credentials(proxy))
        if connection := self._take_idle(route):
            try:
                return await self._send(connection, route, request, target)
            except (httpx.ReadError, httpx.RemoteProtocolError):
                # The server may have closed the idle connection just as the request went out.
                if request.method != "GET":
                    raise
        try:
            async with asyncio.timeout(limits.CONNECT_SECONDS):
                connection = await (self._connect_by_proxy(route, proxy) if proxy else self._connect(route))
        except TimeoutError as error:
            raise httpx.ConnectTimeout("no connection in time") from error
        return await self._send(connection, route, request, target)

    async def aclose(self) -> None:
        for connection in list(self._idle):
            self._close_idle(connection)

    async def _send(
        self, connection: Connection, route: _Route, request: httpx.Request, target: bytes
    ) -> httpx.Response:
        try:
            return await connection.send(request, target, functools.partial(self._release, connection, route))
        except BaseException:
            connection.close()
            raise

    def _take_idle(self, route: _Route) -> Connection | None:
        for connection, (leads_to, timer) in reversed(self._idle.items()):
            if leads_to == route and connection.is_reusable:
                timer.cancel()
                del self._idle[connection]
                return connection
        return None

    def _release(self, connection: Connection, route: _Route) -> None:
        if not connection.is_reusable:
            connection.close()
            return
        timer = asyncio.get_running_loop().call_later(limits.IDLE_SECONDS, self._close_idle, connection)
        self._idle[connection] = route, timer
        if len(self._idle) > limits.IDLE_CONNECTIONS:
            self._close_idle(next(iter(self._idle)))

    def _close_idle(self, connection: Connection) -> None:
        self._idle.pop(connection)[1].cancel()
        connection.close()

    async def _connect(self, route: _Route) -> Connection:
        """The guard checks the very addresses that are connected to, so a second DNS answer cannot evade it."""
        addresses = await self._look_up(route)
        allowed = [address for address in addresses if may_connect(address[4][0], route.networks)]
        if not allowed:
            raise AddressRefused(addresses[0][4][0])
        return await _open(route, allowed)

    async def _connect_by_proxy(self, route: _Route, proxy: httpx.Proxy) -> Connection:
        """The proxy connects to the host, so the guard goes by a local lookup. A name only the proxy knows passes."""
        addresses = []
        with contextlib.suppress(OSError):
            addresses = await asyncio.wait_for(self._look_up(route), limits.PROXIED_LOOKUP_SECONDS)
        for address in addresses:
            if not may_connect(address[4][0], route.networks):
                raise AddressRefused(address[4][0])
        try:
            to_proxy = _Route.to(proxy.url)
            connection = await _open(to_proxy, await self._look_up(to_proxy))
        except OSError as error:
            raise httpx.ProxyError("the proxy cannot be reached") from error
        try:
            if route.scheme == "https":
                await _tunnel(connection, route, proxy)
        except BaseException:
            connection.close()
            raise
        return connection

    async def _look_up(self, route: _Route) -> list[AddrInfoType]:
        host, port = route.host, route.port
        if is_address(host):
            return [(socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_STREAM, 0, "", (host, port))]
        if time.monotonic() > self._addresses_expire:
            self._addresses, self._addresses_expire = {}, time.monotonic() + limits.LOOKUP_CACHE_SECONDS
        addresses = self._addresses.get((host, port)) or await _getaddrinfo(host, port)
        self._addresses[host, port] = addresses
        return addresses


async def _getaddrinfo(host: str, port: int) -> list[AddrInfoType]:
    """Each lookup has its own thread: in the event loop's small pool, a few dead domains would stall all the rest."""
    found: Future[list[AddrInfoType]] = Future()
    found.set_running_or_notify_cancel()

    def look_up() -> None:
        try:
            name = "localhost" if is_loopback(host) else host
            found.set_result(cast(list[AddrInfoType], socket.getaddrinfo(name, port, 0, socket.SOCK_STREAM)))
        except OSError as error:
            found.set_exception(error)
        except UnicodeError:  # A label is empty or too long.
            found.set_exception(socket.gaierror(socket.EAI_NONAME, host))

    threading.Thread(target=look_up, name="name lookup", daemon=True).start()
    return await asyncio.wrap_future(found)


async def _open(route: _Route, addresses: list[AddrInfoType]) -> Connection:
    connected = await start_connection(addresses, happy_eyeballs_delay=_NEXT_ADDRESS_SECONDS)
    tls, name = (_tls_context(), route.host.rstrip(".")) if route.scheme == "https" else (None, None)
    loop = asyncio.get_running_loop()
    return (await loop.create_connection(Connection, sock=connected, ssl=tls, server_hostname=name))[1]


async def _tunnel(connection: Connection, route: _Route, proxy: httpx.Proxy) -> None:
    request = httpx.Request("CONNECT", proxy.url, headers={"Host": route.authority, **_credentials(proxy)})
    if not (await connection.send(request, route.authority.encode(), lambda: None)).is_success:
        raise httpx.ProxyError("the proxy refused the tunnel")
    loop, name = asyncio.get_running_loop(), route.host.rstrip(".")
    secured = await loop.start_tls(connection.transport, connection, _tls_context(), server_hostname=name)
    connection.transport = cast(asyncio.Transport, secured)


def _proxy_of(route: _Route) -> httpx.Proxy | None:
    if (setting := proxy_for(f"{route.scheme}://{route.authority}/")) is None:
        return None
    with contextlib.suppress(ValueError, httpx.InvalidURL):
        if (proxy := httpx.Proxy(setting)).url.scheme in ("http", "https"):
            return proxy
    raise httpx.ProxyError("not an http or https proxy")


def _credentials(proxy: httpx.Proxy) -> dict[str, str]:
    return {"Proxy-Authorization": f"Basic {b64encode(b':'.join(proxy.raw_auth)).decode()}"} if proxy.raw_auth else {}


_tls_context = functools.cache(trusting_context)
