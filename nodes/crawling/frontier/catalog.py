"""Which crawls own which URLs, and each page as it was last read.

Public crawls with no login form one group and share their pages: a page is indexed once, and leaves with its last
owner. Every other crawl is isolated, a group of its own, so what it fetched is never shown or changed through another.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count

from msgspec import Struct, msgpack
from msgspec.structs import replace
from xxhash import xxh3_64_intdigest

from nodes.crawling.frontier.index_changes import IndexChanges
from nodes.crawling.frontier.persistence import Metadata
from nodes.crawling.frontier.rows import Rows
from nodes.crawling.frontier.state import Crawl, IndexStatus, UrlEntry, follow_chain
from rmi.codec import compress, decompress
from rmi.visits import Fetched


class PageRecord(Struct, frozen=True, array_like=True):
    """A page as it was last read, without its text."""

    etag: str | None
    modified: str | None
    request_hash: int
    """`Catalog.request_hash` at the time. The validators hold only while that is the same."""
    packed: bytes
    options_hash: int = 0
    """`Crawl.options_hash` at the time. 0 in a record of data format 1, which also has no excerpt."""

    @property
    def page(self) -> Fetched:
        return decompress(self.packed, _FETCHED)


_FETCHED = msgpack.Decoder(Fetched)
_RECORD = msgpack.Decoder(PageRecord)


class Catalog:
    """Methods that take a crawl answer for that crawl's group."""

    def __init__(self, rows: Rows, metadata: Metadata) -> None:
        self.changes = IndexChanges(self.all_owners)
        self.orphans: list[tuple[Crawl, str]] = []
        """Duplicates whose original changed or left. Their own text was never stored, so they must be read again."""
        self._rows = rows
        self._metadata = metadata
        self._owners: dict[str, tuple[Crawl, ...]] = {}
        self._by_fingerprint: defaultdict[int, dict[int, str]] = defaultdict(dict)
        self._by_target: defaultdict[int, dict[str, set[str]]] = defaultdict(dict)
        """By group and URL: its duplicates, and the pages that declare it as canonical."""

    def __iter__(self) -> Iterator[str]:
        return iter(self._owners)

    def all_owners(self, url: str) -> tuple[Crawl, ...]:
        return self._owners.get(url, ())

    def owners(self, crawl: Crawl, url: str) -> list[Crawl]:
        return [owner for owner in self._owners.get(url, ()) if owner.group == crawl.group]

    def status(self, crawl: Crawl, url: str) -> IndexStatus | None:
        for owner in self._owners.get(url, ()):
            if owner.group == crawl.group:
                return owner.entries[url].index
        return None

    def is_page(self, crawl: Crawl, url: str) -> bool:
        return (status := self.status(crawl, url)) is not None and status.role == "page"

    def resolve(self, crawl: Crawl, url: str) -> str:
        """Where the URL leads, through redirects and duplicates."""
        return follow_chain(url, lambda alias: status.alias_of if (status := self.status(crawl, alias)) else None)[-1]

    def with_fingerprint(self, crawl: Crawl, fingerprint: int) -> str | None:
        return self._by_fingerprint[crawl.group].get(fingerprint)

    def declaring_canonical(self, crawl: Crawl, url: str) -> list[str]:
        return [other for other in self._by_target[crawl.group].get(url, ()) if self.is_page(crawl, other)]

    def request_hash(self, crawl: Crawl, url: str) -> int:
        """Stands for everything on our side that can make the same URL give other text."""
        credentials = crawl.record.settings.headers + crawl.record.settings.login_fields
        request = (self._metadata.generation, crawl.group, credentials, crawl.parse_options(url))
        return xxh3_64_intdigest(msgpack.encode(request))

    def new_record(self, crawl: Crawl, url: str, page: Fetched) -> PageRecord:
        packed = compress(replace(page, etag=None, modified=None))
        return PageRecord(page.etag, page.modified, self.request_hash(crawl, url), packed, crawl.options_hash(url))

    def record(self, crawl: Crawl, url: str) -> PageRecord | None:
        row = self._rows.get(_record_key(url, status)) if (status := self.status(crawl, url)) else None
        return _RECORD.decode(row) if row else None

    def put_record(self, crawl: Crawl, url: str, record: PageRecord | None) -> None:
        status = self.status(crawl, url)
        assert status is not None
        self._rows[_record_key(url, status)] = msgpack.encode(record) if record else b""

    def load(self, crawl: Crawl) -> None:
        for url, entry in crawl.entries.items():
            if entry.index:
                self._owners[url] = self.all_owners(url) + crawl.sole_owner
                self._link(crawl, url, entry.index)

    def own(self, crawl: Crawl, url: str, entry: UrlEntry, status: IndexStatus) -> IndexStatus:
        """Gives the crawl this entry, and its whole group this status. Returns the status with its variant number."""
        self.changes.touch(url)
        old = self.status(crawl, url)
        status = replace(status, variant=old.variant if old else self._free_variant(url))
        entry = replace(entry, index=status)
        crawl.set(entry, url)
        if crawl not in self.all_owners(url):
            self._owners[url] = self.all_owners(url) + crawl.sole_owner
        if status != old:
            for other in self.owners(crawl, url):
                if other is not crawl:
                    other.set(_shared_entry(other.entries[url], entry), url)
            if old:
                self._unlink(crawl, url, old, status)
            self._link(crawl, url, status)
        return status

    def release(self, crawl: Crawl, url: str, entry: UrlEntry | None) -> None:
        """Ends the crawl's ownership, if it has any, and gives it this entry. None is for a crawl that is forgotten."""
        if old := crawl.entries[url].index:
            self.changes.touch(url)
            if others := tuple(owner for owner in self._owners[url] if owner is not crawl):
                self._owners[url] = others
            else:
                del self._owners[url]
            if not self.owners(crawl, url):
                del self._rows[_record_key(url, old)]
                self._unlink(crawl, url, old, None)
        if entry:
            crawl.set(replace(entry, index=None), url)

    def remove(self, crawl: Crawl, url: str, entry: UrlEntry) -> None:
        """The page is gone, for every crawl of the group."""
        for other in self.owners(crawl, url):
            if other is not crawl:
                self.release(other, url, _shared_entry(other.entries[url], entry))
        self.release(crawl, url, entry)

    def reclassify(self, crawl: Crawl, private: bool, login: bool, isolated: bool) -> None:
        """Changes who is shown the crawl's pages. One that becomes isolated must first release what it shares."""
        owned = {url: entry.index for url, entry in crawl.entries.items() if entry.index}
        for url, status in owned.items():
            self.changes.touch(url)
            self._unlink(crawl, url, status, status)
        crawl.update(private=private, login=login, isolated=isolated)
        for url, status in owned.items():
            self._link(crawl, url, status)

    def _free_variant(self, url: str) -> int:
        taken = {status.variant for owner in self.all_owners(url) if (status := owner.entries[url].index)}
        return next(number for number in count() if number not in taken)

    def _link(self, crawl: Crawl, url: str, status: IndexStatus) -> None:
        if status.role == "page" and status.fingerprint is not None:
            self._by_fingerprint[crawl.group][status.fingerprint] = url
        if status.target and status.role != "redirect":
            self._by_target[crawl.group].setdefault(status.target, set()).add(url)

    def _unlink(self, crawl: Crawl, url: str, old: IndexStatus, new: IndexStatus | None) -> None:
        by_fingerprint, by_target = self._by_fingerprint[crawl.group], self._by_target[crawl.group]
        if old.fingerprint is not None and by_fingerprint.get(old.fingerprint) == url:
            del by_fingerprint[old.fingerprint]
        if old.target in by_target:
            by_target[old.target].discard(url)
            if not by_target[old.target]:
                del by_target[old.target]
        if new is None or new.fingerprint != old.fingerprint or new.role in ("unindexed", "redirect"):
            seen, originals = {url}, [url]
            while originals:
                for duplicate in by_target.get(originals.pop(), ()):
                    if duplicate not in seen and not self.is_page(crawl, duplicate):
                        seen.add(duplicate)
                        originals.append(duplicate)
                        self.orphans.append((crawl, duplicate))


def _record_key(url: str, status: IndexStatus) -> str:
    return f"page{status.variant or ''}:{url}"


def _shared_entry(own: UrlEntry, news: UrlEntry) -> UrlEntry:
    """An owner's entry after another crawl of its group has fetched the URL."""
    if own.state == "queued":
        return replace(own, index=news.index, pending=None)
    return replace(
        news,
        pending=None,
        depth=own.depth,
        found_on=own.found_on,
        hops=own.hops,
        requested=own.requested,
        stale=own.stale and not news.is_page,
    )
