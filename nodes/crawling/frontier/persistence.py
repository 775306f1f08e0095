"""Encodes crawls as rows and loads them again.

A crawl is stored as its record and a log of its entries' changes, so a report costs one row however many URLs it found.
"""

from collections.abc import Iterable, Iterator

from msgspec import Struct, field, msgpack

from nodes.crawling.frontier.rows import Rows
from nodes.crawling.frontier.state import Crawl, CrawlRecord, UrlEntry
from nodes.crawling.policy.robots import Robots
from nodes.crawling.urls import origin_of
from rmi.codec import compress, decompress

_CHANGES_IN_ROW = 20_000


class Metadata(Struct):
    """The frontier's own state, apart from its crawls."""

    crawls: list[int] = []
    last_id: int = field(default=0, name="last_crawl")
    generation: int = 0
    """Raised when the index may differ from the page records, so that no request is conditional on them."""
    pauses: dict[str, float] = {}
    """By origin, when the Retry-After of its host ends, in seconds since 1970."""


class _Log(Struct):
    round: int
    rows: int = 0


_LOG_ROW = msgpack.Decoder(list[tuple[UrlEntry, list[str]]])
_CRAWL_ROW = msgpack.Decoder(tuple[CrawlRecord, _Log])


class Persistence:
    def __init__(self, rows: Rows) -> None:
        self._rows = rows
        self._logs: dict[int, _Log] = {}
        self._saved_metadata = rows.get("frontier") or msgpack.encode(Metadata())
        self.metadata = msgpack.decode(self._saved_metadata, type=Metadata)

    def load(self) -> Iterator[Crawl]:
        for number in self.metadata.crawls:
            record, self._logs[number] = _CRAWL_ROW.decode(self._rows.get(f"crawl:{number}") or b"")
            crawl = Crawl(record, self._rows)
            for row in range(self._logs[number].rows):
                for entry, urls in decompress(self._rows.get(f"log:{number}:{row}") or b"", _LOG_ROW):
                    crawl.replay(entry, urls)
            yield crawl

    def robots(self, crawl: Crawl, origin: str) -> Robots | None:
        """The rules that the crawl last read there. Only those of its start outlast a restart."""
        if isinstance(rules := crawl.robots.get(origin, (None, 0))[0], Robots):
            return rules
        text = self._rows.get(f"robots:{crawl.id}") if origin == origin_of(crawl.record.start) else None
        return Robots(text.decode()) if text else None

    def save(self, changed: Iterable[int], crawls: dict[int, Crawl]) -> None:
        """Writes the changed crawls, and deletes those that are no longer among `crawls`."""
        if not self._rows.durable:
            return
        for number in changed:
            if number in crawls:
                self._save(crawls[number])
            else:
                self._delete_log(number)
                del self._rows[f"crawl:{number}"]
                del self._rows[f"robots:{number}"]
        self.metadata.crawls = list(crawls)
        if (metadata := msgpack.encode(self.metadata)) != self._saved_metadata:
            self._rows["frontier"] = self._saved_metadata = metadata

    def _save(self, crawl: Crawl) -> None:
        changes, log = crawl.unsaved, self._logs.get(crawl.id)
        if log is None or log.round != crawl.record.round:
            # Each round starts a new log, so that the log never outgrows the crawl.
            self._delete_log(crawl.id)
            log = self._logs[crawl.id] = _Log(crawl.record.round)
            changes = [(entry, [url]) for url, entry in crawl.entries.items()]
        for first in range(0, len(changes), _CHANGES_IN_ROW):
            self._rows[f"log:{crawl.id}:{log.rows}"] = compress(changes[first : first + _CHANGES_IN_ROW])
            log.rows += 1
        self._rows[f"crawl:{crawl.id}"] = msgpack.encode((crawl.record, log))
        if crawl.ended and isinstance(rules := crawl.robots.get(origin_of(crawl.record.start), (None, 0))[0], Robots):
            self._rows[f"robots:{crawl.id}"] = rules.text.encode()

    def _delete_log(self, number: int) -> None:
        log = self._logs.pop(number, None)
        for row in range(log.rows if log else 0):
            del self._rows[f"log:{number}:{row}"]
