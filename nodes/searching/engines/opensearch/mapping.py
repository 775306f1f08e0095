"""The definition of an index in OpenSearch, and a page as a document of it. Runs in barrels."""

from base64 import b64decode, b64encode
from collections.abc import Iterator

from msgspec.structs import replace

from nodes.searching.analysis.schema import GAP, PROSE, SETS, AnalyzedPage, analyze, tag
from nodes.searching.analysis.stemming import ENGLISH, stem_entries
from nodes.searching.engines.base import GUESTS_ONLY, TIER_OF, TIERS, StoredText, Write
from nodes.searching.engines.opensearch.connection import Json
from nodes.searching.manifest import FORMAT
from nodes.searching.stored.format import decode
from rmi.documents import Document

# Lucene's BM25 with tantivy's factor of k1 + 1, and without the IDF.
_SATURATION = (
    "double usual = (double) field.sumTotalTermFreq / field.docCount;"
    "return query.boost * 2.2 * doc.freq / (doc.freq + 1.2 * (0.25 + 0.75 * doc.length / usual));"
)
_SHORTEST_CUT = 1000
WORDS = "words"
"""A field with the distinct tokens of `text`, because OpenSearch can count only keywords."""
STORED_FIELDS = ["id", "audience", "stored"]


def definition(alias: str, shards: int, meta: Json) -> Json:
    """Each tier has its own fields, because Lucene keeps the vocabulary and the statistics by field."""
    fields: Json = {name: {"type": "text", "analyzer": "whitespace", "similarity": "saturation"} for name in PROSE}
    fields |= {name: {"type": "keyword", "doc_values": name != "tags"} for name in (*SETS, WORDS)}
    properties = {f"{tier}_{name}": kind for tier in TIERS for name, kind in fields.items()} | {
        "id": {"type": "long", "store": True},
        "version": {"type": "long"},
        "date": {"type": "long"},
        "tier": {"type": "keyword"},
        "audience": {"type": "keyword", "store": True},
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
            "merge.policy.expunge_deletes_allowed": 0,
            "similarity": {"saturation": {"type": "scripted", "script": {"source": _SATURATION}}},
        },
        "mappings": {"dynamic": False, "_meta": meta | {"format": FORMAT}, "properties": properties},
    }


def source(write: Write, page: AnalyzedPage, version: int) -> Json:
    stored = {"id": page.id, "version": version, "audience": write.audience, "stored": b64encode(page.stored).decode()}
    if not (tier := TIER_OF.get(write.audience)):
        return stored
    fields: Json = {field: list(set(text.split())) if field in SETS else text for field, text in page.fields.items()}
    fields[WORDS] = list(set(fields["text"].split()))
    if tag("language", ENGLISH) in fields["tags"]:
        # The embedded engine finds these by scanning its vocabulary, which OpenSearch cannot do quickly.
        fields["spellings"] += stem_entries(ENGLISH, filter(str.isascii, fields[WORDS]))
    if write.audience == "guests":
        fields["tags"].append(GUESTS_ONLY)
    return stored | {"tier": tier, "date": page.date} | {f"{tier}_{field}": value for field, value in fields.items()}


def stored_text(hit: Json) -> StoredText:
    (page,), (audience,), (stored,) = (hit["fields"][name] for name in STORED_FIELDS)
    return StoredText(int(hit["_id"]), int(page), audience, b64decode(stored))


def reductions(page: AnalyzedPage) -> Iterator[AnalyzedPage]:
    """Ever smaller versions of a page that OpenSearch refuses.

    The first keeps the stored page and every word, and loses only the phrases of the later text. The others keep
    ever less of the document.
    """
    words = page.fields["text"].split()
    kept = len(words) // 16
    yield replace(page, fields=page.fields | {"text": " ".join([*words[:kept], GAP, *dict.fromkeys(words[kept:])])})
    url, document = decode(page.stored)
    title, text = document.title[:_SHORTEST_CUT], document.text
    while text:
        text = text[: len(text) // 4] if len(text) > _SHORTEST_CUT else ""
        yield analyze(url, Document(title, text, document.type, document.language, date=document.date))
