"""One partition's pages in an index of an OpenSearch cluster, which several barrels may share."""

import logging
import secrets
import time
from base64 import b64decode
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import partial

from nodes.searching.analysis.schema import analyze
from nodes.searching.engines.base import StoredText, Tier, Write
from nodes.searching.engines.opensearch import mapping
from nodes.searching.engines.opensearch.connection import Connection, Json
from nodes.searching.engines.opensearch.searcher import RESULT_WINDOW, OpenSearchSearcher
from nodes.searching.engines.opensearch.writer import Writer
from nodes.searching.manifest import FORMAT
from nodes.searching.stored import format1
from rmi.errors import CannotStart, CorruptIndex, ServiceUnavailable
from rmi.journal import Position
from rmi.limits import searching as limits
from rmi.pages import Audience

log = logging.getLogger(__name__)

_PAGES_AT_ONCE = 50


class OpenSearch:
    def __init__(
        self, urls: str, owner: str, partition: int, partitions: int, on_progress: Callable[[int, int], None]
    ) -> None:
        self._connection = Connection(urls)
        self._send = self._connection.send
        name = self._connection.chosen_name or f"googol-{owner}".rstrip("-")
        self._alias = name if partitions == 1 else f"{name}-{partition}of{partitions}"
        self._place = f"{self._connection.shown}/{self._alias}"
        # Copies of a shard merge at different times. Always asking the same ones keeps the order of results stable.
        self._options = f"allow_partial_search_results=false&preference={secrets.token_hex(4)}"
        try:
            self._index, meta = self._claim(owner)
            while meta.get("format", 1) < FORMAT:
                # The old index disappears when another barrel finishes the same rebuild first.
                with suppress(CorruptIndex):
                    self._rebuild(meta, on_progress)
                self._index, meta = self._claim(owner)
            self._rebuilt_from = meta.get("rebuilt_from")
            self._writer = Writer(self._connection, self._alias, self._index)
        except BaseException:
            self.close()
            raise

    def _create(self, name: str, alias: str, meta: Json) -> Json:
        """The mappings behind the alias. Of barrels that create an index for it at once, only one succeeds."""
        if "error" in (found := self._send("GET", f"/{alias}/_mapping", allow=[404])):
            shards = self._send("GET", "/_cluster/health").get("number_of_data_nodes") or 1
            made = self._send("PUT", f"/{name}", mapping.definition(alias, shards, meta), allow=[400, 500])
            if "error" in (found := self._send("GET", f"/{alias}/_mapping", allow=[404])):
                raise ServiceUnavailable(f"{self._connection.shown} cannot make the index: {str(made)[:300]}")
        self._send("GET", f"/_cluster/health/{alias}?wait_for_active_shards=1&timeout=10s", allow=[408])
        return found

    def _claim(self, owner: str) -> tuple[str, Json]:
        """The name and metadata of the index behind the alias. The name is unique, so a replacement is noticed."""
        match list(self._create(f"{self._alias}-{secrets.token_hex(4)}", self._alias, {"googol": owner}).items()):
            case [(name, {"mappings": {"_meta": {"googol": maker} as meta}})] if maker == owner:
                if meta.get("format", 1) > FORMAT:
                    raise CannotStart(f"The index in {self._place} was written by a newer Googol. Upgrade Googol.")
                return name, dict(meta)
        raise CannotStart(
            f"The index {self._alias} in {self._connection.shown} is not this cluster's. "
            "Name another at the end of the URL, or delete that one."
        )

    def _rebuild(self, meta: Json, on_progress: Callable[[int, int], None]) -> None:
        """Fills a new index from the stored pages of one of format 1, and swaps the two in one atomic request.

        Pages keep their versions, so any number of barrels may do this at once, or start it again.
        """
        old, new = self._index, f"{self._index}-format{FORMAT}"
        staging = f"{new}-staging"
        marker = Writer(self._connection, self._alias, old).marker
        self._create(new, staging, meta | {"rebuilt_from": old})
        writer = Writer(self._connection, staging, new)
        self._send("POST", f"/{old}/_refresh")
        pages = {"query": {"exists": {"field": "id"}}}
        done, total = 0, self._send("POST", f"/{old}/_count", pages)["count"]
        body = pages | {"size": _PAGES_AT_ONCE, "sort": ["id"], "version": True, "stored_fields": ["stored"]}
        while hits := self._search(body)["hits"]["hits"]:
            for hit in hits:
                page = analyze(*format1.document_of(b64decode(hit["fields"]["stored"][0])))
                writer.queue(Write(page.id, "everyone", page), hit["_version"])
            on_progress(done := done + len(hits), total)
            body["search_after"] = hits[-1]["sort"]
        writer.finish_copy(marker)
        add = {"add": {"index": new, "alias": self._alias, "is_write_index": True}}
        self._send("POST", "/_aliases", {"actions": [add, {"remove_index": {"index": old}}]})

    def has_commit(self, receipt: str) -> bool:
        version, index, place = receipt.split(" ", 2)
        same = index in (self._index, self._rebuilt_from)
        if not same and place != self._place:
            raise CannotStart(
                f"This barrel's pages are in {place}, not in {self._place}. To move them, go by way of an embedded "
                "barrel: `googol up --opensearch off`."
            )
        return same and int(version) <= self._writer.marker.reached

    def join(self, start: Position, goes_on: Callable[[Position], bool]) -> None:
        self._writer.join(start, goes_on)

    def write(self, writes: Sequence[Write], seq: int) -> None:
        self._writer.write(writes, seq)

    def latest(self, keys: Sequence[int]) -> Iterator[StoredText]:
        self._writer.flush()
        path = f"/{self._index}/_mget?preference=_primary&stored_fields={','.join(mapping.STORED_FIELDS)}"
        for first in range(0, len(keys), _PAGES_AT_ONCE):
            ids = list(map(str, keys[first : first + _PAGES_AT_ONCE]))
            for found in self._send("POST", path, {"ids": ids})["docs"]:
                if "error" in found:
                    raise ServiceUnavailable(f"{self._connection.shown} could not read a page: {found['error']}")
                if found["found"]:
                    yield mapping.stored_text(found)

    def commit(self, position: Position) -> str:
        return f"{self._writer.commit(position)} {self._index} {self._place}"

    def compact(self) -> None:
        """OpenSearch merges its own segments."""

    def purge(self) -> Iterator[None]:
        """Asks OpenSearch to merge away its deleted documents, in the background, until it reports none."""
        expunge = "_forcemerge?only_expunge_deletes=true&wait_for_completion=false"
        for _ in range(limits.OPENSEARCH_PURGE_ROUNDS):
            for action in ("_flush?wait_if_ongoing=false", "_refresh", expunge):
                if "error" in (answer := self._send("POST", f"/{self._index}/{action}", allow=[400, 403])):
                    log.warning(
                        "%s does not let deleted pages be expunged: %s", self._connection.shown, answer["error"]
                    )
                    return
                yield
            if not self._send("GET", f"/{self._index}/_stats/docs")["_all"]["total"].get("docs", {}).get("deleted"):
                return
            due = time.monotonic() + limits.OPENSEARCH_PURGE_SECONDS
            while (left := due - time.monotonic()) > 0:
                time.sleep(min(left, limits.PURGE_STEP_SECONDS))
                yield

    def clear(self) -> None:
        self._writer.clear()

    def close(self) -> None:
        self._connection.close()

    def remote_bytes(self) -> int:
        primaries = self._send("GET", f"/{self._index}/_stats/store")["_all"]["primaries"]
        return int(primaries.get("store", {}).get("size_in_bytes", 0))

    def _search(self, body: Json) -> Json:
        return self._send("POST", f"/{self._index}/_search?{self._options}", {"_source": False, **body})

    def searcher(self, tier: Tier) -> OpenSearchSearcher:
        rewrite = partial(self._send, "POST", f"/{self._index}/_validate/query?rewrite=true&all_shards=true")
        return OpenSearchSearcher(self._search, rewrite, tier)

    def stored(self, ids: Sequence[int], audiences: Collection[Audience]) -> list[StoredText]:
        if not ids:
            return []
        query = {"bool": {"filter": [{"terms": {"id": ids}}, {"terms": {"audience": list(audiences)}}]}}
        size = min(len(ids) * limits.OPENSEARCH_VARIANTS, RESULT_WINDOW)
        answer = self._search({"query": query, "size": size, "stored_fields": mapping.STORED_FIELDS})
        return list(map(mapping.stored_text, answer["hits"]["hits"]))
