"""An index as guests or as readers see it. Every query is answered here, from what that caller may see. In barrels."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from nodes.searching.analysis import tokenizer
from nodes.searching.analysis.schema import label
from nodes.searching.engines.base import MATCH_ALL, Plan, Searcher, StoredText
from nodes.searching.links.view import LinkView
from nodes.searching.paging import first_of, page_count
from nodes.searching.query import builder
from nodes.searching.query.analyzed import Reading
from nodes.searching.ranking import collector
from nodes.searching.ranking.rescoring import in_order
from nodes.searching.snippets.highlighter import Excerpt, Highlighter
from nodes.searching.spelling import candidates
from nodes.searching.stored import format as stored
from rmi.documents import Document
from rmi.errors import NotFound
from rmi.limits import searching as limits
from rmi.pages import page_id
from rmi.queries import Clause, Hit, Matches, Query, Shown, Spelling
from rmi.searches import LinkList, Passage, Result, Sort


class View:
    """Made anew after each commit. `read` gives the stored pages that this caller may see."""

    def __init__(self, text: Searcher, links: LinkView, read: Callable[[Sequence[int]], list[StoredText]]) -> None:
        self._text, self._links, self._read = text, links, read
        self.pages = len(links.inbound)

    @cached_property
    def _languages(self) -> list[str]:
        return [token.partition("=")[2] for token in self._text.lookup("tags", ["language="])]

    def _analyze(self, query: Query) -> Reading:
        return Reading(query, self._languages, self._text, self.pages)

    def _matching(self, query: Query) -> Plan:
        return builder.matching(self._analyze(query), self._links.resolve)

    def search(self, query: Query, sort: Sort, start: int, stop: int) -> Shown:
        analyzed = self._analyze(query)
        total, hits = self._best(analyzed, sort, stop if start < self.pages else 0)
        return Shown(total, self._results(analyzed, [hit.id for hit in in_order(hits)[start:stop]]), analyzed.unseen())

    def find(self, query: Query, sort: Sort, stop: int) -> Matches:
        analyzed = self._analyze(query)
        return Matches(*self._best(analyzed, sort, stop), analyzed.unseen())

    def _best(self, analyzed: Reading, sort: Sort, most: int) -> tuple[int, list[Hit]]:
        if sort == "links":
            return collector.by_links(self._text, self._links, builder.matching(analyzed, self._links.resolve), most)
        plan = builder.scoring(analyzed, self._links.resolve)
        return collector.by_relevance(self._text, self._links, plan, label(analyzed.text), most)

    def show(self, query: Query, ids: list[int]) -> list[Result]:
        return self._results(self._analyze(query), ids)

    def _results(self, analyzed: Reading, ids: list[int]) -> list[Result]:
        inbound = self._links.inbound.get
        return [
            Result(page.url, page.title, part.text, part.highlights, inbound(page_id(page.url), 0), part.anchor)
            for page, part in self._excerpts(analyzed, ids, limits.SNIPPET_CHARACTERS)
        ]

    def passages(self, query: Query, ids: list[int]) -> list[Passage]:
        excerpts = self._excerpts(self._analyze(query), ids, limits.PASSAGE_CHARACTERS)
        return [Passage(page.url, page.title, part.text, part.anchor) for page, part in excerpts]

    def _excerpts(self, analyzed: Reading, ids: list[int], length: int) -> Iterator[tuple[stored.Stored, Excerpt]]:
        blobs = {text.id: text.blob for text in self._read(ids)}
        highlighters: dict[str, Highlighter] = {}
        for page in (stored.load(blobs[one]) for one in ids if one in blobs):
            if page.language not in highlighters:
                highlighters[page.language] = Highlighter(
                    page.language, analyzed.text, analyzed.to_highlight(page.language)
                )
            yield page, highlighters[page.language].excerpt(page, length)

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
        return stored.document_of(stored.load(found[0].blob)) if found else None
