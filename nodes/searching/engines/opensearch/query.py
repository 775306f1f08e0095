"""Fields and plans in OpenSearch's own terms."""

from base64 import b64encode

from nodes.searching.analysis.schema import PROSE, SETS, Entry
from nodes.searching.engines.base import Among, Flat, Group, Plan, Prefix, Tokens
from nodes.searching.engines.opensearch.connection import Json

# Lucene's BM25 with tantivy's factor of k1 + 1, and without the inverse document frequency.
_SATURATION = (
    "double usual = (double) field.sumTotalTermFreq / field.docCount;"
    "return query.boost * 2.2 * doc.freq / (doc.freq + 1.2 * (0.25 + 0.75 * doc.length / usual));"
)


def definition(alias: str, owner: str, shards: int) -> Json:
    prose = {"type": "text", "analyzer": "whitespace", "similarity": "saturation"}
    properties: Json = dict.fromkeys(PROSE, prose) | {
        "forms": {"type": "keyword"},
        "tags": {"type": "keyword", "doc_values": False},
        "id": {"type": "long"},
        "version": {"type": "long"},
        "stored": {"type": "binary", "store": True},
    }
    return {
        "aliases": {alias: {"is_write_index": True}},
        "settings": {
            "number_of_shards": shards,
            "auto_expand_replicas": "0-1",
            "refresh_interval": "30s",
            # How long a deletion is remembered, and so outranks a slower barrel's older write.
            "gc_deletes": "1h",
            "similarity": {"saturation": {"type": "scripted", "script": {"source": _SATURATION}}},
        },
        "mappings": {"dynamic": False, "_meta": {"googol": owner}, "properties": properties},
    }


def source(entry: Entry, version: int) -> Json:
    fields = {field: list(set(text.split())) if field in SETS else text for field, text in entry.fields.items()}
    return {"id": entry.id, "version": version, "stored": b64encode(entry.stored).decode(), **fields}


def query(plan: Plan) -> Json:
    match plan:
        case Tokens(field, (token,), weight):
            return {"term": {field: {"value": token, "boost": weight}}}
        case Tokens(field, tokens, weight):
            # A scripted similarity scores a phrase once for each of its tokens.
            return {"match_phrase": {field: {"query": " ".join(tokens), "boost": weight / len(tokens)}}}
        case Flat(inner, score):
            return {"constant_score": {"filter": query(inner), "boost": score}}
        case Group(must, should, must_not):
            if not must and not should:
                return {"match_none": {}}
            parts = {"must": must, "should": should, "must_not": must_not}
            return {"bool": {occur: list(map(query, plans)) for occur, plans in parts.items()}}
        case Prefix(field, text):
            return {"prefix": {field: text}}
        case Among(ids):
            return {"constant_score": {"filter": {"terms": {"id": ids}}, "boost": 0}}


def beginning_with(prefix: str) -> str:
    """A regular expression in Lucene's syntax, where a backslash before a letter would name a class."""
    return "".join(sign if sign.isalnum() else "\\" + sign for sign in prefix) + ".*"
