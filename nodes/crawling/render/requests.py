"""Makes the requests of one rendered page with the fetcher, under the rules that hold for the crawl's own.

It runs in downloaders and site tools. It knows nothing of the browser.
"""

import asyncio
import functools
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import NamedTuple

from nodes.crawling.fetch.cookie_jar import CookieJar
from nodes.crawling.fetch.fetcher import Fetcher, FetchResult
from nodes.crawling.fetch.response import Response
from nodes.crawling.fetch.robots_file import robots_outcome
from nodes.crawling.policy.logins import LOGOUT, is_logout_url, sends_cookie
from nodes.crawling.policy.retries import is_rate_limit
from nodes.crawling.policy.robots import Robots
from nodes.crawling.render.cache import ScriptCache
from nodes.crawling.render.pacing import Pacer
from nodes.crawling.urls import host_of, hostname_of, is_loopback, normalize, origin_of
from rmi.limits import rendering as limits
from rmi.limits.crawls import HOST_DELAY_SECONDS
from rmi.limits.fetching import PAGE_BYTES
from rmi.visits import Access, Failed, RobotsFile, Skipped, Task

_METHODS = ("GET", "HEAD", "OPTIONS", "POST")
"""POST is how GraphQL and search services are read. The other methods only ever change something."""
_FETCHERS_HEADERS = (
    *("host", "user-agent", "accept-encoding", "connection", "content-length", "transfer-encoding", "upgrade"),
    *("range", "if-", "sec-", "proxy-"),
)
_DENIALS = (401, 403, 302, 303, 307, 404)
"""The statuses that a site may give once the crawl's session has ended, the surest first."""
_TOO_MUCH = Skipped("too_large", f"The page sent and received more than {limits.RENDER_BYTES // 2**20} MiB in all.")
_robots = functools.lru_cache(maxsize=16)(Robots)


class Request(NamedTuple):
    url: str
    method: str = "GET"
    headers: tuple[tuple[str, str], ...] = ()
    content: bytes = b""
    shared: bool = False
    """A script or a style sheet, which other pages will want too."""


class Network(NamedTuple):
    """What the pages that one process renders have in common."""

    fetcher: Fetcher
    pacer: Pacer
    cache: ScriptCache


class PageRequests:
    """A page has one request open to a host at a time, in the slot that the page itself was fetched in."""

    def __init__(self, network: Network, task: Task, cookies: CookieJar) -> None:
        self.problems: list[tuple[Request, Failed | Skipped]] = []
        self.denial: FetchResult | None = None
        """The answer that most likely means that the crawl's login has ended."""
        self.on_wait: Callable[[float], None] = lambda seconds: None
        """Told of each wait for a host's delay that is not the page's fault."""
        self._network, self._task, self._cookies = network, task, cookies
        self._origin = origin_of(task.url)
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._paths: Counter[str] = Counter()
        self._count = self._bytes = 0
        self._rate_limits: dict[str, Failed] = {}

    async def fetch(self, request: Request) -> FetchResult:
        """A redirect is returned to the browser, which asks again for its target."""
        result = self._refusal(request) or await self._fetch_if_allowed(request)
        if result.status in _DENIALS and origin_of(request.url) in self._task.access.login_origins:
            self.denial = min(self.denial or result, result, key=lambda denial: _DENIALS.index(denial.status or 0))
        if isinstance(result, Response):
            self._bytes += len(result.body or b"")
        elif len(self.problems) < limits.RENDER_REQUESTS:
            self.problems.append((request, result))
        return result

    def _refusal(self, request: Request) -> Skipped | None:
        self._count += 1
        self._bytes += len(request.content)
        if self._bytes > limits.RENDER_BYTES:
            return _TOO_MUCH
        if self._count > limits.RENDER_REQUESTS:
            return Skipped("too_many_requests", f"The page made more than {limits.RENDER_REQUESTS:,} requests.")
        if request.method not in _METHODS:
            return Skipped("method", "Googol makes no request that is meant to change a site.")
        if (normal := normalize(request.url)) is None or origin_of(normal) != origin_of(request.url):
            return Skipped("invalid_url", "It is not an http or https URL, or it has a password in it.")
        # Apps fetch the pages that their links lead to ahead of a click.
        access = self._task.access
        if is_logout_url(normal) and (access.login_origins or sends_cookie(name for name, _ in access.headers)):
            return LOGOUT
        return None

    async def _fetch_if_allowed(self, request: Request) -> FetchResult:
        delay = self._task.delay
        if is_loopback(hostname_of(self._task.url)) and not is_loopback(hostname_of(request.url)):
            delay = max(delay, HOST_DELAY_SECONDS)
        if not (self._task.options.ignore_robots and host_of(request.url) == host_of(self._task.url)):
            file = Request(f"{origin_of(request.url)}/robots.txt")
            rules = robots_outcome(await self._shared(file, delay, follow=True))
            if not isinstance(rules, RobotsFile):
                return rules
            robots = _robots(rules.text)
            if refusal := robots.refusal(request.url):
                return refusal
            delay = max(delay, robots.delay or 0)
        if request.shared:
            return await self._shared(request, delay)
        async with self._turns[host_of(request.url)]:
            return await self._send(request, delay)

    async def _shared(self, request: Request, delay: float, follow: bool = False) -> FetchResult:
        task, cache, host = self._task, self._network.cache, host_of(request.url)
        key = (task.crawl, task.round, self._origin, request.url)
        if result := cache.get(key):
            return result
        async with self._turns[host]:
            if not cache.get(key):
                await self._network.pacer.wait(host, self.on_wait)
            async with cache.lock(key):
                if result := cache.get(key):
                    return result
                result = await self._send(request, delay, follow)
                if self._may_keep(request, result):
                    cache.put(key, result)
                return result

    def _may_keep(self, request: Request, result: FetchResult) -> bool:
        """The site's own outages and login pages may pass. Another host that is down is not asked for every page."""
        if isinstance(result, Skipped):
            return False
        if origin_of(request.url) != self._origin:
            return True
        if isinstance(result, Failed):
            return not result.transient and not (request.shared and result.status in (401, 403))
        return not (request.shared and (result.location or result.media_type == "text/html"))

    async def _send(self, request: Request, delay: float, follow: bool = False) -> FetchResult:
        host, pacer = host_of(request.url), self._network.pacer
        if failure := self._rate_limits.get(host):
            return failure
        if self._bytes > limits.RENDER_BYTES:
            return _TOO_MUCH
        self._paths[path := request.url.partition("?")[0]] += 1
        await (pacer.wait(host, self.on_wait) if self._paths[path] <= limits.RENDER_PATH_REQUESTS else pacer.wait(host))
        pacer.start(host, delay)
        access, cookies, is_own = self._task.access, self._cookies, origin_of(request.url) == self._origin
        if not is_own and self._origin != access.origin:
            # The page of another site must not act with the crawl's credentials, nor post into its private networks.
            access = Access(networks=() if request.method == "POST" else access.networks)
            cookies = CookieJar(access)
        headers = {name.lower(): value for name, value in request.headers}
        result = await self._network.fetcher.fetch(
            request.url,
            access,
            follow=follow,
            body=PAGE_BYTES,
            headers={
                name: value
                for name, value in headers.items()
                if not name.startswith(_FETCHERS_HEADERS) and (is_own or name != "cookie")
            },
            method=request.method,
            content=request.content,
            cookies=cookies,
        )
        if isinstance(result, Failed) and is_rate_limit(result):
            self._rate_limits[host] = result
        return result
