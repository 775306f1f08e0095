"""An index as guests or as readers see it. Every query is answered here, from what that caller may see. In barrels."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from ada_url import URL
from msgspec.structs import replace

from nodes.searching.analysis import tokenizer
from nodes.searching.analysis.schema import anchor_hashes
from nodes.searching.engines.base import MATCH_ALL, Plan, Searcher, StoredText
from nodes.searching.links.view import LinkView
from nodes.searching.paging import first_of, page_count
from nodes.searching.query.analyzed import AnalyzedQuery
from nodes.searching.query.builder import PlanBuilder
from nodes.searching.query.vocabulary import Vocabulary
from nodes.searching.ranking import collector
from nodes.searching.ranking.rescoring import in_order
from nodes.searching.snippets.highlighter import Excerpt, Highlighter
from nodes.searching.spelling import candidates
from nodes.searching.stored.format import decode, decode_preview
from rmi.documents import Document
from rmi.errors import NotFound
from rmi.hash_routes import route_of, without_fragment
from rmi.limits import searching as limits
from rmi.pages import page_id
from rmi.queries import Clause, Hit, Matches, Query, ResultPage, Spelling
from rmi.searches import LinkList, Passage, Result, Sort

_ADDRESS = re.compile(r"[^/]+[.:][^/]+(?:/|$)|localhost/")


class View:
    """Made anew after each commit. `read` gives the stored pages that this caller may see."""

    def __init__(self, text: Searcher, links: LinkView, read: Callable[[Sequence[int]], list[StoredText]]) -> None:
        self._text, self._links, self._read = text, links, read
        self.pages = len(links.inbound)
        self._vocabulary = Vocabulary(text)

    def _analyze(self, query: Query) -> AnalyzedQuery:
        required = [list(map(self._recognize_address, group)) for group in query.required]
        return AnalyzedQuery(replace(query, required=required), self._text, self._vocabulary, self.pages)

    def _recognize_address(self, clause: Clause) -> Clause:
        """Without a scheme, an address looks like a name such as `os.path`, so it counts only if it is indexed."""
        plausible = clause.kind in ("words", "prefix") and _ADDRESS.match(clause.text)
        return replace(clause, kind="url") if plausible and self._page_at(clause.text) is not None else clause

    def _page_at(self, typed: str) -> int | None:
        for scheme in [""] if "://" in typed else ["https://", "http://"]:
            with suppress(ValueError):
                href = URL(scheme + typed).href
                url = without_fragment(href) + route_of(href)
                for spelling in (url, url[:-1] if url.endswith("/") else url + "/"):
                    if self._links.has_page(spelling):
                        return self._links.resolve(spelling)
        return None

    def _matching(self, query: Query) -> Plan:
        return PlanBuilder(self._analyze(query), self._page_at).matching()

    def search(self, query: Query, sort: Sort, start: int, stop: int) -> ResultPage:
        analyzed = self._analyze(query)
        total, hits = self._best(analyzed, sort, stop if start < self.pages else 0)
        ids = [hit.id for hit in in_order(hits)[start:stop]]
        return ResultPage(total, self._results(analyzed, ids), analyzed.unseen())

    def find(self, query: Query, sort: Sort, stop: int) -> Matches:
        analyzed = self._analyze(query)
        return Matches(*self._best(analyzed, sort, stop), analyzed.unseen())

    def _best(self, analyzed: AnalyzedQuery, sort: Sort, most: int) -> tuple[int, list[Hit]]:
        builder = PlanBuilder(analyzed, self._page_at)
        if sort == "links":
            return collector.by_links(self._text, self._links, builder.matching(), most)
        (anchor_hash,) = anchor_hashes([analyzed.text])
        return collector.by_relevance(self._text, self._links, builder.scoring(), anchor_hash, most)

    def show(self, query: Query, ids: list[int]) -> list[Result]:
        return self._results(self._analyze(query), ids)

    def _results(self, analyzed: AnalyzedQuery, ids: list[int]) -> list[Result]:
        inbound = self._links.inbound.get
        return [
            Result(url, title, excerpt.text, excerpt.highlights, inbound(page_id(url), 0), excerpt.anchor)
            for url, title, excerpt in self._excerpts(analyzed, ids, limits.SNIPPET_CHARACTERS)
        ]

    def passages(self, query: Query, ids: list[int]) -> list[Passage]:
        excerpts = self._excerpts(self._analyze(query), ids, limits.PASSAGE_CHARACTERS)
        return [Passage(url, title, excerpt.text, excerpt.anchor) for url, title, excerpt in excerpts]

    def _excerpts(self, analyzed: AnalyzedQuery, ids: list[int], length: int) -> Iterator[tuple[str, str, Excerpt]]:
        if ids:
            blobs = {text.id: text.blob for text in self._read(ids)}
            highlighter = Highlighter(analyzed.text, analyzed.to_highlight())
            for page in (decode_preview(blobs[one], highlighter.ascii_spellings) for one in ids if one in blobs):
                yield page.url, page.title, highlighter.excerpt(page, length)

    def spell(self, words: list[str]) -> list[Spelling]:
        return [
            candidates.spell(self._text, word, self._matching(Query([[Clause("words", word)]])), self.pages)
            for word in words
        ]

    def complete(self, prefix: str, within: Query) -> list[tuple[str, float]]:
        plan = self._matching(within) if within.required or within.excluded else MATCH_ALL
        return candidates.complete(self._text, tokenizer.fold(prefix), plan)

    def backlinks(self, url: str, page: int) -> LinkList:
        start = first_of(page, limits.LINKS_PER_PAGE)
        total, urls = self._links.sources(self._links.resolve(url), start, limits.LINKS_PER_PAGE)
        if not total and not self._links.page(page_id(url)):
            raise NotFound(f"{url} is not indexed, and no indexed page links to it.")
        return LinkList(total, page, page_count(total, limits.LINKS_PER_PAGE), urls)

    def outlinks(self, url: str, page: int) -> LinkList:
        start, found = first_of(page, limits.LINKS_PER_PAGE), self._links.page(self._links.resolve(url))
        if found is None or found.alias_of:
            raise NotFound(f"{url} is not indexed, so its links are not known.")
        total, urls = len(found.links), found.links[start : start + limits.LINKS_PER_PAGE]
        return LinkList(total, page, page_count(total, limits.LINKS_PER_PAGE), urls)

    def document(self, url: str) -> Document | None:
        page = self._links.resolve(url)
        found = self._read([page]) if page in self._links.inbound else []
        return decode(found[0].blob)[1] if found else None
