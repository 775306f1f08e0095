"""Versioned writes to an index in OpenSearch that several barrels may share. Runs in barrels.

Each barrel offers every change, with the journal's number as its external version, so an older write never replaces a
newer. One more document, the marker, says how far the index is complete; changes up to there are not sent at all. When
the journal is no longer the one that the marker came from, a new generation begins, whose versions outrank all before.
"""

from collections.abc import Callable, Sequence

import msgspec
from msgspec import Struct

from nodes.searching.engines.base import Write
from nodes.searching.engines.opensearch.bulk import Action, BulkSender, action
from nodes.searching.engines.opensearch.connection import Connection
from rmi.errors import ServiceUnavailable
from rmi.journal import Position
from rmi.limits import searching as limits

_GENERATION = 2**40
_CONFLICT, _ABSENT = 409, 404


class Marker(Struct, frozen=True):
    reached: int = 0
    """The version up to which the index is complete."""
    position: Position = Position()

    @property
    def base(self) -> int:
        return self.reached - self.reached % _GENERATION

    def covers(self, version: int) -> bool:
        return version <= self.reached and self.position.seq > 0


class Writer:
    def __init__(self, connection: Connection, alias: str, index: str) -> None:
        self._connection, self._alias, self._index = connection, alias, index
        self._sender = BulkSender(connection, alias)
        self._actions: list[Action] = []
        self._waiting_bytes = 0
        self._start = 0
        self._cleared = self._sent = False
        self.marker = self._read()

    def join(self, start: Position, goes_on: Callable[[Position], bool]) -> None:
        self._start = start.seq
        while (marker := self._read()).position.seq and not goes_on(marker.position):
            # The journal may also have been trimmed since, because another barrel moved on.
            if self._read() == marker:
                self._mark(Marker(marker.base + _GENERATION))
        self.marker = self._own(marker)

    def clear(self) -> None:
        """Other barrels may be serving these pages. Those that are not written again go at the next real commit."""
        self._actions, self._waiting_bytes, self._cleared = [], 0, True

    def write(self, writes: Sequence[Write], seq: int) -> None:
        # A copy is at least as new as the position from which the journal will be followed.
        version = self.marker.base + (seq or self._start)
        if not self.marker.covers(version):
            for write in writes:
                self.queue(write, version)

    def queue(self, write: Write, version: int) -> None:
        self._actions.append(action(write, version))
        self._waiting_bytes += len(self._actions[-1].lines)
        if self._waiting_bytes >= limits.OPENSEARCH_BULK_BYTES:
            self.flush()

    def commit(self, position: Position) -> int:
        """Returns the position's version."""
        self.flush()
        version = self.marker.base + position.seq
        if position == Position():
            return version
        if self._cleared and not self.marker.covers(version):
            self._refresh()
            self._sweep(self.marker.base + self._start)
        self._cleared = False
        if self._sent:
            self._refresh()
        if version > self.marker.reached:
            self._mark(Marker(version, position))
        return version

    def finish_copy(self, marker: Marker) -> None:
        """Ends the copy of another index, whose marker this one takes over."""
        self.flush()
        self._refresh()
        if marker.reached:
            self._mark(marker)

    def flush(self) -> None:
        marker = self._own(self._read())
        if marker.base != self.marker.base:
            raise ServiceUnavailable(f"Another barrel is filling the index in {self._connection.shown} anew.")
        self.marker = marker
        actions = [one for one in self._actions if not marker.covers(one.version)]
        self._actions, self._waiting_bytes = [], 0
        self._sent |= bool(actions)
        self._sender.send(actions)

    def _refresh(self) -> None:
        if self._connection.send("POST", f"/{self._index}/_refresh")["_shards"]["failed"]:
            raise ServiceUnavailable(f"{self._connection.shown} could not make the pages searchable on every shard.")
        self._sent = False

    def _sweep(self, version: int) -> None:
        older = {"query": {"range": {"version": {"lt": version}}}}
        answer = self._connection.send("POST", f"/{self._index}/_delete_by_query?conflicts=proceed&refresh=true", older)
        if answer["failures"] or answer["timed_out"]:
            raise ServiceUnavailable(f"{self._connection.shown} could not remove the pages of an earlier index.")

    def _read(self) -> Marker:
        answer = self._connection.send("GET", f"/{self._index}/_doc/marker?preference=_primary", allow=[_ABSENT])
        if "error" in answer:
            raise self._connection.deleted()
        return msgspec.convert(answer.get("_source", {}), Marker)

    def _own(self, marker: Marker) -> Marker:
        if marker.reached < self.marker.reached:
            raise ServiceUnavailable(f"The index in {self._connection.shown} was set back to an older state.")
        return marker

    def _mark(self, marker: Marker) -> None:
        path = f"/{self._alias}/_doc/marker?require_alias=true&version={marker.reached}&version_type=external"
        self._connection.send("PUT", path, msgspec.to_builtins(marker), [_CONFLICT])
