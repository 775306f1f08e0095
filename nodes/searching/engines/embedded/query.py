"""Translates query plans into tantivy queries. Runs in barrels."""

from functools import lru_cache

from tantivy import FieldType, Occur, Query, Schema, Searcher

from nodes.searching.analysis.schema import GAP
from nodes.searching.engines.base import Boolean, ConstantScore, DateRange, DisMax, Phrase, Plan, Prefix, Terms, idf
from nodes.searching.engines.embedded.tantivy_index import any_of
from rmi.limits import searching as limits

_MUST, _SHOULD, _MUST_NOT = Occur.Must, Occur.Should, Occur.MustNot
_NOTHING = Query.empty_query()


class Translator:
    """Prunes the clauses whose tokens are not in the index, as is true of most ranking signals of a query.

    tantivy's BM25 always multiplies by its own IDF, which is divided out here. Scores are therefore right only while
    the index has the same documents, deleted ones included, as the searcher that is passed in.
    """

    def __init__(self, schema: Schema, searcher: Searcher) -> None:
        self._schema = schema
        self._pages = pages = searcher.doc_freq("text", GAP)
        self._segments = searcher.num_segments

        def idf_of(field: str, token: str) -> float:
            """Zero for a token that is not in the index."""
            return idf(frequency, pages) if (frequency := searcher.doc_freq(field, token)) else 0

        self._idf = lru_cache(limits.CACHED_TERMS)(idf_of)

    def suits(self, searcher: Searcher) -> bool:
        """False after a merge too, so that the files of merged segments are released."""
        return (searcher.doc_freq("text", GAP), searcher.num_segments) == (self._pages, self._segments)

    def query(self, plan: Plan, scored: bool) -> Query:
        return self._translate(plan, scored) or _NOTHING

    def _translate(self, plan: Plan, scored: bool) -> Query | None:
        """None if nothing can match."""
        if isinstance(plan, Terms):
            return self._terms(plan, scored)
        if isinstance(plan, ConstantScore):
            inner = self._translate(plan.plan, False)
            return inner and Query.const_score_query(inner, plan.score)
        if isinstance(plan, Phrase):
            return self._phrase(plan, scored) if len(plan.tokens) > 1 else self._terms(plan, scored)
        if isinstance(plan, Boolean):
            return self._boolean(plan, scored)
        if isinstance(plan, DisMax):
            return _best_of([query for inner in plan.plans if (query := self._translate(inner, scored))])
        if isinstance(plan, Prefix):
            return Query.fuzzy_term_query(self._schema, plan.field, plan.text, distance=0, prefix=True)
        if isinstance(plan, DateRange):
            dated = Query.range_query(self._schema, "date", FieldType.Integer, plan.first, plan.end, True, False)
            return Query.const_score_query(dated, 0)
        return Query.const_score_query(any_of(self._schema, "id", plan.ids), 0)

    def _terms(self, plan: Terms | Phrase, scored: bool) -> Query | None:
        field, queries = plan.field, []
        for token in plan.tokens:
            if own_idf := self._idf(field, token):
                query = Query.term_query(self._schema, field, token, "freq" if scored else "basic")
                queries.append(Query.boost_query(query, plan.weight / own_idf) if scored else query)
        return _best_of(queries)

    def _phrase(self, plan: Phrase, scored: bool) -> Query | None:
        own_idf = 0.0
        for token in plan.tokens:
            if not (token_idf := self._idf(plan.field, token)):
                return None
            own_idf += token_idf
        query = Query.phrase_query(self._schema, plan.field, list(plan.tokens))
        return Query.boost_query(query, plan.weight / own_idf) if scored else query

    def _boolean(self, plan: Boolean, scored: bool) -> Query | None:
        clauses = []
        for occur, plans in ((_MUST, plan.must), (_SHOULD, plan.should), (_MUST_NOT, plan.must_not)):
            for inner in plans:
                if query := self._translate(inner, scored and occur is not _MUST_NOT):
                    clauses.append((occur, query))
                elif occur is _MUST:
                    return None
        return Query.boolean_query(clauses)


def _best_of(queries: list[Query]) -> Query | None:
    return Query.disjunction_max_query(queries) if len(queries) > 1 else queries[0] if queries else None
