"""Requests to a service that the operator named: bounded in time and size, with failures told in plain words."""

import ssl
import time
from collections.abc import Iterator
from contextlib import contextmanager

import httpx
import truststore

from rmi.errors import ServiceUnavailable
from rmi.limits import assist as limits


class Service:
    """Its address is the operator's choice, so the crawler's address guard does not apply. Threads may share it."""

    def __init__(self, name: str, url: str, setting: str, silence: float) -> None:
        try:
            self.url = httpx.URL(url.strip())
            usable = self.url.scheme in ("http", "https") and self.url.host
        except (httpx.InvalidURL, ValueError):
            usable = False
        if not usable:
            raise ServiceUnavailable(f"{setting} must be a whole address that begins with http:// or https://.")
        # Only the host is ever shown: the rest of the address may hold a secret.
        self._name = f"{name} at {self.url.netloc.decode()}"
        self._setting = setting
        self._client = httpx.Client(
            verify=truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
            timeout=httpx.Timeout(silence, connect=limits.CONNECT_SECONDS),
            headers={"User-Agent": "Googol", "Accept-Encoding": "identity"},
        )

    def close(self) -> None:
        self._client.close()

    def failure(self, what: str) -> ServiceUnavailable:
        return ServiceUnavailable(f"{self._name} {what}")

    @contextmanager
    def request(
        self, path: str, json: object = None, headers: dict[str, str] | None = None
    ) -> Iterator[httpx.Response]:
        """A GET of the path below the service's address, or a POST when there is `json`. The body is still unread."""
        url = self.url.copy_with(path=self.url.path.rstrip("/").removesuffix(path) + path)
        try:
            with self._client.stream("GET" if json is None else "POST", url, json=json, headers=headers) as response:
                yield response
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            raise self.failure(f"cannot be reached ({str(error) or 'timed out'}). Check {self._setting}.") from None
        except httpx.TimeoutException:
            raise self.failure("took too long to answer.") from None
        except httpx.HTTPError:
            raise self.failure("broke off its answer.") from None

    def chunks(self, response: httpx.Response, most_bytes: int, seconds: float) -> Iterator[bytes]:
        deadline = time.monotonic() + seconds
        for chunk in response.iter_bytes():
            most_bytes -= len(chunk)
            if most_bytes < 0:
                raise self.failure("sent far too much.")
            if time.monotonic() > deadline:
                raise self.failure("took too long to answer.")
            yield chunk
