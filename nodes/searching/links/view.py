"""The link graph as guests or as readers see it, with inbound counts and aliases in memory. Runs in barrels."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable

from nodes.searching.links.aliases import Aliases
from nodes.searching.links.records import END_MASK, ids_of
from nodes.searching.links.store import NO_ALIAS, LinkReader, LinkStore
from rmi.pages import Audience, StoredPage, page_id

_SORTED_AT_ONCE = 10_000
_PROBE_COST = 50
"""Looking one target up costs about as much as listing the targets of a word that is on this many pages."""


class LinkView:
    """One thread updates it while others read."""

    def __init__(self, store: LinkStore, audiences: Collection[Audience], is_own: Callable[[int], bool]) -> None:
        self.audiences = audiences
        self._store, self._is_own = store, is_own
        self._aliases = Aliases()
        self.inbound: dict[int, int] = {}
        """For each page of this partition, how many other pages link to it."""
        self.hubs: set[int] = set()
        """Those of them that are mostly links."""
        self._by_links: list[int] = []
        self._last_reader = store.reader(audiences)

    @property
    def _reader(self) -> LinkReader:
        if not (reader := self._last_reader).is_current():
            reader = self._last_reader = self._store.reader(self.audiences)
        return reader

    def load(self) -> "LinkView":
        self._add(self._reader.nodes())
        for page, links in self._reader.link_counts():
            if page in self.inbound:
                self.inbound[page] = links
        self._recount([page for page in self.inbound if self._aliases.has_names(page)])
        return self

    def copy_for(self, audiences: Collection[Audience]) -> "LinkView":
        """A view for other audiences, which so far see the same pages."""
        view = LinkView(self._store, audiences, self._is_own)
        view._aliases, view.inbound, view.hubs = self._aliases.copy(), self.inbound.copy(), self.hubs.copy()
        return view

    def _add(self, nodes: Iterable[tuple[int, int, int]]) -> None:
        for page, target, hub in nodes:
            self._aliases.point(page, None if target == NO_ALIAS else target)
            if target == NO_ALIAS and self._is_own(page):
                self.inbound.setdefault(page, 0)
                (self.hubs.add if hub else self.hubs.discard)(page)

    def update(self, changed: Collection[int], link_changes: Counter[str]) -> None:
        """Follows a commit, given the ids that it changed and the change in the number of links to each id token."""
        nodes = list(self._reader.nodes(list(changed)))
        unsure = set(map(self._aliases.resolve, changed))
        for page in set(changed).difference(page for page, target, _ in nodes if target == NO_ALIAS):
            self.inbound.pop(page, None)
            self.hubs.discard(page)
        for page in set(changed).difference(page for page, _, _ in nodes):
            self._aliases.point(page, None)
        self._add(nodes)
        unsure.update(map(self._aliases.resolve, changed))
        for page, change in zip(ids_of(link_changes), link_changes.values(), strict=True):
            if self._aliases.involve(page):
                # A page that links to two names of one target counts once, so the changes cannot be summed.
                unsure.add(self._aliases.resolve(page))
            elif page in self.inbound:
                self.inbound[page] += change
        self._recount(unsure)
        self._by_links = []

    def _recount(self, pages: Iterable[int]) -> None:
        reader = self._reader
        for page in pages:
            if page in self.inbound:
                self.inbound[page] = reader.count_sources(page, self._aliases.names(page))

    def resolve(self, url: str) -> int:
        """The id of the page that a URL stands for."""
        return self._aliases.resolve(page_id(url))

    def has_page(self, url: str) -> bool:
        return self._reader.has_page(page_id(url))

    def unindexed(self, urls: list[str]) -> list[str]:
        """Those that are neither a page nor an alias of one."""
        ids = list(map(self.resolve, urls))
        pages = {page for page, target, _ in self._reader.nodes(ids) if target == NO_ALIAS}
        return [url for url, page in zip(urls, ids, strict=True) if page not in pages]

    def by_links(self, most: int) -> list[int]:
        """At least `most` of this partition's pages, by descending inbound count and then by descending id."""
        order = self._by_links
        if len(order) < min(most, len(self.inbound)):
            counts = self.inbound.copy()
            pages_with, least, taken = Counter(counts.values()), 0, 0
            for least in sorted(pages_with, reverse=True):
                if (taken := taken + pages_with[least]) >= max(2 * most, _SORTED_AT_ONCE):
                    break
            top = sorted([page for page, count in counts.items() if count >= least], reverse=True)
            # In place, so that a concurrent commit, which brings a new list, is not undone.
            order[:] = sorted(top, key=counts.__getitem__, reverse=True)
        return order

    def anchor_votes(self, text_hash: str, pages: Iterable[int], most: int) -> dict[int, int]:
        """For each page, how many others link to it with this anchor text, if it is among the commonest targets."""
        if not (votes := self._reader.anchor_targets(text_hash, most)):
            return {}
        return {page: sum([votes.get(name & END_MASK, 0) for name in self._aliases.names(page)]) for page in pages}

    def linked_with(self, words: list[tuple[list[str], int]], most: int) -> list[int]:
        """The pages whose anchor texts have all the words, which come as forms with a frequency, the rarest first."""
        reader = self._reader
        found = reader.word_targets(words[0][0], most)
        for forms, frequency in words[1:]:
            probe = len(found) * _PROBE_COST < frequency or not found
            found &= reader.word_targets(forms, most, found) if probe else reader.word_targets(forms, most)
        return list(self.inbound.keys() & map(self._aliases.resolve, ids_of(found)))

    def aliases_on(self, site_tag: str, most: int) -> dict[int, int]:
        """This partition's pages that have an alias with the tag, each with the id of such an alias."""
        found = {self._aliases.resolve(alias): alias for alias in self._reader.aliases_on(site_tag, most)}
        return {page: alias for page, alias in found.items() if page in self.inbound}

    def sources(self, page: int, start: int, most: int) -> tuple[int, list[str]]:
        """How many pages link to this one, and the URLs of a range of them."""
        return self._reader.sources(page, self._aliases.names(page), start, most)

    def page(self, page: int) -> StoredPage | None:
        """A page without its document, or an alias."""
        return next((found for found, _ in self._reader.pages("id", [page])), None)
