"""What the crawler derives from a crawl's settings: whether they are valid, who sees its pages, what it may reach."""

import socket
from collections.abc import Iterable
from ipaddress import ip_network

from msgspec.structs import replace

from nodes.crawling.address_guard import may_connect
from nodes.crawling.policy.logins import has_credentials, has_secret_parameter, login_url
from nodes.crawling.urls import hostname_of, is_address, is_loopback, origin_of
from rmi.crawl_settings import CrawlSettings, Visibility, check_values, non_default
from rmi.errors import InvalidRequest
from rmi.visits import Access


def check_settings(settings: CrawlSettings, partial: bool = False) -> None:
    """Raises InvalidRequest, naming the flag or quoting the selector. A secret is never repeated.

    `partial` settings may be merged into a crawl's, so those that belong together need not both be given.
    """
    check_values(settings, lambda setting: setting.flag)
    if settings.login:
        login_url("http://localhost/", settings.login)
    if not partial and bool(settings.login) != bool(settings.login_fields):
        raise InvalidRequest("--login and --login-field go together: the page with the form, and what to fill in.")
    for setting, value in non_default(settings):
        for selector in filter(None, map(setting.type.selector_in, setting.values(value))):
            from nodes.crawling.html.selectors import check_selector

            try:
                check_selector(selector)
            except InvalidRequest as error:
                raise InvalidRequest(f"{setting.flag}: {error}") from None


def sends_credentials(settings: CrawlSettings) -> bool:
    return bool(settings.login) or has_credentials(_headers(settings))


def private_if_secret(start: str, settings: CrawlSettings) -> CrawlSettings:
    """A key in the start URL opens the pages as a login would, and search results would show it."""
    is_secret = settings.visibility is None and has_secret_parameter(start)
    return replace(settings, visibility="private") if is_secret else settings


def visibility_of(settings: CrawlSettings) -> Visibility:
    return settings.visibility or ("private" if sends_credentials(settings) else "public")


def access_for(start: str, settings: CrawlSettings) -> Access:
    """The crawl's headers and allowed networks. May block on DNS.

    The networks include the private addresses of the hosts that the user named: the start's and the login page's.
    """
    hostnames = {hostname_of(start), hostname_of(login_url(start, settings.login) if settings.login else start)}
    own = [address for hostname in hostnames for address in _addresses_of(hostname) if not may_connect(address, ())]
    return Access(origin_of(start), _headers(settings), tuple(sorted(_networks([*settings.allow_network, *own]))))


def host_networks(access: Access, settings: CrawlSettings) -> set[str]:
    """The allowed networks that came from looking up the crawl's hosts, and not from --allow-network."""
    return set(access.networks) - _networks(settings.allow_network)


def _networks(typed: Iterable[str]) -> set[str]:
    return {str(ip_network(network.strip(), strict=False)) for network in typed}


def _headers(settings: CrawlSettings) -> tuple[tuple[str, str], ...]:
    parts = (header.partition(":") for header in settings.headers)
    return tuple((name.strip(), value.strip()) for name, _, value in parts)


def _addresses_of(hostname: str) -> list[str]:
    if is_address(hostname):
        return [hostname]
    if is_loopback(hostname):
        return ["127.0.0.1", "::1"]
    try:
        found = socket.getaddrinfo(hostname, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return []  # The first fetch reports the failure.
    return [str(address[0]).partition("%")[0] for *_, address in found]
