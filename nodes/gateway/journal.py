"""The journal: the index changes that some barrel has yet to commit, in the one order in which all apply them."""

import secrets
import threading
from collections.abc import Iterator, Sequence

from msgspec import Struct, msgpack

from nodes.gateway.store import Store
from rmi.journal import Change, Operation, Position, Put, SetAudience
from rmi.limits import cluster as limits
from rmi.vectors import PageVectors

_OPERATIONS_IN_ENTRY = 5000
_BYTES_IN_ENTRY = _BYTES_IN_READ = 4 * 2**20
_KEPT_EPOCHS = 10_000
_CHANGE = msgpack.Decoder(Change)


class Extent(Struct):
    trimmed: int = 0
    """The last entry that is gone."""
    last: int = 0
    size_bytes: int = 0
    serve_from: int = 0
    """A joining barrel is searched only once it has this entry: the last that purged pages or changed an audience."""
    purged: int = 0
    """The last entry that purged pages."""


def entry_key(seq: int) -> str:
    return f"change:{seq}"


class Journal:
    """`append` and `trim` need the gateway's lock. Readers need none, and see only what is on disk."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.extent = store.load("journal", Extent) or Extent()
        self.head = self.extent.last
        """The last entry that is on disk."""
        self.commit_requested = self.head
        """Barrels should commit up to this entry without delay."""
        self.pinned = False
        """A backup is being made, so nothing may be trimmed."""
        self.epoch = secrets.token_hex(8)
        # Each earlier run of the gateway, with the last entry that it wrote.
        self._ends = dict(list((store.load("epochs", dict[str, int]) or {}).items())[-_KEPT_EPOCHS:])
        if self._ends:
            self._ends[next(reversed(self._ends))] = self.head
        store.save("epochs", self._ends | {self.epoch: self.head})
        self._changed = threading.Condition()

    @property
    def full(self) -> bool:
        return self.extent.size_bytes > limits.JOURNAL_BYTES

    def knows(self, position: Position) -> bool:
        """Whether an index at that position was built from this journal."""
        end = self.head if position.epoch == self.epoch else self._ends.get(position.epoch, 0)
        return position.seq <= end

    def append(self, operations: list[Operation], purge: bool, vectors: Sequence[PageVectors] = ()) -> None:
        extent, batches = self.extent, list(_batches(operations))
        # A purge needs an entry even with no operation: pages that were removed earlier may still be in the files.
        if (purge or vectors) and not batches:
            batches = [[]]
        for batch in batches:
            extent.last += 1
            last = batch is batches[-1]
            change = Change(extent.last, batch, purge and last, list(vectors) if last else [])
            if change.purge:
                extent.purged = extent.last
            if change.purge or any(isinstance(operation, SetAudience) for operation in batch):
                extent.serve_from = extent.last
            self._store[entry_key(extent.last)] = encoded = msgpack.encode(change)
            extent.size_bytes += len(encoded)
            self._store.save("journal", extent)

    def require_catch_up(self) -> None:
        """Keeps barrels that join from being searched until they have all that is in the journal now."""
        self.extent.serve_from = self.extent.last
        self._store.save("journal", self.extent)

    def publish(self) -> None:
        """Shows readers what was appended. Call it once that is on disk."""
        if self.head != self.extent.last:
            with self._changed:
                self.head = self.extent.last
                self._changed.notify_all()

    def request_commit(self, seq: int) -> None:
        with self._changed:
            if seq > self.commit_requested:
                self.commit_requested = seq
                self._changed.notify_all()

    def wait(self, applied: int, committed: int, seconds: float) -> None:
        """Blocks until a barrel at these entries has something to apply or to commit."""
        with self._changed:
            self._changed.wait_for(lambda: self.head > applied or committed < self.commit_requested <= applied, seconds)

    def read(self, after: int) -> list[Change] | None:
        """The next few entries. None when they have been trimmed."""
        changes: list[Change] = []
        size = 0
        for seq in range(after + 1, self.head + 1):
            if (stored := self._store.committed(entry_key(seq))) is None:
                return None
            changes.append(_CHANGE.decode(stored))
            if (size := size + len(stored)) > _BYTES_IN_READ:
                break
        return changes

    def trim(self, all_have: int, online_have: int) -> None:
        """Drops what all barrels have committed.

        What only offline barrels need is dropped too when the journal is large, or contains a forgotten crawl's text.
        """
        extent = self.extent
        while extent.trimmed < online_have and not self.pinned:
            urgent = extent.size_bytes > limits.KEPT_JOURNAL_BYTES or extent.trimmed < extent.purged
            if extent.trimmed >= all_have and not urgent:
                break
            extent.trimmed += 1
            extent.size_bytes -= len(self._store.get(entry_key(extent.trimmed)) or b"")
            del self._store[entry_key(extent.trimmed)]
            self._store.save("journal", extent)
            self._store.erase_deleted |= extent.trimmed == extent.purged


def _batches(operations: list[Operation]) -> Iterator[list[Operation]]:
    batch: list[Operation] = []
    size = 0
    for operation in operations:
        batch.append(operation)
        size += len(operation.page.text) + len(operation.page.links) if isinstance(operation, Put) else 0
        if len(batch) == _OPERATIONS_IN_ENTRY or size > _BYTES_IN_ENTRY:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
