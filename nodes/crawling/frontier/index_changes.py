"""Works out who is shown which variant of a URL, and the journal operations that bring the index up to date."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from nodes.crawling.frontier.state import Crawl
from rmi.journal import Alias, Operation, Put, Remove, SetAudience
from rmi.pages import Audience, PackedPage

_AUDIENCES: dict[tuple[bool, bool], Audience] = {
    (True, True): "everyone",
    (True, False): "guests",
    (False, True): "readers",
    (False, False): "nobody",
}


class Variant(NamedTuple):
    audience: Audience
    alias_of: str | None


def variants_of(url: str, owners: Sequence[Crawl]) -> dict[int, Variant]:
    """What the index should have for a URL. Readers are shown the best variant, and guests the best public one.

    A page is better than an alias, then what a login fetched, then what an isolated crawl has.
    """
    ranked = []
    for crawl in owners:
        status, record = crawl.entries[url].index, crawl.record
        if status and status.role != "unindexed":
            rank = (status.role != "page", not record.login, not record.isolated, crawl.id)
            ranked.append((rank, status, record.private))
    ranked.sort()
    for_guests = next((status.variant for _, status, private in ranked if not private), None)
    return {
        status.variant: Variant(
            _AUDIENCES[status.variant == for_guests, status.variant == ranked[0][1].variant], status.alias_of
        )
        for _, status, _ in ranked
    }


class IndexChanges:
    """Compares each touched URL's variants before and after, so steps in between cost nothing and cannot conflict."""

    def __init__(self, owners: Callable[[str], Sequence[Crawl]]) -> None:
        self._owners = owners
        self._before: dict[str, dict[int, Variant]] = {}
        self._texts: dict[tuple[str, int], PackedPage] = {}

    def touch(self, url: str) -> dict[int, Variant]:
        """Call it before the URL's owners or index status change. Returns what the index is taken to have now."""
        if url not in self._before:
            self._before[url] = variants_of(url, self._owners(url))
        return self._before[url]

    def put_text(self, url: str, variant: int, page: PackedPage) -> None:
        self.touch(url)
        self._texts[url, variant] = page

    def take(self) -> list[Operation]:
        operations: list[Operation] = []
        for url, before in self._before.items():
            after = variants_of(url, self._owners(url))
            operations += [Remove(url, number) for number in before if number not in after]
            for number, (audience, alias_of) in after.items():
                old = before.get(number)
                if alias_of and (old is None or old.alias_of != alias_of):
                    operations.append(Alias(url, number, audience, alias_of))
                elif not alias_of and (text := self._texts.get((url, number))):
                    operations.append(Put(url, number, audience, text))
                elif old and old.audience != audience:
                    operations.append(SetAudience(url, number, audience))
        self._before, self._texts = {}, {}
        return operations
