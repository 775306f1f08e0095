"""Does one task of the frontier: waits for its turn at the host, fetches, and reads what came."""

import asyncio
import functools
import logging
import re
from collections.abc import Callable
from typing import NamedTuple, Self

from msgspec import structs

from nodes.crawling.fetch.fetcher import Answer, Fetcher, Response
from nodes.crawling.fetch.host_slots import HostSlots
from nodes.crawling.formats.pdf import Pdf, read_pdf
from nodes.crawling.formats.plaintext import read_markdown, read_plain
from nodes.crawling.formats.registry import body_limit, document_type
from nodes.crawling.formats.sitemaps import read_sitemap
from nodes.crawling.html.links import Inspection, LinkResolver, References
from nodes.crawling.html.parser import read_html
from nodes.crawling.parsed import ParsedDocument
from nodes.crawling.pipeline.results import outcome_of, stored_page
from nodes.crawling.policy.traps import is_generated, leads_deeper
from nodes.crawling.text import one_line
from nodes.crawling.urls import host_of
from rmi.documents import Document, DocumentType
from rmi.limits.fetching import ROBOTS_BYTES, SITEMAP_BYTES
from rmi.pages import StoredPage
from rmi.visits import Failed, Fetched, Outcome, Redirected, Returned, RobotsFile, Skipped, Task, Unchanged, Visit

log = logging.getLogger(__name__)

# A larger body is read in a thread, so that other hosts' answers are not kept waiting.
_INLINE_BYTES = 2**20
_INLINE_MARKDOWN_BYTES = 2**15
_SLOW_READERS = 2


class Processed(NamedTuple):
    visit: Visit
    page: StoredPage | None = None
    """Set when the page is to be indexed."""
    inspection: Inspection | None = None
    """Set for an HTML page when the processor was asked to inspect."""


class PageProcessor:
    """With `read_text` off, the work that only an index needs is left out. `inspect` is for link checks.

    `html_reader` takes the arguments of `read_html`.
    """

    def __init__(
        self,
        *,
        read_text: bool = True,
        inspect: bool = False,
        html_reader: Callable[..., ParsedDocument | Failed] = read_html,
    ) -> None:
        self.fetcher = Fetcher()
        self._read_text = read_text
        self._inspect = inspect
        self._read_html = html_reader
        self._slots = HostSlots()
        self._slow_readers = asyncio.Semaphore(_SLOW_READERS)

    async def __aenter__(self) -> Self:
        await self.fetcher.__aenter__()
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.fetcher.__aexit__(*error)

    async def visit(self, task: Task) -> Processed:
        """Never raises for anything that a server sends."""
        host = host_of(task.url)
        if not await self._slots.take(host, task.connections):
            return _visited(task, Returned())
        pause = False
        # The turn lasts until the body is read, so that bodies cannot pile up behind a slow reader.
        try:
            visited = await self._visit(task)
            pause = _pauses_host(visited.visit.outcome)
            return visited
        except Exception as error:
            log.exception("Cannot read %s", task.url)
            return _visited(task, Failed("unreadable", f"Googol could not read it ({type(error).__name__})."))
        finally:
            self._slots.give_back(host, send_away=pause)

    async def _visit(self, task: Task) -> Processed:
        if task.kind == "page":
            limit = body_limit if self._read_text else _limit_for_links
            answer = await self.fetcher.fetch(task.url, task.access, body=limit, headers=_conditions(task))
            return await self._page(task, answer) if isinstance(answer, Response) else _visited(task, answer)
        answer = await self.fetcher.fetch(task.url, task.access, follow=True, body=SITEMAP_BYTES)
        if task.kind == "robots":
            return _visited(task, _robots_outcome(answer), answer)
        if not isinstance(answer, Response):
            return _visited(task, answer)
        async with self._slow_readers:
            return _visited(task, await asyncio.to_thread(read_sitemap, answer.url, answer.body or b""), answer)

    async def _page(self, task: Task, response: Response) -> Processed:
        if response.location:
            return _visited(task, Redirected(response.status, response.location), response)
        if response.status == 304:
            unasked = Failed("http_304", "The server answered 304 Not Modified to a first request.", 304)
            return _visited(task, Unchanged() if task.etag or task.modified else unasked, response)
        if not self._read_text and body_limit(response) and response.body is None:
            response.body = response.url.encode()  # A PDF that was left unread is no copy of another.
            return self._conclude(
                task, response, ParsedDocument(Document("", "", "pdf"), References([]), LinkResolver(task.url))
            )
        kind = document_type(response)
        if kind is None:
            return _visited(task, _unwanted(response), response)
        if not response.body or response.body.isspace():
            return _visited(task, Skipped("empty", "The server sent an empty page.", response.status), response)
        if kind == "pdf":
            async with self._slow_readers:
                pdf = await read_pdf(response.body)
            parsed = (
                ParsedDocument(pdf.document, References(pdf.links), LinkResolver(task.url))
                if isinstance(pdf, Pdf)
                else pdf
            )
            return self._conclude(task, response, parsed)
        if len(response.body) > (_INLINE_MARKDOWN_BYTES if kind == "markdown" else _INLINE_BYTES):
            async with self._slow_readers:
                return await asyncio.to_thread(self._read, task, response, kind)
        return self._read(task, response, kind)

    def _read(self, task: Task, response: Response, kind: DocumentType) -> Processed:
        charset, text = response.decoded()
        if kind == "text":
            return self._conclude(task, response, read_plain(task.url, text))
        if kind == "markdown":
            return self._conclude(task, response, read_markdown(task.url, text))
        read = functools.partial(
            self._read_html, task.url, text, charset, content=task.options.content, inspect=self._inspect
        )
        # The trap rules need the text of some pages even when no index does.
        with_text = self._read_text or is_generated(task.url)
        visited = self._conclude(task, response, read(with_text=with_text))
        outcome = visited.visit.outcome
        if not with_text and isinstance(outcome, Fetched) and leads_deeper(task.url, outcome.links):
            return self._conclude(task, response, read(with_text=True))
        return visited

    def _conclude(self, task: Task, response: Response, parsed: ParsedDocument | Failed | Skipped) -> Processed:
        if not isinstance(parsed, ParsedDocument):
            return _visited(task, structs.replace(parsed, status=response.status), response)
        outcome = outcome_of(task, response, parsed)
        indexed = self._read_text and isinstance(outcome, Fetched) and not outcome.unindexed
        page = stored_page(task, outcome, parsed) if indexed and isinstance(outcome, Fetched) else None
        return Processed(_visited(task, outcome, response).visit, page, parsed.inspection)


def _visited(task: Task, outcome: Outcome, answer: Answer | None = None) -> Processed:
    seconds = answer.seconds if isinstance(answer, Response) else 0.0
    return Processed(Visit(task.crawl, task.round, task.url, task.kind, outcome, seconds))


def _conditions(task: Task) -> dict[str, str]:
    conditions = {"if-modified-since": task.modified} if task.modified else {}
    if task.etag:
        # Apache adds the coding to the ETag that it sends, and then knows only the ETag without it.
        bare = re.sub(r'-(?:gzip|br)"$', '"', task.etag)
        conditions["if-none-match"] = task.etag if bare == task.etag else f"{task.etag}, {bare}"
    return conditions


def _limit_for_links(response: Response) -> int | None:
    return None if response.media_type.endswith("pdf") or response.url.endswith(".pdf") else body_limit(response)


def _pauses_host(outcome: Outcome) -> bool:
    if not isinstance(outcome, Failed):
        return False
    return outcome.status == 429 or outcome.retry_after is not None or outcome.reason in ("unreachable", "dns")


def _unwanted(response: Response) -> Skipped:
    what = f"Its type is {one_line(response.media_type)}" if response.body is None else "It is binary data"
    return Skipped("content_type", f"{what}. Only HTML, plain text, Markdown and PDF are indexed.", response.status)


def _robots_outcome(answer: Answer) -> Outcome:
    """RFC 9309: a file that is unavailable allows everything, and one that is unreachable nothing for now."""
    if isinstance(answer, Response):
        body = answer.body or b""
        if len(body) > ROBOTS_BYTES:
            body = body[: max(body.rfind(b"\n", 0, ROBOTS_BYTES), body.rfind(b"\r", 0, ROBOTS_BYTES), 0)]
        return RobotsFile(body.decode("utf-8-sig", errors="replace"))
    if answer.status and 300 <= answer.status < 500 and answer.status not in (408, 429):
        return RobotsFile("")
    return answer
