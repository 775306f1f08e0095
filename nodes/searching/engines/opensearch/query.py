"""Translates query plans into OpenSearch's query language. Runs in barrels."""

from nodes.searching.engines.base import (
    Boolean,
    ConstantScore,
    DateRange,
    DisMax,
    IdFilter,
    Phrase,
    Plan,
    Prefix,
    Terms,
    Tier,
)
from nodes.searching.engines.opensearch.connection import Json
from rmi.limits import searching as limits


def translate(plan: Plan, tier: Tier) -> Json:
    """Stays within OpenSearch's limit on clauses by scoring only each word's first inflections, if it must."""
    sizes, width = _clause_counts(plan), limits.WORD_FORMS
    while width > 1 and sum(min(size, width) for size in sizes) > limits.OPENSEARCH_CLAUSES:
        width -= 1
    return {"bool": {"must": _query(plan, tier, width), "filter": {"term": {"tier": tier}}}}


def _clause_counts(plan: Plan) -> list[int]:
    match plan:
        case Terms(_, tokens):
            return [len(tokens)]
        case ConstantScore(inner):
            return [1] * len(_clause_counts(inner))
        case DisMax(plans):
            return [size for inner in plans for size in _clause_counts(inner)]
        case Boolean(must, should, must_not):
            return [size for inner in (*must, *should, *must_not) for size in _clause_counts(inner)]
    return [1]


def _query(plan: Plan, tier: Tier, width: int) -> Json:
    """`width` is the number of clauses that one `Terms` may take."""
    match plan:
        case Terms(field, tokens, weight):
            scored = len(tokens) if len(tokens) <= width else width - 1
            clauses = [{"term": {f"{tier}_{field}": {"value": token, "boost": weight}}} for token in tokens[:scored]]
            rest = [{"terms": {f"{tier}_{field}": tokens[scored:], "boost": weight}}] if tokens[scored:] else []
            return _best_of([*clauses, *rest])
        case Phrase(field, tokens, weight):
            # A scripted similarity scores a phrase once for each of its tokens.
            return {"match_phrase": {f"{tier}_{field}": {"query": " ".join(tokens), "boost": weight / len(tokens)}}}
        case ConstantScore(inner, score):
            return {"constant_score": {"filter": _query(inner, tier, 1), "boost": score}}
        case DisMax(plans):
            return _best_of([_query(inner, tier, width) for inner in plans])
        case Boolean(must, should, must_not):
            if not must and not should:
                return {"match_none": {}}
            parts = {"must": must, "should": should, "must_not": must_not}
            return {"bool": {occur: [_query(one, tier, width) for one in plans] for occur, plans in parts.items()}}
        case Prefix(field, text):
            return {"prefix": {f"{tier}_{field}": text}}
        case DateRange(first, end):
            return {"constant_score": {"filter": {"range": {"date": {"gte": first, "lt": end}}}, "boost": 0}}
        case IdFilter(ids):
            return {"constant_score": {"filter": {"terms": {"id": ids}}, "boost": 0}}


def _best_of(clauses: list[Json]) -> Json:
    return {"dis_max": {"queries": clauses}} if len(clauses) > 1 else clauses[0] if clauses else {"match_none": {}}
