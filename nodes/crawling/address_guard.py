"""The address guard: a crawl reaches public addresses, and only the private networks that it was given.

It runs in downloaders and site tools, before each connection.
"""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address, ip_network

_NAT64 = IPv6Network("64:ff9b::/96")
_GLOBAL_UNICAST = IPv6Network("2000::/3")


class AddressRefused(PermissionError):
    def __init__(self, address: str) -> None:
        super().__init__("refused by the address guard")
        self.address = address


def may_connect(address: str, networks: Iterable[str]) -> bool:
    """Whether an IP address is public or lies in one of the networks, which are in CIDR form."""
    try:
        target = ip_address(address.partition("%")[0])
    except ValueError:
        return False
    reached = _embedded_ipv4(target)
    allowed = (ip_network(network, strict=False) for network in networks)
    return _is_public(reached) or any(target in network or reached in network for network in allowed)


def _embedded_ipv4(address: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    """The IPv4 address that an IPv6 one stands for, if it stands for one."""
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address


def _is_public(address: IPv4Address | IPv6Address) -> bool:
    return address.is_global and not address.is_multicast and (address.version == 4 or address in _GLOBAL_UNICAST)
