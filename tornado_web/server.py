"""The web server's entry point: its address, its certificate and its event loop."""

import asyncio
import errno
import ipaddress
import socket
import ssl
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import uvloop
from msgspec import Struct
from tornado.netutil import bind_sockets

from rmi import tuning
from rmi.discovery import Cluster, address_of
from rmi.errors import CannotStart
from rmi.limits import web as limits
from rmi.tokens import publish_web_server
from tornado_web.connections import BoundedServer
from tornado_web.context import Context
from tornado_web.routes import application


class WebOptions(Struct, frozen=True):
    host: str = "127.0.0.1"
    port: int = 8080
    """0 takes any free port."""
    cert: Path | None = None
    cert_key: Path | None = None
    """May be left out when the certificate's file contains its key too."""
    public_url: str | None = None
    """Where a reverse proxy publishes the server."""


def serve(cluster: Cluster, options: WebOptions, ready: Callable[[str], None]) -> None:
    """Binds, passes the server's base URL to `ready`, and runs until the process ends. The gateway may be absent."""
    tls = _tls(options)
    public_url = _public_url(options.public_url)
    listeners = _bind(options.host, options.port)
    addresses = [ipaddress.ip_address(listener.getsockname()[0]) for listener in listeners]
    local_only = not public_url and all(address.is_loopback for address in addresses)
    host = ("127.0.0.1" if addresses[0].version == 4 else "::1") if addresses[0].is_unspecified else options.host
    tuning.tune(tuning.WEB)

    async def run() -> None:
        server = BoundedServer(
            application(Context(cluster, local_only, public_url)),
            ssl_options=tls,
            max_header_size=limits.HEADER_BYTES,
            max_body_size=limits.BODY_BYTES,
            max_buffer_size=4 * max(limits.HEADER_BYTES, limits.BODY_BYTES, limits.MESSAGE_BYTES),
            body_timeout=limits.BODY_SECONDS,
        )
        server.add_sockets(listeners)
        url = f"{'https' if tls else 'http'}://{address_of(host, listeners[0].getsockname()[1])}"
        publish_web_server(cluster.data, public_url or url)
        ready(url)
        await asyncio.Event().wait()

    uvloop.run(run())


def _bind(host: str, port: int) -> list[socket.socket]:
    if not 0 <= port <= 65535:
        raise CannotStart(f"{port} is not a port. Choose one from 1 to 65535 with --port.")
    try:
        return bind_sockets(port, host, backlog=socket.SOMAXCONN)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise CannotStart(f"Port {port} is already in use on {host}. Choose another with --port.") from error
        raise CannotStart(f"The web server cannot listen on {host}:{port}: {error.strerror}.") from error


def _tls(options: WebOptions) -> ssl.SSLContext | None:
    if not options.cert:
        if options.cert_key:
            raise CannotStart("--cert-key needs --cert, the certificate that the key belongs to.")
        return None

    def refuse_password() -> str:
        raise CannotStart(f"The key in {options.cert_key or options.cert} has a password. Give one without.")

    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    files = " and ".join(str(file) for file in (options.cert, options.cert_key) if file)
    try:
        context.load_cert_chain(options.cert, options.cert_key, refuse_password)
    except ssl.SSLError as error:
        raise CannotStart(
            f"Found no certificate with its own key in {files}. --cert and --cert-key take PEM files."
        ) from error
    except OSError as error:
        raise CannotStart(f"Cannot read the certificate and key in {files}: {error.strerror}.") from error
    return context


def _public_url(typed: str | None) -> str | None:
    if not typed:
        return None
    with suppress(ValueError):
        url = urlsplit(typed)
        if url.scheme in ("http", "https") and url.hostname:
            host = url.netloc.lower().removesuffix(":443" if url.scheme == "https" else ":80")
            return f"{url.scheme}://{host}{url.path.rstrip('/')}"
    raise CannotStart(f"--public-url must be a whole address such as https://search.example.org, not {typed!r}.")
