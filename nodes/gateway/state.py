"""The gateway's durable state: the frontier and the journal, under one lock and stored in one transaction."""

import contextlib
import threading
from collections.abc import Iterator

from msgspec import Struct

from nodes.crawling.frontier import Frontier
from nodes.gateway import format1
from nodes.gateway.journal import Journal
from nodes.gateway.store import Store
from rmi.errors import CannotStart


class _Cluster(Struct):
    partitions: int


class GatewayState:
    def __init__(self, store: Store, partitions: int | None) -> None:
        format1.migrate(store)
        self.store = store
        self.lock = threading.Condition()
        """Needed for every use of the frontier, and notified when there may be new URLs to lease."""
        self.partitions = (store.load("cluster", _Cluster) or _Cluster(partitions or 1)).partitions
        if partitions not in (None, self.partitions):
            raise CannotStart(
                f"This cluster was made with --partitions {self.partitions}, not {partitions}. To change that, "
                "`googol export` its pages and `googol import` them into a new data folder."
            )
        store.save("cluster", _Cluster(self.partitions))
        self.journal = Journal(store)
        self.frontier = Frontier(store)
        self.revision = 0
        """Rises with each change to a crawl."""
        self.last_change = {number: self.journal.head for number, crawl in self.frontier.crawls.items() if crawl.pages}
        """For each crawl, the journal entry that must be searchable for it to be done."""
        with self.lock:
            self.stage()

    @contextlib.contextmanager
    def writing(self) -> Iterator[Frontier]:
        """What the block does to the frontier is on disk when it ends, or StorageFailed is raised."""
        with self.lock:
            # A disk that is still full refuses the change before it is made.
            if self.store.problem:
                self.commit()
            try:
                yield self.frontier
            finally:
                self.stage()
                self.lock.notify_all()
            self.commit()

    def stage(self) -> None:
        """Passes the frontier's changes to the store and the journal, for the next commit. Needs the lock."""
        changes, journal = self.frontier.take_changes(), self.journal
        self.store.update(changes.rows)
        self.store.erase_deleted |= changes.purge
        journal.append(changes.operations, changes.purge)
        for number, entries in changes.entries.items():
            crawl = self.frontier.crawls.get(number)
            if crawl is None:
                self.last_change.pop(number, None)
            elif entries and (crawl.pages or number in self.last_change):
                self.last_change[number] = journal.extent.last
            # An import ends its crawl with each batch, and need not be committed as often.
            if crawl is None or (crawl.ended and not crawl.record.imported):
                journal.request_commit(journal.extent.last)
        if changes.entries:
            self.revision += 1
            self.lock.notify_all()

    def commit(self) -> None:
        self.store.commit()
        self.journal.publish()
