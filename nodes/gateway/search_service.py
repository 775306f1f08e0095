"""The gateway's side of reading the index."""

import contextlib
import functools
import time
from collections.abc import Callable
from typing import TypeVar

from msgspec.structs import replace

from nodes.crawling.seed import other_slash, spellings
from nodes.gateway.routing import Router
from nodes.gateway.top_searches import TopSearches
from nodes.searching import coordinator
from rmi.documents import Document
from rmi.errors import InvalidRequest, NotFound
from rmi.pages import PageChunk, partition_of
from rmi.searches import LinkList, Passage, SearchReply, SearchRequest

T = TypeVar("T")
_REMEMBERED_ROUTES = 4096
_PASSAGES = 5


class SearchService:
    def __init__(self, router: Router, top: TopSearches) -> None:
        self.answered = 0
        self.seconds = 0.0
        self._router = router
        self._top = top
        # Replicas hold the same pages but merge at different times, which can shift scores a hair. So that paging
        # shows each match once, a search's later pages go where its first went.
        self._chosen = functools.lru_cache(_REMEMBERED_ROUTES)(lambda words: dict[int, str]())

    def search(self, request: SearchRequest) -> SearchReply:
        began = time.perf_counter()
        chosen = self._chosen(hash(request.words))
        route = self._router.route(dict(chosen) if request.page > 1 else None)
        reply = coordinator.search(request, route)
        chosen.update(route.chosen)
        if request.submitted and not request.prefix and request.page == 1:
            self._top.count(coordinator.normalise_query(request.words))
        seconds = time.perf_counter() - began
        self.answered += 1
        self.seconds += seconds
        return replace(reply, took_ms=round(seconds * 1000, 2))

    def suggest(self, words: str, guest: bool) -> list[str]:
        return coordinator.suggest(words, self._router.route(), guest)

    def passages(self, question: str) -> list[Passage]:
        return coordinator.passages(question, self._router.route(), _PASSAGES)

    def backlinks(self, url: str, page: int, guest: bool) -> LinkList:
        return _by_any_spelling(url, lambda u: self._router.route().ask_any(lambda _, b: b.backlinks(u, page, guest)))

    def outlinks(self, url: str, page: int, guest: bool) -> LinkList:
        return _by_any_spelling(url, lambda u: self._router.route().ask_any(lambda _, b: b.outlinks(u, page, guest)))

    def document(self, url: str, guest: bool) -> Document:
        return _by_any_spelling(url, lambda spelling: self._document(spelling, guest))

    def export_pages(self, partition: int, after: int) -> PageChunk:
        count = self._router.partitions
        if not 0 <= partition < count:
            raise InvalidRequest(f"There is no partition {partition}: the cluster has {count}.")
        chunk = self._router.route().ask(lambda _, barrel: barrel.read_pages(after), [partition])[partition]
        return PageChunk([page for page in chunk.pages if partition_of(page.url, count) == partition], chunk.after)

    def _document(self, url: str, guest: bool) -> Document:
        for document in self._router.route().ask(lambda _, barrel: barrel.document(url, guest)).values():
            if document:
                return document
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
