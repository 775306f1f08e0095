"""An index as guests or as readers see it. Every query is answered here, from what that caller may see. In barrels."""

import re

from msgspec.structs import replace

from nodes.searching.analysis import tokenizer
from nodes.searching.engines.base import MATCH_ALL, Plan
from nodes.searching.paging import first_of, page_count
from nodes.searching.query.analyzed import AnalyzedQuery
from nodes.searching.query.builder import PlanBuilder
from nodes.searching.ranking.rescoring import in_order
from nodes.searching.results import ResultMaker
from nodes.searching.retrieval import Retrieval
from nodes.searching.spelling import candidates
from nodes.searching.stored.format import decode
from nodes.searching.stores import Stores
from rmi.documents import IndexedPage
from rmi.errors import NotFound
from rmi.limits import searching as limits
from rmi.pages import page_id
from rmi.queries import Clause, Hit, Matches, Query, Spelling
from rmi.searches import LinkList, Result, Sort

_ADDRESS = re.compile(r"[^/]+[.:][^/]+(?:/|$)|localhost/")


class View:
    """Made anew after each commit."""

    def __init__(self, stores: Stores) -> None:
        self.stores, self.pages = stores, stores.pages
        self._text, self._links = stores.text, stores.links
        self._results = ResultMaker(stores).results

    def _analyze(self, query: Query) -> AnalyzedQuery:
        required = [list(map(self._recognize_address, group)) for group in query.required]
        return AnalyzedQuery(replace(query, required=required), self._text, self.stores.vocabulary, self.pages)

    def _recognize_address(self, clause: Clause) -> Clause:
        """Without a scheme, an address looks like a name such as `os.path`, so it counts only if it is indexed."""
        plausible = clause.kind in ("words", "prefix") and _ADDRESS.match(clause.text)
        return replace(clause, kind="url") if plausible and self.stores.page_at(clause.text) is not None else clause

    def _matching(self, query: Query) -> Plan:
        return PlanBuilder(self._analyze(query), self.stores).matching()

    def search(self, query: Query, sort: Sort, start: int, stop: int) -> Matches:
        analyzed = self._analyze(query)
        matches = Retrieval(self.stores, analyzed).matches(sort, stop if start < self.pages else 0)
        shown = self._results(analyzed, in_order(matches.hits)[start:stop])
        return replace(matches, hits=[], results=[result for _, result in shown])

    def find(self, query: Query, sort: Sort, stop: int) -> Matches:
        return Retrieval(self.stores, self._analyze(query)).matches(sort, stop)

    def show(self, query: Query, hits: list[Hit]) -> list[tuple[int, Result]]:
        return self._results(self._analyze(query), hits)

    def spell(self, words: list[str]) -> list[Spelling]:
        plans = (self._matching(Query([[Clause("words", word)]])) for word in words)
        return [candidates.spell(self._text, word, plan, self.pages) for word, plan in zip(words, plans, strict=True)]

    def complete(self, prefix: str, within: Query) -> list[tuple[str, float]]:
        plan = self._matching(within) if within.required or within.excluded else MATCH_ALL
        return candidates.complete(self._text, tokenizer.fold(prefix), plan)

    def backlinks(self, url: str, page: int) -> LinkList:
        start = first_of(page, limits.LINKS_PER_PAGE)
        total, urls = self._links.sources(self._links.resolve(url), start, limits.LINKS_PER_PAGE)
        if not total and not self._links.page(page_id(url)):
            raise NotFound(f"{url} is not indexed, and no indexed page links to it.")
        return LinkList(total, page, page_count(total, limits.LINKS_PER_PAGE), urls, False)

    def outlinks(self, url: str, page: int) -> LinkList:
        start, found = first_of(page, limits.LINKS_PER_PAGE), self._links.page(self._links.resolve(url))
        if found is None or found.alias_of:
            raise NotFound(f"{url} is not indexed, so its links are not known.")
        total, urls = len(found.links), found.links[start : start + limits.LINKS_PER_PAGE]
        return LinkList(total, page, page_count(total, limits.LINKS_PER_PAGE), urls, False, self._links.unindexed(urls))

    def document(self, url: str) -> IndexedPage | None:
        page = self._links.resolve(url)
        found = self.stores.read([page]) if page in self._links.inbound else []
        return IndexedPage(*decode(found[0].blob)) if found else None
