"""The whole link graph, which every barrel keeps beside its engine, so that a change of links rewrites no text."""

from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from msgspec.structs import replace

from nodes.searching.keys import FOR_GUESTS, FOR_READERS, variant_key
from nodes.searching.links.records import link_record, targets_of
from nodes.searching.links.store import LinkRow, LinkStore
from nodes.searching.links.view import LinkView
from rmi.pages import Audience, StoredPage, page_id


def row_of(page: StoredPage, hub: bool = False) -> LinkRow:
    return LinkRow(page.url, page.variant, page.audience, link_record(page, hub), page.alias_of)


class LinkGraph:
    """Takes the changes, and keeps a view for readers and one for guests. They are one object while all is public."""

    def __init__(self, folder: Path, partition: int, partitions: int) -> None:
        self.store = LinkStore(folder)
        self.is_own: Callable[[int], bool] = lambda page: page % partitions == partition
        self._pending: dict[int, tuple[int, LinkRow | None]] = {}
        """By key, since the last commit: the page's id, and its new row or None for a removal."""
        self._load()

    def _load(self) -> None:
        guests = LinkView(self.store, FOR_GUESTS, self.is_own).load()
        differ = self.store.reader().has_audience("guests") or self.store.reader().has_audience("readers")
        self.guests, self.readers = guests, LinkView(self.store, FOR_READERS, self.is_own).load() if differ else guests

    def put(self, row: LinkRow) -> None:
        self.store.put(row)
        page = page_id(row.url)
        self._pending[variant_key(page, row.variant)] = page, row

    def remove(self, page: int, variant: int) -> None:
        key = variant_key(page, variant)
        self.store.index.delete(key)
        self._pending[key] = page, None

    def set_audiences(self, audiences: dict[int, Audience]) -> None:
        """Takes the new audience for each key."""
        committed = [key for key in audiences if key not in self._pending]
        for key in audiences.keys() & self._pending.keys():
            if row := self._pending[key][1]:
                self.put(replace(row, audience=audiences[key]))
        for page, hub in self.store.reader().pages("key", committed):
            self.put(row_of(replace(page, audience=audiences[variant_key(page_id(page.url), page.variant)]), hub))

    def commit(self) -> None:
        if not self._pending:
            return
        pending, self._pending = self._pending, {}
        gained = [(row.audience, row.record.targets) for _, row in pending.values() if row]
        lost = [(page.audience, targets_of(page)) for page, _ in self.store.reader().pages("key", list(pending))]
        if self.guests is self.readers and any(audience in ("guests", "readers") for audience, _ in gained):
            self.readers = self.guests.copy_for(FOR_READERS)
        self.store.index.commit()
        for view in {self.guests, self.readers}:
            changes = _link_counts(gained, view)
            changes.subtract(_link_counts(lost, view))
            view.update({page for page, _ in pending.values()}, changes)

    def purge(self) -> Iterator[None]:
        return self.store.index.purge(self._rewrite, self.commit)

    def _rewrite(self, key: int) -> None:
        for page, hub in self.store.reader().pages("key", [key]):
            self.put(row_of(page, hub))

    def clear(self) -> None:
        self._pending = {}
        self.store.index.clear()
        self._load()

    def close(self) -> None:
        self.store.index.close()


def _link_counts(pages: list[tuple[Audience, str]], view: LinkView) -> Counter[str]:
    counts: Counter[str] = Counter()
    for audience, targets in pages:
        if audience in view.audiences:
            counts.update(targets.split())
    return counts
