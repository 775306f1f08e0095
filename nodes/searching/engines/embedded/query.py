"""Plans in tantivy's own terms."""

from tantivy import Occur, Query, Searcher

from nodes.searching.analysis.schema import GAP
from nodes.searching.engines.base import Flat, Group, Plan, Prefix, Tokens, rarity
from nodes.searching.engines.embedded.tantivy_index import Segments

_MUST, _SHOULD, _MUST_NOT = Occur.Must, Occur.Should, Occur.MustNot
_NOTHING = Query.empty_query()


class Translation:
    """Leaves out what asks for a token that no page holds, as many of a query's ranking signals do."""

    def __init__(self, segments: Segments, searcher: Searcher) -> None:
        self._segments, self._schema = segments, segments.schema
        self._holding = searcher.doc_freq
        self._pages = searcher.doc_freq("text", GAP)
        self._rarities: dict[tuple[str, str], float] = {}
        """Zero for a token that no page holds."""

    def of(self, plan: Plan, scored: bool) -> Query:
        if isinstance(plan, Tokens):
            return self._tokens(plan, scored)
        if isinstance(plan, Flat):
            inner = self.of(plan.plan, False)
            return _NOTHING if inner is _NOTHING else Query.const_score_query(inner, plan.score)
        if isinstance(plan, Group):
            clauses = [(_MUST, self.of(inner, scored)) for inner in plan.must]
            clauses += [(_SHOULD, query) for inner in plan.should if (query := self.of(inner, scored)) is not _NOTHING]
            clauses += [(_MUST_NOT, self.of(inner, False)) for inner in plan.must_not]
            return Query.boolean_query(clauses)
        if isinstance(plan, Prefix):
            return Query.fuzzy_term_query(self._schema, plan.field, plan.text, distance=0, prefix=True)
        return Query.const_score_query(self._segments.among(plan.ids), 0)

    def _tokens(self, plan: Tokens, scored: bool) -> Query:
        field, tokens, whole = plan.field, plan.tokens, 0.0
        for token in tokens:
            if (one := self._rarities.get((field, token))) is None:
                holding = self._holding(field, token)
                one = self._rarities[field, token] = holding and rarity(holding, self._pages)
            if not one:
                return _NOTHING
            whole += one
        if len(tokens) == 1:
            query = Query.term_query(self._schema, field, tokens[0], "freq" if scored else "basic")
        else:
            query = Query.phrase_query(self._schema, field, list(tokens))
        # tantivy's BM25 cannot be told to leave out its own measure of rarity, so that is divided out.
        return Query.boost_query(query, plan.weight / whole) if scored else query
