"""How a request reaches its host: name lookup, the address guard, TLS and proxies."""

import asyncio
import contextlib
import functools
import socket
import ssl
import sys
import threading
import time
from concurrent.futures import Future

import aiohttp
import httpx
import truststore
from aiohttp.abc import AbstractResolver, ResolveResult
from httpx_aiohttp import AiohttpTransport

from nodes.crawling.address_guard import may_dial
from nodes.crawling.fetch.proxies import proxy_for
from nodes.crawling.urls import hostname_of, is_address, is_loopback, origin_of

_HEADER_BYTES = 64 * 2**10
_PROXIED_LOOKUP_SECONDS = 2.0
_LOOKUP_LIFETIME_SECONDS = 60


class AddressRefused(PermissionError):
    """An OSError, so that a host's other addresses are still tried."""

    def __init__(self, address: str) -> None:
        # One text for all: the connector passes on an error as it is only when every address gave the same.
        super().__init__("refused by the address guard")
        self.address = address


class ConnectionPools:
    """Keeps a connection pool for each set of allowed networks, so that no crawl inherits another's reach."""

    def __init__(self) -> None:
        self._proxy_for = functools.lru_cache(maxsize=1024)(proxy_for)
        self._resolver = _Resolver()
        self._pools: dict[tuple[bool, tuple[str, ...] | str], AiohttpTransport] = {}
        self._looked_up: dict[str, list[str]] = {}
        self._lookups_expire = 0.0

    async def transport(self, url: str, networks: tuple[str, ...]) -> httpx.AsyncBaseTransport:
        proxy = self._proxy_for(origin_of(url))
        if proxy:
            await self._guard_proxied(hostname_of(url), networks)
        secure = url.startswith("https:") or proxy is not None
        key = (secure, proxy or networks)
        if key not in self._pools:
            self._pools[key] = self._pool(networks, proxy, secure)
        return self._pools[key]

    async def close(self) -> None:
        while self._pools:
            await self._pools.popitem()[1].aclose()

    def _pool(self, networks: tuple[str, ...], proxy: str | None, secure: bool) -> AiohttpTransport:
        # Loading the store is slow, so a pool for plain http gets a context that trusts nobody.
        trust = _system_trust() if secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        through = _parse_proxy(proxy) if proxy else None
        connector = aiohttp.TCPConnector(
            limit=0,
            ssl=trust,
            resolver=self._resolver,
            ttl_dns_cache=_LOOKUP_LIFETIME_SECONDS,
            socket_factory=None if proxy else functools.partial(_guarded_socket, networks),
        )
        session = aiohttp.ClientSession(
            connector=connector,
            response_class=_Response,
            cookie_jar=aiohttp.DummyCookieJar(),
            max_line_size=_HEADER_BYTES,
            max_field_size=_HEADER_BYTES,
        )
        return AiohttpTransport(verify=trust, proxy=through, client=session)

    async def _guard_proxied(self, hostname: str, networks: tuple[str, ...]) -> None:
        """The proxy dials, so the guard goes by this machine's lookup. A name that only the proxy knows passes."""
        if time.monotonic() > self._lookups_expire:
            self._looked_up = {}
            self._lookups_expire = time.monotonic() + _LOOKUP_LIFETIME_SECONDS
        addresses = [hostname] if is_address(hostname) else self._looked_up.get(hostname)
        if addresses is None:
            addresses = []
            with contextlib.suppress(OSError):
                found = await asyncio.wait_for(self._resolver.resolve(hostname), _PROXIED_LOOKUP_SECONDS)
                addresses = [result["host"] for result in found]
            self._looked_up[hostname] = addresses
        for address in addresses:
            if not may_dial(address, networks):
                raise AddressRefused(address)


def _guarded_socket(networks: tuple[str, ...], target: aiohttp.AddrInfoType) -> socket.socket:
    family, kind, protocol, _, address = target
    if not may_dial(str(address[0]), networks):
        raise AddressRefused(str(address[0]))
    return socket.socket(family, kind, protocol)


def _parse_proxy(setting: str) -> httpx.Proxy:
    with contextlib.suppress(ValueError, httpx.InvalidURL):
        proxy = httpx.Proxy(setting)
        if proxy.url.scheme in ("http", "https"):
            return proxy
    raise httpx.ProxyError("not an http or https proxy")


@functools.cache
def _system_trust() -> ssl.SSLContext:
    paths = ssl.get_default_verify_paths()
    if sys.platform == "linux" and paths.cafile:
        # truststore would find the same store, but parse all of it again for each connection.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_default_certs()
        return context
    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


class _Response(aiohttp.ClientResponse):
    """Has no reason phrase, since httpx-aiohttp raises on one that is not UTF-8."""

    async def start(self, connection: aiohttp.connector.Connection) -> aiohttp.ClientResponse:
        await super().start(connection)
        self.reason = None
        return self


class _Resolver(AbstractResolver):
    """Each lookup has its own thread: in the event loop's small pool, a few dead domains would stall all the rest."""

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_UNSPEC
    ) -> list[ResolveResult]:
        found: Future[list[ResolveResult]] = Future()
        found.set_running_or_notify_cancel()

        def look_up() -> None:
            try:
                answers = socket.getaddrinfo(
                    "localhost" if is_loopback(host) else host, port, family, socket.SOCK_STREAM
                )
            except (OSError, UnicodeError) as error:
                found.set_exception(error if isinstance(error, OSError) else socket.gaierror(socket.EAI_NONAME, host))
                return
            flags = socket.AI_NUMERICHOST | socket.AI_NUMERICSERV
            found.set_result(
                [
                    ResolveResult(hostname=host, host=str(to[0]), port=port, family=kind, proto=proto, flags=flags)
                    for kind, _, proto, _, to in answers
                ]
            )

        threading.Thread(target=look_up, name="name lookup", daemon=True).start()
        return await asyncio.wrap_future(found)

    async def close(self) -> None:
        """It holds nothing."""
