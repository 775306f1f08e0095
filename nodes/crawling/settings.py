"""Checks a crawl's settings, and derives what the crawl may reach."""

import math
import re
import socket
from ipaddress import ip_network
from typing import get_args

from nodes.crawling.address_guard import may_dial
from nodes.crawling.urls import hostname_of, is_address, is_loopback, origin_of
from rmi.crawls import CrawlSettings, Scope, Visibility
from rmi.errors import InvalidRequest
from rmi.limits.fetching import CONNECTIONS, DELAY_SECONDS, SETTING_CHARACTERS, SETTING_VALUES
from rmi.visits import Access

_HEADER = re.compile(r"([\w!#$%&'*+.^`|~-]+)[ \t]*:(.*)", re.A | re.S)
_FRAMING_HEADERS = ("content-length", "transfer-encoding", "connection", "upgrade", "range")
_HARMLESS_HEADERS = frozenset(
    {
        "accept",
        "accept-charset",
        "accept-encoding",
        "accept-language",
        "cache-control",
        "dnt",
        "from",
        "pragma",
        "user-agent",
    }
)
_LARGEST_COUNT = 2**31


def check_settings(settings: CrawlSettings) -> None:
    """Raises InvalidRequest, naming the flag. A header's value is never repeated."""
    if settings.scope not in get_args(Scope):
        raise InvalidRequest(f"--scope must be one of {', '.join(get_args(Scope))}.")
    _check_range("--depth", settings.depth, 0, _LARGEST_COUNT)
    _check_range("--max-pages", settings.max_pages, 1, _LARGEST_COUNT)
    _check_range("--delay", settings.delay, 0, DELAY_SECONDS)
    _check_range("--connections", settings.connections, 1, CONNECTIONS)
    if settings.every is not None and not 1 <= settings.every < math.inf:
        raise InvalidRequest("--every must be one second or longer, such as 30m, 12h or 7d.")
    _check_texts("--include", settings.include)
    _check_texts("--exclude", settings.exclude)
    _check_texts("--header", settings.headers)
    _check_texts("--allow-network", settings.allow_network)
    for header in settings.headers:
        _parse_header(header)
    for network in settings.allow_network:
        _parse_network(network)
    if settings.content is not None:
        from nodes.crawling.html.tree import css_selector

        _check_texts("--content", (settings.content,))
        css_selector(settings.content)


def sends_credentials(settings: CrawlSettings) -> bool:
    """Any header may carry a key, so all count as credentials but the standard ones that are known not to."""
    return any(_parse_header(header)[0].lower() not in _HARMLESS_HEADERS for header in settings.headers)


def visibility_of(settings: CrawlSettings) -> Visibility:
    return settings.visibility or ("private" if sends_credentials(settings) else "public")


def access_for(start: str, settings: CrawlSettings) -> Access:
    """May block on a name lookup: whoever names a private host as the start allows its present addresses."""
    own = [address for address in _addresses_of(hostname_of(start)) if not may_dial(address, ())]
    networks = sorted({_parse_network(network) for network in (*settings.allow_network, *own)})
    return Access(origin_of(start), tuple(map(_parse_header, settings.headers)), tuple(networks))


def _check_range(flag: str, value: float | None, least: float, most: float) -> None:
    if value is not None and not least <= value <= most:
        raise InvalidRequest(f"{flag} must be from {least:.0f} to {most:,.0f}, not {value}.")


def _check_texts(flag: str, values: tuple[str, ...]) -> None:
    if len(values) > SETTING_VALUES:
        raise InvalidRequest(f"{flag} may be given at most {SETTING_VALUES} times.")
    for value in values:
        if not value.strip():
            raise InvalidRequest(f"{flag} must not be empty.")
        if len(value) > SETTING_CHARACTERS:
            raise InvalidRequest(f"{flag} may be at most {SETTING_CHARACTERS} characters long.")


def _parse_header(header: str) -> tuple[str, str]:
    parts = _HEADER.fullmatch(header.strip())
    if not parts:
        raise InvalidRequest("A --header must be written 'Name: value', with a colon and no space in the name.")
    name, value = parts[1], parts[2].strip()
    if not value.replace("\t", " ").isprintable():
        raise InvalidRequest(f"The value of the header {name} holds a line break or another control character.")
    if name.lower() in _FRAMING_HEADERS:
        raise InvalidRequest(f"The header {name} cannot be set: it would change how answers are read.")
    return name, value


def _parse_network(network: str) -> str:
    try:
        return str(ip_network(network.strip(), strict=False))
    except ValueError:
        raise InvalidRequest(f"--allow-network {network!r} is not a network. Write it like 10.0.0.0/8.") from None


def _addresses_of(hostname: str) -> list[str]:
    if is_address(hostname):
        return [hostname]
    if is_loopback(hostname):
        return ["127.0.0.1", "::1"]
    try:
        found = socket.getaddrinfo(hostname, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return []  # The first fetch reports it.
    return [str(address[0]).partition("%")[0] for *_, address in found]
