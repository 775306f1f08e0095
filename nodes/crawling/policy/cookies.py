"""A crawl's cookies: which domains a host shares them with, and how many are kept (RFC 6265).

The frontier holds them, sends each task those of its host, and takes back what the responses changed.
"""

from collections.abc import Iterable

from nodes.crawling.policy.scope import domain_of
from rmi.limits import sessions as limits
from rmi.visits import Cookie


def cookie_host(hostname: str) -> str:
    """The domain of a host's own cookies. Python's cookie jar needs it to have a dot and no colon."""
    return hostname if "." in hostname else f"{hostname.replace(':', '-')}.local"


def domain_matches(hostname: str, domain: str) -> bool:
    """Whether a cookie of that domain is for the host. No cookie is for a whole public suffix."""
    if not domain.startswith("."):
        return domain == cookie_host(hostname)
    return domain == f".{hostname}" or (hostname.endswith(domain) and domain.endswith(f".{domain_of(hostname)}"))


class CookieStore:
    def __init__(self) -> None:
        self._domains: dict[str, dict[tuple[str, str], Cookie]] = {}
        """By domain, and then by name and path. In both, the next to be evicted comes first."""
        self._count = 0

    def __len__(self) -> int:
        return self._count

    def of_host(self, hostname: str) -> tuple[Cookie, ...]:
        labels = hostname.split(".")
        parents = ("." + ".".join(labels[first:]) for first in range(len(labels)))
        cookies: list[Cookie] = []
        for domain in (cookie_host(hostname), *parents):
            if kept := self._domains.pop(domain, None):
                self._domains[domain] = kept
                cookies += kept.values()
        return tuple(cookies)

    def update(self, changes: Iterable[Cookie]) -> None:
        for cookie in changes:
            kept = self._domains.pop(cookie.domain, {})
            self._count -= len(kept)
            kept.pop((cookie.name, cookie.path), None)
            if cookie.expires != 0:
                kept[cookie.name, cookie.path] = cookie
            if len(kept) > limits.DOMAIN_COOKIES:
                del kept[next(iter(kept))]
            if kept:
                self._domains[cookie.domain] = kept
                self._count += len(kept)
            while self._count > limits.CRAWL_COOKIES:
                self._count -= len(self._domains.pop(next(iter(self._domains))))
