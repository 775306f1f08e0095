"""The planner and the journal under one lock, and on disk in one transaction.

A crawl is stored as its brief and a log of its entries' changes, so a report costs one row however many URLs it found.
"""

import contextlib
import threading
from collections.abc import Iterator

import msgspec
import zstandard
from msgspec import Struct

from nodes.crawling.frontier.catalog import Verdicts
from nodes.crawling.frontier.frontier import Planner
from nodes.crawling.frontier.state import Brief, Crawl, Entry
from nodes.gateway.journal import Journal
from nodes.gateway.store import Store
from rmi.errors import CannotStart
from rmi.pages import PackedPage

_ROW = msgspec.msgpack.Decoder(list[tuple[Entry, list[str]]])
_URLS_IN_ROW = 20_000


class _Charter(Struct):
    partitions: int
    crawls: list[int] = []
    last_crawl: int = 0
    generation: int = 0


class _Log(Struct):
    round: int
    rows: int = 0


class GatewayState:
    def __init__(self, store: Store, partitions: int | None) -> None:
        self.store = store
        self.lock = threading.Condition()
        """Held for every use of the planner, and notified when there may be new URLs to lease."""
        self._charter = store.load("charter", _Charter) or _Charter(partitions or 1)
        self.partitions = self._charter.partitions
        if partitions not in (None, self.partitions):
            raise CannotStart(
                f"This cluster was made with --partitions {self.partitions}, not {partitions}. To change that, "
                "`googol export` its pages and `googol import` them into a new data folder."
            )
        self.journal = Journal(store)
        self.planner = Planner(store)
        self.planner.rounds.last_id = self._charter.last_crawl
        self.planner.dispatch.generation = self._charter.generation
        self.revision = 0
        """Rises with each change to a crawl."""
        self.expecting = False
        """More changes are likely to follow the latest, because the crawl or import that made them goes on."""
        self.awaited = self.journal.last
        """The journal's last entry when a crawl last ended, paused or was forgotten."""
        self._logs: dict[int, _Log] = {}
        for number in self._charter.crawls:
            self._load(number)
        store.save("charter", self._charter)
        with self.lock:
            self.planner.rounds.review(list(self.planner.crawls.values()))
            self.stage()

    @contextlib.contextmanager
    def writing(self, parcel: dict[str, PackedPage] | None = None, expecting: bool = False) -> Iterator[Planner]:
        """What the block does to the planner is on disk when it ends, or StorageFailed is raised."""
        with self.lock:
            # A disk that is still full refuses the change before it is made.
            if self.store.problem:
                self.commit()
            try:
                yield self.planner
            finally:
                self.stage(parcel)
                self.expecting |= expecting
                self.lock.notify_all()
            self.commit()

    def commit(self) -> None:
        self.store.commit()
        self.journal.publish()

    def stage(self, parcel: dict[str, PackedPage] | None = None) -> None:
        """Hands the planner's changes to the store. `parcel` has the text of the pages that it kept."""
        planner, catalog = self.planner, self.planner.catalog
        self.journal.append(catalog.verdicts, parcel or {})
        catalog.verdicts = Verdicts()
        if catalog.touched:
            self.revision += 1
            going = [c.id in planner.crawls and c.queued and not c.brief.paused for c in catalog.touched]
            self.expecting = any(going)
            if not all(going):
                self.awaited = self.journal.last
        while catalog.touched:
            crawl = catalog.touched.pop()
            if crawl.id in planner.crawls:
                self._save(crawl)
            else:
                self._erase(crawl.id)
                del self.store[f"crawl:{crawl.id}"]
        charter = self._charter
        now = (len(planner.crawls), planner.rounds.last_id, planner.dispatch.generation)
        if now != (len(charter.crawls), charter.last_crawl, charter.generation):
            self._charter = _Charter(self.partitions, list(planner.crawls), *now[1:])
            self.store.save("charter", self._charter)

    def _load(self, number: int) -> None:
        stored = self.store.load(f"crawl:{number}", tuple[Brief, _Log])
        assert stored is not None
        crawl, log = Crawl(stored[0]), stored[1]
        self._logs[number] = log
        for row in range(log.rows):
            for entry, urls in _ROW.decode(zstandard.decompress(self.store.get(f"log:{number}:{row}") or b"")):
                crawl.replay(entry, urls)
        self.planner.rounds.restore(crawl)
        self.planner.catalog.touched.discard(crawl)

    def _save(self, crawl: Crawl) -> None:
        brief = crawl.brief
        changes, crawl.unsaved = crawl.unsaved, []
        log = self._logs.get(crawl.id)
        if log is None or log.round != brief.round:
            # A new round begins the log anew, so that it never outgrows the crawl.
            self._erase(crawl.id)
            log = self._logs[crawl.id] = _Log(brief.round)
            changes = [(entry, [url]) for url, entry in crawl.entries.items()]
        if changes and (crawl.pages or brief.last_change):
            brief.last_change = self.journal.last
        for first in range(0, len(changes), _URLS_IN_ROW):
            row = msgspec.msgpack.encode(changes[first : first + _URLS_IN_ROW])
            self.store[f"log:{crawl.id}:{log.rows}"] = zstandard.compress(row, 1)
            log.rows += 1
        self.store.save(f"crawl:{crawl.id}", (brief, log))

    def _erase(self, number: int) -> None:
        log = self._logs.pop(number, None)
        for row in range(log.rows if log else 0):
            del self.store[f"log:{number}:{row}"]
