"""The `grep` site tool: fetches a list of URLs to see which of them match a pattern."""

import asyncio
import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Literal, TextIO

from msgspec import Struct
from msgspec.structs import replace

from nodes.crawling.fetch.cookie_jar import CookieJar
from nodes.crawling.fetch.fetcher import Fetcher
from nodes.crawling.fetch.response import Response
from nodes.crawling.formats.registry import HTML, XHTML, body_limit, format_of
from nodes.crawling.frontier import CrawlView, Frontier
from nodes.crawling.parsed import ParsedDocument
from nodes.crawling.pipeline.processor import PageProcessor, Processed
from nodes.crawling.policy.logins import login_url
from nodes.crawling.policy.retries import is_unanswered
from nodes.crawling.seed import over_http
from nodes.crawling.settings import check_settings
from nodes.crawling.text import decode
from nodes.crawling.urls import TypedURL, hostname_of, is_loopback, origin_of, parse_typed
from nodes.tools.driver import ANSWERED, EntryChanges, drive, without_long_pauses
from nodes.tools.list_access import ListAccess
from nodes.tools.pattern import Pattern
from nodes.tools.run import Run
from rmi.crawls import CrawlSettings
from rmi.errors import InvalidRequest, InvalidURL
from rmi.limits import tools as limits
from rmi.limits.fetching import CONNECTIONS, PAGE_BYTES
from rmi.visits import Access, Failed, Skipped, Task, Visit

_CREDENTIALS = re.compile(r"^(\w+://)?[^/?#]*@")
_HOSTS_FOR_A_JOB = 8
_LABEL = "http://list.invalid/"
"""The frontier knows each crawl by a URL. This one is never requested."""


class Finding(Struct, frozen=True):
    url: str
    """As it was listed, without any password."""
    state: Literal["matched", "unmatched", "failed"]
    detail: str = ""
    """The matching line, or why the URL failed."""


_Conclude = Callable[[str, str | Failed | None], None]
"""Takes a URL as listed, with its matching line, its failure, or None for no match."""


def grep(
    pattern: Pattern | str,
    urls: Iterable[str],
    output: TextIO | None = None,
    fetcher: Callable[[str], str] | None = None,
    *,
    invert: bool = False,
    jobs: int = limits.GREP_JOBS,
    settings: CrawlSettings | None = None,
) -> Run[Finding]:
    """Starts a search whose results are one finding for each distinct URL. Those that match also go to `output`.

    A `fetcher` takes the place of Googol's, with its robots.txt and politeness. It is called on `jobs` threads with
    each URL as listed, and returns the page's HTML or raises.
    """
    if not 1 <= jobs <= limits.MOST_GREP_JOBS:
        raise InvalidRequest(f"--jobs must be from 1 to {limits.MOST_GREP_JOBS}, not {jobs}.")
    check_settings(settings := settings or CrawlSettings())
    sought = Pattern(pattern) if isinstance(pattern, str) else pattern

    async def work(run: Run[Finding]) -> None:
        def conclude(listed: str, found: str | Failed | None) -> None:
            url = _CREDENTIALS.sub(r"\1", listed)
            if isinstance(found, Failed):
                finding = Finding(url, "failed", found.detail)
            else:
                finding = Finding(url, "matched" if (found is None) == invert else "unmatched", found or "")
            if output and finding.state == "matched":
                print(url, file=output, flush=True)
            run.add([finding])
            run.done += 1

        listed = list(dict.fromkeys(filter(None, map(str.strip, urls))))
        run.total = len(listed)
        if fetcher:
            await _search_with(fetcher, sought, listed, conclude, jobs)
        else:
            async with Fetcher() as http:
                await _ListSearch(_Matcher(http, sought), conclude, settings, jobs).search(listed)

    return Run(work)


async def _search_with(
    fetcher: Callable[[str], str], pattern: Pattern, urls: list[str], conclude: _Conclude, jobs: int
) -> None:
    def search(url: str) -> str | Failed | None:
        try:
            content = fetcher(url)
        except Exception as error:
            return Failed("fetcher", f"{type(error).__name__}: {error}")
        return pattern.search(content)

    async def work_through(waiting: Iterable[str]) -> None:
        for url in waiting:
            conclude(url, await asyncio.to_thread(search, url))

    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(jobs))
    await asyncio.gather(*map(work_through, [iter(urls)] * jobs))


class _Matcher(PageProcessor):
    """Searches each response in place of parsing it. A binary document is searched by its text."""

    def __init__(self, fetcher: Fetcher, pattern: Pattern) -> None:
        super().__init__(fetcher)
        self._pattern = pattern
        self.lines: dict[str, str] = {}
        """The first matching line of each URL that has one."""

    def body_limit(self, response: Response) -> int:
        """Scripts, styles and data can be searched too, though a crawl would leave them unread."""
        return body_limit(response) or PAGE_BYTES

    async def read(self, task: Task, response: Response, cookies: CookieJar) -> Processed:
        format = format_of(response)
        is_html = format in (HTML, XHTML)
        if format is None or not format.magic:
            content = decode(response.body or b"", response.charset, is_html=is_html)
        elif isinstance(parsed := await self.parse(format, task, response), ParsedDocument):
            content = parsed.document.text
        else:
            return Processed.of(task, parsed, response)
        if self._pattern.is_quick(len(content)):
            found = self._pattern.search(content, is_html)
        else:
            found = await asyncio.to_thread(self._pattern.search, content, is_html)
        if isinstance(found, str):
            self.lines[task.url] = found
        outcome = found if isinstance(found, Failed) else Skipped(ANSWERED, "", response.status)
        return Processed.of(task, outcome, response)


class _ListSearch:
    def __init__(self, matcher: _Matcher, conclude: _Conclude, settings: CrawlSettings, jobs: int) -> None:
        self._matcher, self._conclude, self._settings, self._jobs = matcher, conclude, settings, jobs
        self._frontier = Frontier()
        self._site = ""
        self._access = ListAccess(settings)
        self._waiting: dict[str, list[tuple[str, TypedURL]]] = defaultdict(list)
        """The listed URLs that wait for each URL's outcome, which after a redirect is not their own."""
        self._later: deque[list[tuple[str, TypedURL]]] = deque()
        """By host, those that the frontier has not been given yet."""
        self._unsettled: dict[str, int] = {}
        """How many are left of each host that it has been given."""

    async def search(self, urls: list[str]) -> None:
        hosts: dict[str, list[tuple[str, TypedURL]]] = defaultdict(list)
        for listed in urls:
            try:
                typed = parse_typed(listed)
            except InvalidURL as error:
                self._conclude(listed, Failed("invalid_url", str(error)))
            else:
                hosts[hostname_of(typed.url)].append((listed, typed))
                self._access.allow(typed)
        if not self._settings.connections and all(map(is_loopback, hosts)):
            # A loopback server is the user's own, so the polite default does not apply.
            self._settings = replace(self._settings, connections=min(self._jobs, CONNECTIONS))
        if self._settings.login and hosts:
            self._site = self._login_site([typed.url for host in hosts.values() for _, typed in host])
        self._later.extend(hosts.values())
        self._crawl = self._add_urls([])
        await drive(self._frontier, self._crawl, without_long_pauses(self._step), self._on_change, self._jobs)

    def _login_site(self, urls: list[str]) -> str:
        """The start page for the login: that of the login page's origin if it is listed, or else of the first URL."""
        login = login_url(urls[0], self._settings.login or "")
        self._access.allow(parse_typed(login))
        return origin_of(next((url for url in urls if origin_of(url) == origin_of(login)), urls[0])) + "/"

    def _add_urls(self, urls: list[str]) -> CrawlView:
        return self._frontier.add_urls(_LABEL, dict.fromkeys(urls, ""), self._settings, Access(), site=self._site)

    async def _step(self, task: Task) -> Visit:
        return await self._access.visit(task, self._visit)

    async def _visit(self, task: Task) -> Visit:
        return (await self._matcher.visit(task)).visit

    def _on_change(self, changes: EntryChanges) -> None:
        for url in [url for entry, urls in changes if entry.state != "queued" for url in urls]:
            for listed, typed in self._waiting.pop(url, ()):
                self._settle(listed, typed, url)
        # Hosts are served in rotation, so a frontier that had them all would read every robots.txt before any page.
        while self._later and len(self._unsettled) < _HOSTS_FOR_A_JOB * self._jobs:
            host = self._later.popleft()
            self._unsettled[hostname_of(host[0][1].url)] = len(host)
            self._add_urls([typed.url for _, typed in host])
            for listed, typed in host:
                self._settle(listed, typed, typed.url)

    def _settle(self, listed: str, typed: TypedURL, url: str) -> None:
        end, entry = self._crawl.destination(url)
        if entry.state == "queued":
            self._waiting[end].append((listed, typed))
            return
        redirect = "" if end == typed.url else f"It redirects to {end}. "
        failure = Failed(entry.reason, redirect + (entry.detail or "It redirects too often."), entry.status)
        if typed.guessed_https and not redirect and is_unanswered(failure):
            typed = typed._replace(url=over_http(end), guessed_https=False)
            self._access.allow(typed)
            self._add_urls([typed.url])
            self._settle(listed, typed, typed.url)
            return
        self._conclude(listed, self._matcher.lines.get(end) if entry.reason == ANSWERED else failure)
        self._unsettled[hostname := hostname_of(typed.url)] -= 1
        if not self._unsettled[hostname]:
            del self._unsettled[hostname]
