"""The frontier's view of its storage: a key-value store to read, and the writes that it has yet to hand over."""

from typing import Protocol


class ReadableStore(Protocol):
    def get(self, key: str, /) -> bytes | None: ...


class Rows:
    """Reads see the unsaved writes. With no store, the writes simply stay here."""

    def __init__(self, store: ReadableStore | None) -> None:
        self.changed_crawls: set[int] = set()
        self._store = store
        self._unsaved: dict[str, bytes | None] = {}

    @property
    def durable(self) -> bool:
        return self._store is not None

    def get(self, key: str) -> bytes | None:
        if key in self._unsaved or self._store is None:
            return self._unsaved.get(key)
        return self._store.get(key)

    def __setitem__(self, key: str, value: bytes) -> None:
        self._unsaved[key] = value

    def __delitem__(self, key: str) -> None:
        self._unsaved[key] = None

    def take(self) -> dict[str, bytes | None]:
        """The writes for the store, with None for a deletion."""
        if self._store is None:
            return {}
        unsaved, self._unsaved = self._unsaved, {}
        return unsaved
