"""Which proxy a request goes through, by the usual environment variables. For every process that makes requests."""

import contextlib
import urllib.request
from ipaddress import ip_address, ip_network

from nodes.crawling.urls import host_of, hostname_of, is_address, is_loopback, normalize


def proxy_for(url: str) -> str | None:
    """The proxy's URL, or None for a direct connection.

    Follows HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and NO_PROXY, which may list networks in CIDR form. A loopback host is
    always reached directly.
    """
    proxies = urllib.request.getproxies_environment()
    target = normalize(url)
    proxy = target and (proxies.get(target.partition(":")[0]) or proxies.get("all"))
    if not target or not proxy or _is_exempt(target, proxies):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _is_exempt(url: str, proxies: dict[str, str]) -> bool:
    hostname = hostname_of(url)
    if is_loopback(hostname) or urllib.request.proxy_bypass_environment(host_of(url), proxies):  # type: ignore[attr-defined]
        return True
    for network in proxies.get("no", "").split(",") if is_address(hostname) else ():
        with contextlib.suppress(ValueError):
            if ip_address(hostname) in ip_network(network.strip(), strict=False):
                return True
    return False
