"""Translates query plans into tantivy queries. Runs in barrels."""

from collections.abc import Sequence
from functools import lru_cache

from tantivy import FieldType, Occur, Query, Schema, Searcher

from nodes.searching.analysis.schema import GAP
from nodes.searching.engines.base import Boolean, ConstantScore, DateRange, DisMax, Phrase, Plan, Prefix, Terms, idf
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
        self._frequency = lru_cache(limits.CACHED_TERMS)(searcher.doc_freq)
        self._pages, self._segments = searcher.doc_freq("text", GAP), searcher.num_segments

    def suits(self, searcher: Searcher) -> bool:
        """False after a merge too, so that the files of merged segments are released."""
        return (searcher.doc_freq("text", GAP), searcher.num_segments) == (self._pages, self._segments)

    def query(self, plan: Plan, scored: bool) -> Query:
        if isinstance(plan, Terms):
            return _best_of([self._term(plan.field, token, plan.weight, scored) for token in plan.tokens])
        if isinstance(plan, ConstantScore):
            inner = self.query(plan.plan, False)
            return _NOTHING if inner is _NOTHING else Query.const_score_query(inner, plan.score)
        if isinstance(plan, Phrase):
            return self._phrase(plan, scored)
        if isinstance(plan, Boolean):
            clauses = [(_MUST, self.query(inner, scored)) for inner in plan.must]
            clauses += [(_SHOULD, one) for inner in plan.should if (one := self.query(inner, scored)) is not _NOTHING]
            clauses += [
                (_MUST_NOT, one) for inner in plan.must_not if (one := self.query(inner, False)) is not _NOTHING
            ]
            return Query.boolean_query(clauses)
        if isinstance(plan, DisMax):
            return _best_of([self.query(inner, scored) for inner in plan.plans])
        if isinstance(plan, Prefix):
            return Query.fuzzy_term_query(self._schema, plan.field, plan.text, distance=0, prefix=True)
        if isinstance(plan, DateRange):
            dated = Query.range_query(self._schema, "date", FieldType.Integer, plan.first, plan.end, True, False)
            return Query.const_score_query(dated, 0)
        return Query.const_score_query(Query.term_set_query(self._schema, "id", plan.ids), 0)

    def _term(self, field: str, token: str, weight: float, scored: bool) -> Query:
        if not (frequency := self._frequency(field, token)):
            return _NOTHING
        query = Query.term_query(self._schema, field, token, "freq" if scored else "basic")
        return Query.boost_query(query, weight / idf(frequency, self._pages)) if scored else query

    def _phrase(self, plan: Phrase, scored: bool) -> Query:
        if len(plan.tokens) == 1:
            return self._term(plan.field, plan.tokens[0], plan.weight, scored)
        own_idf = 0.0
        for token in plan.tokens:
            if not (frequency := self._frequency(plan.field, token)):
                return _NOTHING
            own_idf += idf(frequency, self._pages)
        query = Query.phrase_query(self._schema, plan.field, list(plan.tokens))
        return Query.boost_query(query, plan.weight / own_idf) if scored else query


def _best_of(queries: Sequence[Query]) -> Query:
    found = [query for query in queries if query is not _NOTHING]
    return Query.disjunction_max_query(found) if len(found) > 1 else found[0] if found else _NOTHING
