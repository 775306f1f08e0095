"""What the crawls hold between them. A page is indexed once however many hold it, and leaves with the last."""

from typing import Protocol

import msgspec
import zstandard
from msgspec import Struct
from msgspec.structs import replace

from nodes.crawling.frontier.state import Crawl, Entry, Holding
from rmi.visits import Fetched


class Shelf(Protocol):
    """Where records are kept: one for each URL that is held. A dict will do."""

    def get(self, key: str, /) -> bytes | None: ...

    def __setitem__(self, key: str, value: bytes, /) -> None: ...

    def __delitem__(self, key: str, /) -> None: ...


class Record(Struct, frozen=True, array_like=True):
    """A page as it was last read."""

    etag: str | None
    modified: str | None
    variant: int
    """Stands for the settings that shaped the indexed text. With other settings the page must be read again."""
    packed: bytes

    @classmethod
    def of(cls, page: Fetched, variant: int) -> "Record":
        packed = _COMPRESSOR.compress(msgspec.msgpack.encode(replace(page, etag=None, modified=None)))
        return cls(page.etag, page.modified, variant, packed)

    @property
    def page(self) -> Fetched:
        return _PAGE.decode(_DECOMPRESSOR.decompress(self.packed))


class Verdicts(Struct):
    """What the index must do about the URLs that changed."""

    kept: set[str] = set()
    aliases: dict[str, str] = {}
    removed: set[str] = set()

    def void(self, url: str) -> None:
        self.kept.discard(url)
        self.aliases.pop(url, None)
        self.removed.discard(url)


_COMPRESSOR = zstandard.ZstdCompressor(level=1)
_DECOMPRESSOR = zstandard.ZstdDecompressor()
_PAGE = msgspec.msgpack.Decoder(Fetched)
_RECORD = msgspec.msgpack.Decoder(Record)


class Catalog:
    def __init__(self, shelf: Shelf) -> None:
        self.verdicts = Verdicts()
        self.orphans: list[str] = []
        """Duplicates whose original changed or left. Their text was never kept, so they must be read again."""
        self.touched: set[Crawl] = set()
        """Crawls that changed since they were last saved."""
        self._shelf = shelf
        self._holders: dict[str, tuple[Crawl, ...]] = {}
        self._originals: dict[int, str] = {}
        self._pointing: dict[str, set[str]] = {}

    def holders(self, url: str) -> tuple[Crawl, ...]:
        return self._holders.get(url, ())

    def holding(self, url: str) -> Holding | None:
        holders = self._holders.get(url)
        return holders[0].entries[url].holding if holders else None

    def record(self, url: str) -> Record | None:
        stored = self._shelf.get(f"page:{url}") if url in self._holders else None
        return _RECORD.decode(stored) if stored else None

    def put_record(self, url: str, record: Record | None) -> None:
        """None for a URL that has no page of its own."""
        self._shelf[f"page:{url}"] = msgspec.msgpack.encode(record) if record else b""

    def original(self, fingerprint: int) -> str | None:
        return self._originals.get(fingerprint)

    def claimants(self, url: str) -> list[str]:
        """Indexed pages that name this URL as their canonical one."""
        return [other for other in self._pointing.get(url, ()) if self.is_page(other)]

    def is_page(self, url: str) -> bool:
        holding = self.holding(url)
        return holding is not None and holding.role == "page"

    def final(self, url: str) -> str:
        """Where the URL leads, through redirects and duplicates."""
        seen = set()
        while url not in seen and (holding := self.holding(url)) and holding.role != "page" and holding.target:
            seen.add(url)
            url = holding.target
        return url

    def restore(self, crawl: Crawl) -> None:
        """Takes in a crawl that was read from disk."""
        for url, entry in crawl.entries.items():
            if entry.holding:
                self._join(crawl, url)
                self._list(url, entry.holding)

    def hold(self, crawl: Crawl, url: str, entry: Entry) -> None:
        """Sets the crawl's entry, whose holding becomes that of every crawl that holds the URL."""
        new, old = entry.holding, self.holding(url)
        assert new is not None
        crawl.set(entry, [url])
        self._join(crawl, url)
        if new == old:
            return
        for other in self._holders[url]:
            if other is not crawl:
                self._share(other, url, entry)
        self._unlist(url, old, new)
        self._list(url, new)
        if new.role != "page":
            self.verdicts.void(url)
        if new.role in ("duplicate", "redirect") and new.target:
            self.verdicts.aliases[url] = new.target
        elif new.role == "unindexed" and old:
            self.verdicts.removed.add(url)

    def keep(self, url: str) -> None:
        """Has the text that came with this visit indexed."""
        self.verdicts.void(url)
        self.verdicts.kept.add(url)

    def restate_aliases(self) -> None:
        """For an index that was lost. Reading a redirect or a duplicate again changes nothing, so says nothing."""
        for url in self._holders:
            if (holding := self.holding(url)) and holding.role != "page" and holding.target:
                self.verdicts.aliases[url] = holding.target

    def release(self, crawl: Crawl, url: str, entry: Entry | None) -> None:
        """The crawl no longer holds the URL. `entry` is None when the crawl itself is going."""
        old = crawl.entries[url].holding
        if entry:
            crawl.set(replace(entry, holding=None), [url])
        if old is None:
            return
        if others := tuple(other for other in self._holders[url] if other is not crawl):
            self._holders[url] = others
            return
        del self._holders[url]
        del self._shelf[f"page:{url}"]
        self._unlist(url, old, None)
        self.verdicts.void(url)
        self.verdicts.removed.add(url)

    def remove(self, crawl: Crawl, url: str, entry: Entry) -> None:
        """The page is gone, for every crawl that holds it."""
        for other in self.holders(url):
            if other is not crawl:
                self.touched.add(other)
                self.release(other, url, _seen_by(other, url, entry))
        self.release(crawl, url, entry)

    def _join(self, crawl: Crawl, url: str) -> None:
        holders = self.holders(url)
        if crawl not in holders:
            self._holders[url] = holders + crawl.alone
        self.touched.add(crawl)

    def _share(self, other: Crawl, url: str, entry: Entry) -> None:
        other.set(_seen_by(other, url, entry), [url])
        self.touched.add(other)

    def _list(self, url: str, holding: Holding) -> None:
        if holding.role == "page" and holding.fingerprint is not None:
            self._originals[holding.fingerprint] = url
        if holding.target and holding.role != "redirect":
            self._pointing.setdefault(holding.target, set()).add(url)

    def _unlist(self, url: str, old: Holding | None, new: Holding | None) -> None:
        if old is None:
            return
        if old.fingerprint is not None and self._originals.get(old.fingerprint) == url:
            del self._originals[old.fingerprint]
        if old.target and (pointing := self._pointing.get(old.target)):
            pointing.discard(url)
            if not pointing:
                del self._pointing[old.target]
        if new is None or new.fingerprint != old.fingerprint or new.role in ("unindexed", "redirect"):
            orphans = {url}
            while more := {o for u in orphans for o in self._pointing.get(u, ()) if not self.is_page(o)} - orphans:
                orphans |= more
            self.orphans.extend(orphans - {url})


def _seen_by(other: Crawl, url: str, entry: Entry) -> Entry:
    """One crawl's news of a URL, as another that holds it should note it."""
    own = other.entries[url]
    if own.state == "queued":
        return replace(own, holding=entry.holding)
    return replace(entry, depth=own.depth, found_on=own.found_on, hops=own.hops, requested=own.requested)
