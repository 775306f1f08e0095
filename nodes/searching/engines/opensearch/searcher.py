"""Queries on one tier of an index in OpenSearch. Runs in barrels."""

import re
from collections.abc import Callable, Collection, Sequence
from typing import Any

from nodes.searching.analysis.schema import Field
from nodes.searching.engines.base import MATCH_ALL, Boolean, Plan, Prefix, Tier
from nodes.searching.engines.opensearch.connection import Json
from nodes.searching.engines.opensearch.mapping import WORDS
from nodes.searching.engines.opensearch.query import translate
from rmi.errors import ServiceUnavailable
from rmi.limits import searching as limits

RESULT_WINDOW = 10_000
"""The most hits that OpenSearch returns at once, by default."""
_NEIGHBOURS = 50


class OpenSearchSearcher:
    """`search` and `rewrite` send a body to the index's `_search` and `_validate/query`."""

    def __init__(self, search: Callable[[Json], Json], rewrite: Callable[[Json], Json], tier: Tier) -> None:
        self._search, self._rewrite, self._tier = search, rewrite, tier

    def search(self, plan: Plan, most: int) -> tuple[int, list[float], list[int]]:
        return self._best(plan, most, "_score")

    def newest(self, plan: Plan, most: int) -> tuple[int, list[int], list[int]]:
        return self._best(plan, most, "date")

    def _best(self, plan: Plan, most: int, order: str) -> tuple[int, list[Any], list[int]]:
        body = {
            "query": translate(plan, self._tier),
            "sort": [{order: "desc"}, {"id": "desc"}],
            "stored_fields": "_none_",
            "track_total_hits": True,
        }
        found: dict[int, Any] = {}
        while True:
            size = min(most - len(found), RESULT_WINDOW)
            hits = self._search(body | {"size": size})["hits"]
            found |= {hit["sort"][1]: hit["sort"][0] for hit in hits["hits"]}
            if len(hits["hits"]) < size or len(found) >= most:
                return hits["total"]["value"], list(found.values()), list(found)
            body["search_after"] = hits["hits"][-1]["sort"]

    def count(self, plan: Plan) -> int:
        answer = self._search({"query": translate(plan, self._tier), "size": 0, "track_total_hits": True})
        return int(answer["hits"]["total"]["value"])

    def frequencies(self, field: Field, tokens: Sequence[str]) -> list[int]:
        if not tokens:
            return []
        name = f"{self._tier}_{field}"
        each = {"each": {"filters": {"filters": [{"term": {name: token}} for token in tokens]}}}
        answer = self._search({"query": {"terms": {name: tokens}}, "size": 0, "aggs": each})
        return [bucket["doc_count"] for bucket in answer["aggregations"]["each"]["buckets"]]

    def terms(self, field: Field, prefix: str, most: int, within: Plan | None = None) -> list[tuple[str, int]]:
        query = translate(Boolean([Prefix(field, prefix) if prefix else MATCH_ALL, within or MATCH_ALL]), self._tier)
        # In Lucene's regular expressions, a backslash before a letter would name a class.
        pattern = "".join(sign if sign.isalnum() else "\\" + sign for sign in prefix) + ".*"
        name = f"{self._tier}_{WORDS if field == 'text' else field}"
        terms = {"terms": {"field": name, "include": pattern, "size": most}}
        answer = self._search({"query": {"bool": {"filter": query}}, "size": 0, "aggs": {"terms": terms}})
        return [(bucket["key"], bucket["doc_count"]) for bucket in answer["aggregations"]["terms"]["buckets"]]

    def lookup(self, field: Field, prefixes: Collection[str]) -> list[str]:
        """Reads the tokens from the rewritten form of prefix queries.

        OpenSearch has no API for its term dictionary, and an aggregation would visit every page that has the word.
        """
        name, wanted, found = f"{self._tier}_{field}", list(prefixes), set()
        step = limits.OPENSEARCH_CLAUSES // limits.WORD_FORMS
        for first in range(0, len(wanted), step):
            rewrite = f"top_terms_{limits.WORD_FORMS}"
            clauses = [{"prefix": {name: {"value": one, "rewrite": rewrite}}} for one in wanted[first : first + step]]
            answer = self._rewrite({"query": {"bool": {"should": clauses}}})
            if not answer["valid"] or answer["_shards"]["failed"]:
                raise ServiceUnavailable(f"OpenSearch could not list the words of its index: {str(answer)[:300]}")
            for shard in answer["explanations"]:
                found.update(re.findall(rf"{name}:([^\s()]+)", shard["explanation"]))
        # A shard with no pages leaves the query as it was.
        return sorted(found.difference(f"{prefix}*" for prefix in wanted))

    def neighbours(self, word: str, edits: int) -> list[tuple[str, int]]:
        term = {
            "field": f"{self._tier}_text",
            "suggest_mode": "always",
            "max_edits": edits,
            "prefix_length": 0,
            "min_word_length": 2,
            "size": _NEIGHBOURS,
        }
        answer = self._search({"size": 0, "suggest": {"near": {"text": word, "term": term}}})
        near = [option["text"] for entry in answer["suggest"]["near"] for option in entry["options"]]
        # The suggester's own counts include deleted pages.
        return [pair for pair in zip(near, self.frequencies("text", near), strict=True) if pair[1]]
