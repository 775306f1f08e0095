"""What went wrong with a request, as an outcome with a sentence. Library errors are translated here and only here."""

import errno
import socket
import ssl
import time
from email.utils import mktime_tz, parsedate_tz
from http.client import responses
from typing import TypeVar

import aiohttp
import httpx

from nodes.crawling.fetch.connections import AddressRefused
from nodes.crawling.urls import host_of, hostname_of
from rmi.limits.fetching import CONNECT_SECONDS, PAUSE_SECONDS, SILENCE_SECONDS
from rmi.visits import Failed, Skipped

REQUEST_ERRORS = (httpx.HTTPError, httpx.InvalidURL, aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError)

_Error = TypeVar("_Error", bound=BaseException)
_NOT_TLS = ("WRONG_VERSION_NUMBER", "UNKNOWN_PROTOCOL", "PACKET_LENGTH_TOO_LONG", "RECORD_LAYER_FAILURE")
_ADVICE = {
    401: " Put user:password@ in the start URL, or give --header.",
    403: " If the site needs a login, give --header with its cookie or token.",
    407: " Put the proxy's user:password@ in the proxy variable.",
}


def status_fault(status: int, headers: dict[str, str]) -> Failed:
    answer = f"{status} {responses.get(status, '')}".strip()
    transient = status in (408, 425, 429) or 500 <= status < 600
    pause = _retry_after(headers) if transient else None
    return Failed(f"http_{status}", f"The server answered {answer}.{_ADVICE.get(status, '')}", status, transient, pause)


def _retry_after(headers: dict[str, str]) -> float | None:
    asked = headers.get("retry-after", "").partition("\n")[0].strip()
    if asked.replace(".", "", 1).isdecimal():
        return min(float(asked), PAUSE_SECONDS)
    until = _moment(asked)
    if until is None:
        return None
    # By the server's own clock, which may be set wrong.
    return min(max(until - (_moment(headers.get("date", "")) or time.time()), 0.0), PAUSE_SECONDS)


def _moment(date: str) -> float | None:
    try:
        return float(mktime_tz(parsed)) if (parsed := parsedate_tz(date)) else None
    except (ValueError, OverflowError):
        return None


def too_large(limit: int, status: int | None) -> Failed:
    return Failed("too_large", f"It is larger than the limit of {limit // 2**20} MiB.", status)


def cut_short(status: int | None) -> Failed:
    return Failed("truncated", "The answer was cut short or damaged on its way.", status, transient=True)


def request_fault(url: str, error: Exception) -> Failed | Skipped:
    """The sentences quote no library's message, which may hold a header or a proxy's password."""
    host = host_of(url)
    if refused := _cause(error, AddressRefused):
        where = host if refused.address in host else f"{host} ({refused.address})"
        return Skipped(
            "private_address",
            f"{where} is a private address that this crawl may not reach. "
            f"--allow-network {refused.address} would allow it.",
        )
    if certificate := _cause(error, ssl.SSLCertVerificationError):
        problem = str(getattr(certificate, "verify_message", None) or "not trusted").rstrip(".")
        advice = "To trust an intranet's authority, add it to the system's store or name it in SSL_CERT_FILE."
        return Failed("tls", f"The certificate of {host} was refused: {problem}. {advice}")
    dialling = _cause(error, aiohttp.ClientConnectorError)
    if isinstance(error, httpx.ProxyError) or (dialling and dialling.host.rstrip(".") != hostname_of(url).rstrip(".")):
        advice = "Check HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and NO_PROXY; only http and https proxies work."
        return Failed("unreachable", f"{host} could not be reached through the proxy. {advice}", transient=True)
    if lookup := _cause(error, socket.gaierror):
        detail = f"The name {host} could not be looked up. Check its spelling and the network."
        return Failed("dns", detail, transient=lookup.errno == socket.EAI_AGAIN)
    if isinstance(error, httpx.ConnectTimeout):
        return Failed("timeout", f"{host} took no connection within {CONNECT_SECONDS:g} seconds.", transient=True)
    if isinstance(error, httpx.TimeoutException):
        return Failed("timeout", f"{host} sent nothing for {SILENCE_SECONDS:g} seconds.", transient=True)
    if (tls := _cause(error, ssl.SSLError)) and not isinstance(tls, ssl.SSLEOFError):
        if any(sign in str(tls) for sign in _NOT_TLS):
            return Failed("unreachable", f"{host} does not speak https. Try the URL with http://.")
        return Failed("tls", f"No secure connection to {host} could be agreed: {getattr(tls, 'reason', 'TLS error')}.")
    if isinstance(error, httpx.InvalidURL | httpx.UnsupportedProtocol):
        return Failed("invalid_url", "The URL cannot be requested: its host is malformed.")
    if isinstance(error, aiohttp.ClientResponseError | aiohttp.http.HttpProcessingError):
        return Failed("bad_answer", f"The answer of {host} is not valid HTTP.")
    if (system := _cause(error, OSError)) and system.errno == errno.ECONNREFUSED:
        return Failed("unreachable", f"{host} refused the connection. Is the server running?", transient=True)
    return Failed("unreachable", f"{host} could not be reached, or closed the connection.", transient=True)


def _cause(error: BaseException | None, kind: type[_Error]) -> _Error | None:
    """The deepest error of that kind among the causes: aiohttp's wrappers inherit from what they wrap."""
    found = None
    while error:
        found = error if isinstance(error, kind) else found
        error = error.__cause__
    return found
