"""Translates HTTP statuses and request errors into outcomes. It runs in downloaders and site tools."""

import socket
import ssl
import time
from email.utils import mktime_tz, parsedate_tz
from http.client import responses

import httpx

from nodes.crawling.address_guard import AddressRefused
from nodes.crawling.fetch.http1 import HeadersTooLarge
from nodes.crawling.urls import host_of
from rmi.limits.fetching import CONNECT_SECONDS, HEADER_BYTES, PAUSE_SECONDS, SILENCE_SECONDS
from rmi.visits import Failed, Skipped

REQUEST_ERRORS = (httpx.HTTPError, httpx.InvalidURL, OSError)

_NOT_TLS = ("WRONG_VERSION_NUMBER", "UNKNOWN_PROTOCOL", "PACKET_LENGTH_TOO_LONG", "RECORD_LAYER_FAILURE")
_ADVICE = {
    401: " Put user:password@ in the start URL, or give --header.",
    403: " If the site needs a login, give --login for a form, or --header for a token.",
    407: " Put the proxy's user:password@ in the proxy variable.",
}


def status_failure(status: int, headers: httpx.Headers) -> Failed:
    answer = f"{status} {responses.get(status, '')}".strip()
    transient = status in (408, 425, 429) or 500 <= status < 600
    pause = _retry_after(headers) if transient else None
    return Failed(f"http_{status}", f"The server answered {answer}.{_ADVICE.get(status, '')}", status, transient, pause)


def _retry_after(headers: httpx.Headers) -> float | None:
    value = next(iter(headers.get_list("retry-after")), "")
    if value.replace(".", "", 1).isdecimal():
        return min(float(value), PAUSE_SECONDS)
    until = _timestamp(value)
    if until is None:
        return None
    # Measured by the server's own clock, which may be set wrong.
    return min(max(until - (_timestamp(headers.get("date", "")) or time.time()), 0.0), PAUSE_SECONDS)


def _timestamp(date: str) -> float | None:
    try:
        return float(mktime_tz(parsed)) if (parsed := parsedate_tz(date)) else None
    except (ValueError, OverflowError):
        return None


def too_large(limit: int, status: int | None) -> Failed:
    return Failed("too_large", f"It is larger than the limit of {limit // 2**20} MiB.", status)


def truncated(status: int | None) -> Failed:
    return Failed("truncated", "The response was cut short or damaged in transit.", status, transient=True)


def request_failure(url: str, error: Exception) -> Failed | Skipped:
    """The details quote no library's message, which might contain a header or a proxy's password."""
    host = host_of(url)
    match error:
        case AddressRefused(address=address):
            where = host if address in host else f"{host} ({address})"
            advice = f"--allow-network {address} would allow it."
            return Skipped("private_address", f"{where} is a private address that this crawl may not reach. {advice}")
        case ssl.SSLCertVerificationError():
            problem = str(getattr(error, "verify_message", None) or "not trusted").rstrip(".")
            advice = "To trust an intranet's authority, add it to the system's store or name it in SSL_CERT_FILE."
            return Failed("tls", f"The certificate of {host} was refused: {problem}. {advice}")
        case ssl.SSLError(reason=reason) if reason in _NOT_TLS:
            return Failed("unreachable", f"{host} does not speak https. Try the URL with http://.")
        case ssl.SSLError(reason=reason) if not isinstance(error, ssl.SSLEOFError):
            return Failed("tls", f"No secure connection to {host} could be agreed: {reason}.")
        case httpx.ProxyError():
            advice = "Check HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and NO_PROXY; only http and https proxies work."
            return Failed("unreachable", f"{host} could not be reached through the proxy. {advice}", transient=True)
        case socket.gaierror():
            detail = f"The name {host} could not be looked up. Check its spelling and the network."
            return Failed("dns", detail, transient=error.errno == socket.EAI_AGAIN)
        case httpx.ConnectTimeout():
            return Failed("timeout", f"{host} took no connection within {CONNECT_SECONDS:g} seconds.", transient=True)
        case httpx.TimeoutException():
            return Failed("timeout", f"{host} sent nothing for {SILENCE_SECONDS:g} seconds.", transient=True)
        case httpx.InvalidURL() | httpx.LocalProtocolError():
            return Failed("invalid_url", "The URL cannot be requested: it, or a header for it, is malformed.")
        case HeadersTooLarge():
            return Failed("too_large", f"Its headers are larger than the limit of {HEADER_BYTES // 2**10} KiB.")
        case httpx.RemoteProtocolError():
            return Failed("bad_answer", f"The response of {host} is not valid HTTP.")
        case ConnectionRefusedError():
            detail = f"{host} refused the connection. Is the server running?"
            return Failed("unreachable", detail, transient=True, refused=True)
    return Failed("unreachable", f"{host} could not be reached, or closed the connection.", transient=True)
