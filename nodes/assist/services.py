"""HTTP requests from the gateway to a service that the operator named, bounded in time and size."""

import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import httpx

from nodes.crawling.fetch.proxies import proxy_for
from rmi.errors import ServiceUnavailable
from rmi.limits import assist as limits
from rmi.trust import trusting_context


class Service:
    """The crawler's proxy rules apply, but not its address guard: the operator chose this address. Thread-safe."""

    def __init__(self, name: str, url: str, setting: str, read_seconds: float) -> None:
        """`name` and `setting` are for error messages."""
        try:
            self.url = httpx.URL(url.strip())
            usable = self.url.scheme in ("http", "https") and self.url.host
        except (httpx.InvalidURL, ValueError):
            usable = False
        if not usable:
            raise ServiceUnavailable(f"{setting} must be a whole address that begins with http:// or https://.")
        # Only the host is ever shown: the rest of the address may contain a secret.
        host = self.url.netloc.decode()
        self._name = f"{name} at {host}"
        self._setting = setting
        self._sockets: list[socket.socket] = []
        self._closed = False
        try:
            self._client = httpx.Client(
                verify=trusting_context(),
                timeout=httpx.Timeout(read_seconds, connect=limits.CONNECT_SECONDS),
                headers={"User-Agent": "Googol", "Accept-Encoding": "identity"},
                proxy=proxy_for(f"{self.url.scheme}://{host}/"),
                trust_env=False,
            )
        except (httpx.InvalidURL, ValueError, ImportError):
            raise self.failure("cannot be reached: the proxy in the environment is not an HTTP proxy.") from None

    def close(self) -> None:
        """Also interrupts other threads' requests, which closing the client alone would leave blocked in a read."""
        self._closed = True
        self._shut_down_sockets()
        self._client.close()

    def failure(self, what: str) -> ServiceUnavailable:
        return ServiceUnavailable(f"{self._name} {what}")

    @contextmanager
    def request(
        self, path: str, json: object = None, headers: dict[str, str] | None = None
    ) -> Iterator[httpx.Response]:
        """A GET of the path below the service's address, or a POST when there is `json`. The body is still unread."""
        url = self.url.copy_with(path=self.url.path.rstrip("/").removesuffix(path) + path)
        method = "GET" if json is None else "POST"
        try:
            with self._client.stream(method, url, json=json, headers=headers, extensions={"trace": self._trace}) as got:
                yield got
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            raise self.failure(f"cannot be reached ({str(error) or 'timed out'}). Check {self._setting}.") from None
        except httpx.TimeoutException:
            raise self.failure("took too long to answer.") from None
        except httpx.HTTPError:
            raise self.failure("broke off its answer.") from None

    def chunks(self, response: httpx.Response, max_bytes: int, seconds: float) -> Iterator[bytes]:
        """The response's body, which fails once it exceeds either limit."""
        deadline = time.monotonic() + seconds
        for chunk in response.iter_bytes():
            max_bytes -= len(chunk)
            if max_bytes < 0:
                raise self.failure("sent far too much.")
            if time.monotonic() > deadline:
                raise self.failure("took too long to answer.")
            yield chunk

    def _trace(self, event: str, details: dict[str, Any]) -> None:
        """Collects each socket as it connects, which is before any response exists to close."""
        if event.endswith((".connect_tcp.complete", ".start_tls.complete")):
            self._sockets.append(details["return_value"].get_extra_info("socket"))
            if self._closed:
                self._shut_down_sockets()

    def _shut_down_sockets(self) -> None:
        for opened in self._sockets:
            with suppress(OSError):
                # Not SSLSocket's method, which discards TLS state that the reading thread is using.
                socket.socket.shutdown(opened, socket.SHUT_RDWR)
