"""The changes that the barrels have yet to commit, in the one order in which all of them apply them."""

import secrets
import threading

import msgspec
from msgspec import Struct

from nodes.crawling.frontier.catalog import Verdicts
from nodes.gateway.store import Store
from rmi.journal import Alias, Change, Operation, Position, Put, Remove
from rmi.limits import cluster as limits
from rmi.pages import PackedPage

_REMOVALS_IN_ENTRY = 5000
_RUN_BYTES = 4 * 2**20
_KEPT_EPOCHS = 10_000


class _Extent(Struct):
    trimmed: int = 0
    last: int = 0
    size_bytes: int = 0


class Journal:
    """`append` and `trim` need the gateway's lock. Readers need none, and see only what is on disk."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._extent = store.load("journal", _Extent) or _Extent()
        self.head = self._extent.last
        """The last entry that is on disk."""
        self.epoch = secrets.token_hex(8)
        # Each earlier run of the gateway, with the last entry that it wrote.
        self._ends = dict(list((store.load("epochs", dict[str, int]) or {}).items())[-_KEPT_EPOCHS:])
        if self._ends:
            self._ends[next(reversed(self._ends))] = self.head
        store.save("epochs", self._ends | {self.epoch: self.head})
        self._grown = threading.Condition()

    @property
    def last(self) -> int:
        return self._extent.last

    @property
    def trimmed(self) -> int:
        """The last entry that is gone."""
        return self._extent.trimmed

    @property
    def full(self) -> bool:
        return self._extent.size_bytes > limits.JOURNAL_BYTES

    def knows(self, position: Position) -> bool:
        """Whether an index at that position was built from this journal."""
        end = self.head if position.epoch == self.epoch else self._ends.get(position.epoch, 0)
        return position.seq <= end

    def append(self, verdicts: Verdicts, pages: dict[str, PackedPage]) -> None:
        operations: list[Operation] = [Put(url, 0, "everyone", pages[url]) for url in verdicts.kept]
        operations += [Alias(url, 0, "everyone", target) for url, target in verdicts.aliases.items()]
        operations += [Remove(url, 0) for url in verdicts.removed]
        for first in range(0, len(operations), _REMOVALS_IN_ENTRY):
            self._extent.last += 1
            encoded = msgspec.msgpack.encode(Change(self.last, operations[first : first + _REMOVALS_IN_ENTRY]))
            self._extent.size_bytes += len(encoded)
            self._store[f"journal:{self.last}"] = encoded
            self._store.save("journal", self._extent)

    def publish(self) -> None:
        """Shows the readers what was appended, once it is committed."""
        if self.head != self.last:
            with self._grown:
                self.head = self.last
                self._grown.notify_all()

    def wait(self, after: int) -> None:
        with self._grown:
            self._grown.wait_for(lambda: self.head > after, limits.POLL_SECONDS)

    def read(self, partition: int, after: int) -> list[Change] | None:
        """None when the next entry is trimmed."""
        changes: list[Change] = []
        size = 0
        for seq in range(after + 1, self.head + 1):
            stored = self._store.committed(f"journal:{seq}")
            if stored is None:
                return None
            changes.append(msgspec.msgpack.decode(stored, type=Change))
            size += len(stored)
            if size > _RUN_BYTES:
                break
        return changes

    def trim(self, everyone_has: int, the_living_have: int) -> None:
        """Drops what all barrels have committed, and past a size also what only absent ones still need."""
        extent = self._extent
        while extent.trimmed < (the_living_have if extent.size_bytes > limits.KEPT_JOURNAL_BYTES else everyone_has):
            extent.trimmed += 1
            key = f"journal:{extent.trimmed}"
            extent.size_bytes -= len(self._store.get(key) or b"")
            del self._store[key]
            self._store.save("journal", extent)
