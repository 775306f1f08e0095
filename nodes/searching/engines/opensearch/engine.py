"""One partition's pages in an index of an OpenSearch cluster."""

import secrets
from base64 import b64decode
from collections.abc import Callable, Sequence

from nodes.searching.analysis.schema import Entry, Field
from nodes.searching.engines.base import Among, Plan, Prefix, Tokens
from nodes.searching.engines.opensearch import query as dialect
from nodes.searching.engines.opensearch.connection import Connection, Json
from nodes.searching.engines.opensearch.writer import Writer
from rmi.errors import CannotStart, ServiceUnavailable
from rmi.journal import Position

_RESULT_WINDOW = 10_000
"""The most hits that OpenSearch gives at once, by default."""
_NEIGHBOURS = 50


class OpenSearch:
    name = "opensearch"

    def __init__(self, urls: str, owner: str, partition: int, partitions: int) -> None:
        self._connection = Connection(urls)
        name = self._connection.chosen_name or f"googol-{owner}".rstrip("-")
        self._alias = name if partitions == 1 else f"{name}-{partition}of{partitions}"
        self._place = f"{self._connection.shown}/{self._alias}"
        # Copies of a shard merge at different times. Keeping to the same ones keeps the order of results still.
        self._options = f"allow_partial_search_results=false&preference={secrets.token_hex(4)}"
        try:
            self._index = self._claim(owner)
            self._writer = Writer(self._connection, self._alias, self._index)
        except BaseException:
            self.close()
            raise

    def _claim(self, owner: str) -> str:
        """The index behind the alias, made if need be. Its name is its own, so a search notices when it is replaced."""
        send = self._connection.send
        if "error" in (found := send("GET", f"/{self._alias}/_mapping", allow=[404])):
            shards = send("GET", "/_cluster/health").get("number_of_data_nodes") or 1
            # Of barrels that do this at once, one succeeds: an alias has one index to write to.
            definition = dialect.definition(self._alias, owner, shards)
            made = send("PUT", f"/{self._alias}-{secrets.token_hex(4)}", definition, allow=[400, 500])
            if "error" in (found := send("GET", f"/{self._alias}/_mapping", allow=[404])):
                raise ServiceUnavailable(f"{self._connection.shown} cannot make the index: {str(made)[:300]}")
        match list(found.items()):
            case [(name, {"mappings": {"_meta": {"googol": maker}}})] if maker == owner:
                send("GET", f"/_cluster/health/{name}?wait_for_active_shards=1&timeout=10s", allow=[408])
                return name
        raise CannotStart(
            f"The index {self._alias} in {self._connection.shown} is not this cluster's. "
            "Name another at the end of the URL, or delete that one."
        )

    def holds(self, receipt: str) -> bool:
        version, index, place = receipt.split(" ", 2)
        if index != self._index and place != self._place:
            raise CannotStart(
                f"This barrel's pages are in {place}, not in {self._place}. To move them, go by way of an embedded "
                "barrel: `googol up --opensearch off`."
            )
        return index == self._index and int(version) <= self._writer.reached

    def join(self, start: Position, goes_on: Callable[[Position], bool]) -> None:
        self._writer.join(start, goes_on)

    def write(self, entries: Sequence[Entry], removed: Sequence[int], seq: int) -> None:
        self._writer.write(entries, removed, seq)

    def commit(self, position: Position) -> str:
        return f"{self._writer.commit(position)} {self._index} {self._place}"

    def clear(self) -> None:
        self._writer.clear()

    def close(self) -> None:
        self._connection.close()

    def size_bytes(self) -> int:
        primaries = self._connection.send("GET", f"/{self._index}/_stats/store")["_all"]["primaries"]
        return int(primaries.get("store", {}).get("size_in_bytes", 0))

    def _search(self, body: Json) -> Json:
        return self._connection.send("POST", f"/{self._index}/_search?{self._options}", {"_source": False, **body})

    def search(self, plan: Plan, most: int) -> tuple[int, list[float], list[int]]:
        body = {
            "query": dialect.query(plan),
            "sort": [{"_score": "desc"}, {"id": "desc"}],
            "stored_fields": "_none_",
            "track_total_hits": True,
        }
        found: dict[int, float] = {}
        while True:
            size = min(most - len(found), _RESULT_WINDOW)
            hits = self._search(body | {"size": size})["hits"]
            found |= {hit["sort"][1]: hit["sort"][0] for hit in hits["hits"]}
            if len(hits["hits"]) < size or len(found) >= most:
                return hits["total"]["value"], list(found.values()), list(found)
            body["search_after"] = hits["hits"][-1]["sort"]

    def count(self, plan: Plan) -> int:
        answer = self._search({"query": dialect.query(plan), "size": 0, "track_total_hits": True})
        return int(answer["hits"]["total"]["value"])

    def frequencies(self, field: Field, tokens: Sequence[str]) -> list[int]:
        filters = [dialect.query(Tokens(field, (token,))) for token in tokens]
        holding = {"holding": {"filters": {"filters": filters}}}
        answer = self._search({"query": {"terms": {field: tokens}}, "size": 0, "aggs": holding})
        return [bucket["doc_count"] for bucket in answer["aggregations"]["holding"]["buckets"]]

    def stored(self, ids: Sequence[int]) -> dict[int, bytes]:
        if not ids:
            return {}
        answer = self._search({"query": dialect.query(Among(ids)), "size": len(ids), "stored_fields": ["stored"]})
        return {int(hit["_id"]): b64decode(hit["fields"]["stored"][0]) for hit in answer["hits"]["hits"]}

    def forms(self, prefix: str, most: int, within: Plan | None = None) -> list[tuple[str, int]]:
        filters = [dialect.query(plan) for plan in (Prefix("forms", prefix), within) if plan is not None]
        terms = {"terms": {"field": "forms", "include": dialect.beginning_with(prefix), "size": most}}
        answer = self._search({"query": {"bool": {"filter": filters}}, "size": 0, "aggs": {"forms": terms}})
        return [(bucket["key"], bucket["doc_count"]) for bucket in answer["aggregations"]["forms"]["buckets"]]

    def neighbours(self, form: str, edits: int) -> list[tuple[str, int]]:
        term = {
            "field": "forms",
            "suggest_mode": "always",
            "max_edits": edits,
            "prefix_length": 0,
            "min_word_length": 2,
            "size": _NEIGHBOURS,
        }
        answer = self._search({"size": 0, "suggest": {"near": {"text": form, "term": term}}})
        near = [option["text"] for entry in answer["suggest"]["near"] for option in entry["options"]]
        # The suggester's own counts take in deleted pages.
        counts = self.frequencies("forms", near) if near else []
        return [(word, count) for word, count in zip(near, counts, strict=True) if count]
