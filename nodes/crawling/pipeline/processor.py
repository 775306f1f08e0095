"""Does one task of the frontier: waits for a slot at the host, fetches the URL and parses the response.

It runs in downloaders and site tools.
"""

import asyncio
import logging
import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple, Self

from msgspec.structs import replace

from nodes.crawling.fetch.cookie_jar import CookieJar
from nodes.crawling.fetch.fetcher import Fetcher, FetchResult
from nodes.crawling.fetch.host_slots import HostSlots
from nodes.crawling.fetch.response import Response
from nodes.crawling.fetch.robots_file import robots_outcome
from nodes.crawling.formats.isolation import parse_isolated
from nodes.crawling.formats.registry import FORMATS, HTML, XHTML, Format, body_limit, declared_format, format_of
from nodes.crawling.formats.sitemaps import parse_sitemap
from nodes.crawling.parsed import Inspection, ParsedDocument, ParseResult, References, Source
from nodes.crawling.pipeline.rendering import Rendering, wants_browser, without_validators
from nodes.crawling.pipeline.results import outcome_of, stored_page, unchanged_outcome
from nodes.crawling.pipeline.visitor import Visitor
from nodes.crawling.policy.logins import has_credentials
from nodes.crawling.policy.trap_signature import is_generated, leads_deeper
from nodes.crawling.text import label
from nodes.crawling.urls import host_of, page_url
from rmi.documents import Document
from rmi.hash_routes import route_of, without_fragment
from rmi.limits.fetching import ISOLATED_PARSERS, SITEMAP_BYTES
from rmi.pages import StoredPage
from rmi.visits import Failed, Fetched, Outcome, Redirected, Returned, SignedOut, Skipped, Task, Visit

_log = logging.getLogger(__name__)


class Processed(NamedTuple):
    visit: Visit
    page: StoredPage | None = None
    """Set when the page is to be indexed."""
    inspection: Inspection | None = None
    """Set for an HTML page when the processor was asked to inspect."""
    denial: FetchResult | None = None
    """An answer to a rendered page's scripts that may mean that the login has ended."""

    @classmethod
    def of(cls, task: Task, outcome: Outcome, response: FetchResult | None = None) -> "Processed":
        seconds = response.seconds if isinstance(response, Response) else 0.0
        return cls(Visit(task.crawl, task.round, task.url, task.kind, outcome, seconds))


class PageProcessor:
    """With `read_text` off, the work that only an index needs is left out. `inspect` is for link checks.

    A tool that wants something else from a page overrides `body_limit` and `read`. Use it in `async with`, which
    stops the browser if it started one. `data` is the folder whose settings may name that browser.
    """

    def __init__(
        self, fetcher: Fetcher, *, read_text: bool = True, inspect: bool = False, data: Path | None = None
    ) -> None:
        self._fetcher = fetcher
        self._read_text = read_text
        self._inspect = inspect
        self._slots = HostSlots()
        self._slow_parsers = asyncio.Semaphore(ISOLATED_PARSERS)
        self._rendering = Rendering(fetcher, data)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self._rendering.close()

    async def visit(self, task: Task) -> Processed:
        """Raises only when it is cancelled.

        After a transient failure, a refused password or an ended session, the host's waiting tasks come back Returned.
        """
        host = host_of(task.url)
        if not await self._slots.acquire(host, task.connections):
            return Processed.of(task, Returned())
        others_would_fail = False
        # The slot is kept until the body is parsed, so that bodies cannot pile up behind a slow parser.
        try:
            await self._rendering.take_turn(task)
            visitor = Visitor(self._fetcher, task)
            step = {"page": self._visit_page, "login": self._sign_in}.get(task.kind, self._visit_site_file)
            processed = await step(task, visitor)
            outcome = processed.visit.outcome
            others_would_fail = isinstance(outcome, SignedOut) or (
                isinstance(outcome, Failed) and _affects_host(task, outcome)
            )
            cookies, check, as_guest = visitor.cookies.changes(), visitor.new_check, visitor.as_guest
            if cookies or check or as_guest:
                visit = replace(processed.visit, cookies=cookies, new_check=check, as_guest=as_guest)
                return processed._replace(visit=visit)
            return processed
        except (asyncio.CancelledError, KeyboardInterrupt, GeneratorExit):
            raise
        except BaseException as error:  # A panic in a Rust library is not an Exception.
            _log.exception("Cannot read %s", task.url)
            return Processed.of(task, Failed("unreadable", f"Googol could not read it ({type(error).__name__})."))
        finally:
            self._slots.release(host, dismiss_waiters=others_would_fail)

    def body_limit(self, response: Response) -> int | None:
        """The most bytes to download, given the headers. None leaves the body unread."""
        return None if self._skips_body(response) else body_limit(response)

    async def read(self, task: Task, response: Response, cookies: CookieJar) -> Processed:
        """Makes the outcome of a 2xx response."""
        if self._skips_body(response):
            result: ParseResult = ParsedDocument(Document("", ""), References())
        elif (format := format_of(response)) is None:
            result = _unsupported(response)
        elif not response.body or response.body.isspace():
            result = Skipped("empty", "The server sent an empty page.")
        else:
            # The trap rules need the text of some pages even when no index does.
            with_text = self._read_text or is_generated(task.url)
            result = await self.parse(format, task, response, with_text=with_text)
            if not with_text and isinstance(result, ParsedDocument) and leads_deeper(task.url, result.references.links):
                result = await self.parse(format, task, response)
            if format in (HTML, XHTML) and isinstance(result, ParsedDocument) and wants_browser(task, result):
                return await self._render(format, task, response, result, cookies)
        if response.url != task.url and "#" in task.url:
            # The document is no app, so the route is only a fragment of it.
            return Processed.of(task, Redirected(response.status, response.url), response)
        return self._processed(task, response, result)

    async def _render(
        self, format: Format, task: Task, response: Response, served: ParsedDocument, cookies: CookieJar
    ) -> Processed:
        async def parse(markup: bytes) -> ParseResult:
            return await self.parse(format, task, replace(response, body=markup, charset="utf-8"), rendered=True)

        result, rendered, problem, denial = await self._rendering.read(task, response, served, cookies, parse)
        processed = self._processed(task, replace(without_validators(response), url=task.url), result)
        return processed._replace(
            visit=replace(processed.visit, rendered=rendered, browser_problem=problem), denial=denial
        )

    def _processed(self, task: Task, response: Response, result: ParseResult | Redirected) -> Processed:
        if not isinstance(result, ParsedDocument):
            return Processed.of(task, replace(result, status=result.status or response.status), response)
        outcome, page = outcome_of(task, response, result), None
        if self._read_text and isinstance(outcome, Fetched) and not outcome.unindexed:
            page = stored_page(task, outcome, result, response.filename)
        return Processed(Processed.of(task, outcome, response).visit, page, result.inspection)

    async def parse(
        self, format: Format, task: Task, response: Response, *, with_text: bool = True, rendered: bool = False
    ) -> ParseResult:
        body = response.body or b""
        source = Source(
            task.url, body, response.charset, response.filename, task.options, with_text, self._inspect, rendered
        )
        if len(body) <= format.inline_bytes and not format.is_risky(body):
            return format.parser(source)
        async with self._slow_parsers:
            return await parse_isolated(format, source)

    def _skips_body(self, response: Response) -> bool:
        """A tool that only lists URLs does not download binary documents."""
        if self._read_text or self._inspect:
            return False
        return (declared := declared_format(response)) is not None and bool(declared.magic)

    async def _sign_in(self, task: Task, visitor: Visitor) -> Processed:
        from nodes.crawling.pipeline.sign_in import SignIn, check_headers

        assert task.login is not None
        outcome = await (SignIn(task, visitor).run() if task.login.fields else check_headers(task.login, visitor))
        return Processed.of(task, outcome)

    async def _visit_page(self, task: Task, visitor: Visitor) -> Processed:
        response = await visitor.fetch_page(without_fragment(task.url), self.body_limit, _conditions(task))
        if interruption := await visitor.confirm_session(response):
            return Processed.of(task, interruption, response)
        if not isinstance(response, Response):
            return Processed.of(task, response)
        if response.location:
            return Processed.of(
                task, Redirected(response.status, _with_route(response.location, task, response)), response
            )
        if response.status != 304:
            processed = _set_apart(await self.read(task, response, visitor.cookies), visitor.logout_links)
            interruption = await visitor.confirm_session(processed.denial) if processed.denial else None
            return Processed.of(task, interruption, response) if interruption else processed
        if task.etag or task.modified:
            return Processed.of(task, unchanged_outcome(task, response), response)
        return Processed.of(task, Failed("http_304", "The server answered 304 Not Modified to a first request.", 304))

    async def _visit_site_file(self, task: Task, visitor: Visitor) -> Processed:
        """For robots.txt and sitemaps."""
        response = await visitor.fetch(task.url, follow=True, body=SITEMAP_BYTES)
        if task.kind == "robots":
            return Processed.of(task, robots_outcome(response), response)
        if interruption := await visitor.confirm_session(response):
            return Processed.of(task, interruption, response)
        if not isinstance(response, Response):
            return Processed.of(task, response)
        async with self._slow_parsers:
            outcome = await asyncio.to_thread(parse_sitemap, response.url, response.body or b"")
        return Processed.of(task, outcome, response)


def _affects_host(task: Task, failure: Failed) -> bool:
    """Whether the next request to the host would probably fail too."""
    is_refused = failure.status == 401 and has_credentials(task.access.headers)
    return failure.transient or failure.reason == "dns" or is_refused


def _set_apart(processed: Processed, logout_links: Collection[str]) -> Processed:
    page = processed.visit.outcome
    if not logout_links or not isinstance(page, Fetched):
        return processed
    links, nofollow = ([url for url in urls if url not in logout_links] for urls in (page.links, page.nofollow))
    page = replace(page, links=links, nofollow=nofollow, logout_links=sorted(logout_links))
    return processed._replace(visit=replace(processed.visit, outcome=page))


def _with_route(target: str, task: Task, redirect: Response) -> str:
    """As in browsers, a redirect keeps the hash route unless it names another."""
    return page_url(target + (route_of(redirect.headers["location"]) or route_of(task.url))) or target


def _conditions(task: Task) -> dict[str, str]:
    conditions = {"if-modified-since": task.modified} if task.modified else {}
    if task.etag:
        # Apache adds the content coding to the ETag that it sends, and then recognises only the ETag without it.
        bare = re.sub(r'-(?:gzip|br)"$', '"', task.etag)
        conditions["if-none-match"] = task.etag if bare == task.etag else f"{task.etag}, {bare}"
    return conditions


def _unsupported(response: Response) -> Skipped:
    what = f"Its type is {label(response.media_type)}" if response.body is None else "It is binary data"
    *names, last = (format.name for format in FORMATS)
    return Skipped("content_type", f"{what}. Only {', '.join(names)} and {last} are indexed.")
