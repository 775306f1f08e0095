"""Fetching a list of URLs to see which of them match a pattern."""

import asyncio
import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Literal, TextIO

from msgspec import Struct
from msgspec.structs import replace

from nodes.crawling.fetch.fetcher import Response
from nodes.crawling.formats.pdf import Pdf, read_pdf
from nodes.crawling.formats.registry import body_limit, document_type
from nodes.crawling.frontier import CrawlView, Frontier
from nodes.crawling.pipeline.processor import PageProcessor
from nodes.crawling.policy.retries import is_unanswered
from nodes.crawling.seed import over_http
from nodes.crawling.settings import check_settings
from nodes.crawling.urls import TypedURL, hostname_of, is_loopback, parse_typed
from nodes.tools.driver import ANSWERED, EntryChanges, drive, impatient
from nodes.tools.list_access import Reach
from nodes.tools.pattern import Pattern
from nodes.tools.run import Run
from rmi.crawls import CrawlSettings
from rmi.errors import InvalidRequest, InvalidURL
from rmi.limits import tools as limits
from rmi.limits.fetching import CONNECTIONS, PAGE_BYTES
from rmi.visits import Access, Failed, Outcome, Redirected, Skipped, Task, Visit

_CREDENTIALS = re.compile(r"^(\w+://)?[^/?#]*@")
_HOSTS_FOR_A_JOB = 8
_LABEL = "http://list.invalid/"
"""The frontier knows each crawl by a URL. This one is never requested."""


class Finding(Struct, frozen=True):
    url: str
    """As it was listed, less any password."""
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
            run.give([finding])
            run.done += 1

        listed = list(dict.fromkeys(filter(None, map(str.strip, urls))))
        run.total = len(listed)
        if fetcher:
            await _search_with(fetcher, sought, listed, conclude, jobs)
        else:
            await _ListSearch(sought, conclude, settings, jobs).search(listed)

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


class _ListSearch:
    def __init__(self, pattern: Pattern, conclude: _Conclude, settings: CrawlSettings, jobs: int) -> None:
        self._pattern, self._conclude, self._settings, self._jobs = pattern, conclude, settings, jobs
        self._frontier = Frontier()
        self._processor = PageProcessor(read_text=False)
        self._reach = Reach(settings)
        self._lines: dict[str, str] = {}
        self._waiting: dict[str, list[tuple[str, TypedURL]]] = defaultdict(list)
        """The listed URLs that wait for each URL's answer, which after a redirect is not their own."""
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
                self._reach.allow(typed)
        if not self._settings.connections and all(map(is_loopback, hosts)):
            # Politeness is owed to other people's servers.
            self._settings = replace(self._settings, connections=min(self._jobs, CONNECTIONS))
        self._later.extend(hosts.values())
        self._crawl = self._add_urls([])
        async with self._processor:
            await drive(self._frontier, self._crawl, impatient(self._step), self._on_change, self._jobs)

    def _add_urls(self, urls: list[str]) -> CrawlView:
        return self._frontier.add_urls(_LABEL, dict.fromkeys(urls, ""), self._settings, Access())

    async def _step(self, task: Task) -> Visit:
        return await self._reach.visit(task, self._visit)

    async def _visit(self, task: Task) -> Visit:
        if task.kind != "page":
            return (await self._processor.visit(task)).visit
        answer = await self._processor.fetcher.fetch(task.url, task.access, body=_body_limit)
        if not isinstance(answer, Response):
            return Visit(task.crawl, task.round, task.url, task.kind, answer)
        return Visit(task.crawl, task.round, task.url, task.kind, await self._read(answer), answer.seconds)

    async def _read(self, response: Response) -> Outcome:
        if response.location:
            return Redirected(response.status, response.location)
        kind = document_type(response)
        if kind == "pdf":
            if not isinstance(pdf := await read_pdf(response.body or b""), Pdf):
                return pdf
            content = pdf.document.text
        else:
            content = response.decoded()[1]
        if self._pattern.is_quick(len(content)):
            found = self._pattern.search(content, kind == "html")
        else:
            found = await asyncio.to_thread(self._pattern.search, content, kind == "html")
        if isinstance(found, Failed):
            return found
        if found is not None:
            self._lines[response.url] = found
        return Skipped(ANSWERED, "", response.status)

    def _on_change(self, changes: EntryChanges) -> None:
        for url in [url for entry, urls in changes if entry.state != "queued" for url in urls]:
            for listed, typed in self._waiting.pop(url, ()):
                self._settle(listed, typed, url)
        # Hosts take turns, so a frontier that had them all would read every robots.txt before any page.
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
        way = "" if end == typed.url else f"It redirects to {end}. "
        failure = Failed(entry.reason, way + (entry.detail or "It redirects too often."), entry.status)
        if typed.guessed_https and not way and is_unanswered(failure):
            typed = typed._replace(url=over_http(end), guessed_https=False)
            self._reach.allow(typed)
            self._add_urls([typed.url])
            self._settle(listed, typed, typed.url)
            return
        self._conclude(listed, self._lines.get(end) if entry.reason == ANSWERED else failure)
        self._unsettled[hostname := hostname_of(typed.url)] -= 1
        if not self._unsettled[hostname]:
            del self._unsettled[hostname]


def _body_limit(response: Response) -> int:
    """Scripts, styles and data can be searched too, though a crawl would leave them unread."""
    return body_limit(response) or PAGE_BYTES
