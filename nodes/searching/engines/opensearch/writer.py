"""Writes to an index that several barrels may share.

Each barrel offers every change, with the journal's number as its external version, so an older write never replaces a
newer. One more document, the marker, says how far the index is complete; changes up to there are not sent at all. When
the journal is no longer the one that the marker came from, a new generation begins, whose versions outrank all before.
"""

import time
from collections.abc import Callable, Sequence

import msgspec
from msgspec import Struct

from nodes.searching.analysis.schema import Entry
from nodes.searching.engines.opensearch import query as dialect
from nodes.searching.engines.opensearch.connection import Connection, Json
from rmi.backoff import Backoff
from rmi.errors import ServiceUnavailable
from rmi.journal import Position
from rmi.limits import searching as limits

_GENERATION = 2**40
_CONFLICT, _ABSENT = 409, 404
_TRY_AGAIN = (429, 502, 503, 504)


class _Marker(Struct, frozen=True):
    reached: int = 0
    """A version."""
    position: Position = Position()

    @property
    def base(self) -> int:
        return self.reached - self.reached % _GENERATION

    def covers(self, version: int) -> bool:
        return version <= self.reached and self.position.seq > 0


class Writer:
    def __init__(self, connection: Connection, alias: str, index: str) -> None:
        self._connection, self._alias, self._index = connection, alias, index
        self._actions: list[tuple[int, bytes]] = []
        self._waiting_bytes = 0
        self._start = 0
        self._cleared = self._sent = False
        self._marker = self._read()

    @property
    def reached(self) -> int:
        return self._marker.reached

    def join(self, start: Position, goes_on: Callable[[Position], bool]) -> None:
        self._start = start.seq
        while (marker := self._read()).position.seq and not goes_on(marker.position):
            # The journal may also have been trimmed since, because another barrel moved on.
            if self._read() == marker:
                self._mark(_Marker(marker.base + _GENERATION))
        self._marker = self._own(marker)

    def clear(self) -> None:
        """Other barrels may be serving these pages. Those that are not written again go at the next real commit."""
        self._actions, self._waiting_bytes, self._cleared = [], 0, True

    def write(self, entries: Sequence[Entry], removed: Sequence[int], seq: int) -> None:
        # A copy is at least as new as the position from which the journal will be followed.
        version = self._marker.base + (seq or self._start)
        if self._marker.covers(version):
            return
        for page in removed:
            self._queue("delete", page, version)
        for entry in entries:
            self._queue("index", entry.id, version, dialect.source(entry, version))

    def _queue(self, verb: str, page: int, version: int, *source: Json) -> None:
        action = {verb: {"_id": str(page), "version": version, "version_type": "external_gte"}}
        lines = b"".join(msgspec.json.encode(line) + b"\n" for line in (action, *source))
        self._actions.append((version, lines))
        self._waiting_bytes += len(lines)
        if self._waiting_bytes >= limits.OPENSEARCH_BULK_BYTES:
            self._flush()

    def commit(self, position: Position) -> int:
        """Returns the position's version."""
        self._flush()
        version = self._marker.base + position.seq
        if position == Position():
            return version
        if self._cleared and not self._marker.covers(version):
            self._refresh()
            self._sweep(self._marker.base + self._start)
        self._cleared = False
        if self._sent:
            self._refresh()
        if version > self._marker.reached:
            self._mark(_Marker(version, position))
        return version

    def _flush(self) -> None:
        marker = self._own(self._read())
        if marker.base != self._marker.base:
            raise ServiceUnavailable(f"Another barrel is filling the index in {self._connection.shown} anew.")
        self._marker = marker
        actions = [lines for version, lines in self._actions if not marker.covers(version)]
        self._actions, self._waiting_bytes = [], 0
        backoff = Backoff()
        for _ in range(limits.OPENSEARCH_ATTEMPTS):
            if not actions or not (actions := self._bulk(actions)):
                return
            time.sleep(backoff.next())
        raise ServiceUnavailable(f"{self._connection.shown} is too busy to take pages.")

    def _bulk(self, actions: list[bytes]) -> list[bytes]:
        """Returns those that must be sent again. The request succeeds even when its items fail."""
        self._sent = True
        # Through the alias, a write cannot bring a deleted index back without its mappings.
        answer = self._connection.send("POST", f"/{self._alias}/_bulk?require_alias=true", b"".join(actions), [429])
        if "items" not in answer:
            return actions
        again = []
        for lines, item in zip(actions, answer["items"], strict=True):
            (outcome,) = item.values()
            if "error" not in outcome or outcome["status"] == _CONFLICT:
                continue
            if outcome["status"] not in _TRY_AGAIN or outcome["error"]["type"] == "cluster_block_exception":
                raise ServiceUnavailable(f"{self._connection.shown} refused a page: {outcome['error'].get('reason')}")
            again.append(lines)
        return again

    def _refresh(self) -> None:
        if self._connection.send("POST", f"/{self._index}/_refresh")["_shards"]["failed"]:
            raise ServiceUnavailable(f"{self._connection.shown} could not make the pages searchable on every shard.")
        self._sent = False

    def _sweep(self, version: int) -> None:
        older = {"query": {"range": {"version": {"lt": version}}}}
        answer = self._connection.send("POST", f"/{self._index}/_delete_by_query?conflicts=proceed&refresh=true", older)
        if answer["failures"] or answer["timed_out"]:
            raise ServiceUnavailable(f"{self._connection.shown} could not remove the pages of an earlier index.")

    def _read(self) -> _Marker:
        answer = self._connection.send("GET", f"/{self._index}/_doc/marker?preference=_primary", allow=[_ABSENT])
        if "error" in answer:
            raise self._connection.deleted()
        return msgspec.convert(answer.get("_source", {}), _Marker)

    def _own(self, marker: _Marker) -> _Marker:
        if marker.reached < self._marker.reached:
            raise ServiceUnavailable(f"The index in {self._connection.shown} was set back to an older state.")
        return marker

    def _mark(self, marker: _Marker) -> None:
        path = f"/{self._alias}/_doc/marker?require_alias=true&version={marker.reached}&version_type=external"
        self._connection.send("PUT", path, msgspec.to_builtins(marker), [_CONFLICT])
