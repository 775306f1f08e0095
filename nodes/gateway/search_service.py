"""Searches, suggestions, link lists and stored pages, in the gateway."""

import contextlib
import functools
import time
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from typing import TypeVar

from msgspec.structs import replace

from nodes.crawling.seed import other_slash, spellings
from nodes.gateway.routing import Route, Router
from nodes.gateway.search_context import SearchContexts
from nodes.gateway.search_log import SearchLog
from nodes.searching import coordinator, suggestions
from rmi.admission import BUSY, Admission
from rmi.documents import Document, IndexedPage
from rmi.errors import Busy, InvalidRequest, NotFound
from rmi.limits.cluster import QUEUE_SECONDS
from rmi.pages import PageChunk, partition_of
from rmi.searches import LinkList, Passage, SearchReply, SearchRequest
from rmi.transport import caller_address

T = TypeVar("T")
_REMEMBERED_ROUTES = 4096


class SearchService:
    """Implements `rmi.contracts.Searches`. Every query passes admission control."""

    def __init__(self, router: Router, log: SearchLog, contexts: SearchContexts) -> None:
        self.answered = 0
        self.seconds = 0.0
        self._router = router
        self._log = log
        self._contexts = contexts
        self._admission = Admission()
        # Replicas merge segments at different times, so their scores differ slightly. A search's later pages go to
        # the replicas that served its first, so that paging shows each match once.
        self._chosen: Callable[[int], dict[int, str]] = functools.lru_cache(_REMEMBERED_ROUTES)(lambda words: {})

    def search(self, request: SearchRequest) -> SearchReply:
        began = time.perf_counter()
        chosen = self._chosen(hash(request.words))
        with self._admitted("search", request.words, request.page) as route:
            if request.page > 1:
                route.chosen.update(chosen)
            reply = coordinator.search(request, route, self._contexts(request.guest))
        chosen.update(route.chosen)
        if request.submitted and not request.prefix and request.page == 1:
            self._log.record_search(request, reply.total)
        seconds = time.perf_counter() - began
        self.answered += 1
        self.seconds += seconds
        return replace(reply, took_ms=round(seconds * 1000, 2))

    def suggest(self, words: str, guest: bool) -> list[str]:
        with self._admitted("suggest", words) as route:
            return suggestions.suggest(words, route, guest)

    def passages(self, request: SearchRequest) -> list[Passage]:
        with self._admitted("passages", request.words) as route:
            return coordinator.passages(request, route, self._contexts(request.guest))

    def backlinks(self, url: str, page: int, guest: bool) -> LinkList:
        with self._admitted("links") as route:
            return _by_any_spelling(url, lambda u: route.ask_any(lambda _, barrel: barrel.backlinks(u, page, guest)))

    def outlinks(self, url: str, page: int, guest: bool) -> LinkList:
        with self._admitted("links") as route:
            return _by_any_spelling(url, lambda u: route.ask_any(lambda _, barrel: barrel.outlinks(u, page, guest)))

    def document(self, url: str, guest: bool) -> Document:
        return self.page(url, guest).document

    def page(self, url: str, guest: bool) -> IndexedPage:
        with self._admitted("document") as route:
            return _by_any_spelling(url, lambda spelling: _document(route, spelling, guest))

    def export_pages(self, partition: int, after: int) -> PageChunk:
        count = self._router.partitions
        if not 0 <= partition < count:
            raise InvalidRequest(f"There is no partition {partition}: the cluster has {count}.")
        chunk = self._router.route().ask(lambda _, barrel: barrel.read_pages(after), [partition])[partition]
        return PageChunk([page for page in chunk.pages if partition_of(page.url, count) == partition], chunk.after)

    @contextlib.contextmanager
    def _admitted(self, kind: str, words: str = "", page: int = 1) -> Iterator[Route]:
        """Waits for a slot or raises Busy, and gives the query's route. Each kind of query has flows of its own."""
        queue, flow = self._admission.classify((caller_address(), kind), words, page)
        ticket = queue.acquire(flow)
        try:
            if ticket:
                if not wait([ticket], QUEUE_SECONDS).done:
                    raise Busy(BUSY)
                ticket.result()
            yield self._router.route()
        finally:
            queue.release(flow, ticket)


def _document(route: Route, url: str, guest: bool) -> IndexedPage:
    for page in route.ask(lambda _, barrel: barrel.document(url, guest)).values():
        if page:
            return page
    raise NotFound(f"{url} is not in the index. `googol why` says what became of it.")


def _by_any_spelling(typed: str, ask: Callable[[str], T]) -> T:
    first, *others = urls = spellings(typed)
    try:
        return ask(first)
    except NotFound:
        for url in [*others, *map(other_slash, urls)]:
            with contextlib.suppress(NotFound):
                return ask(url)
        raise
