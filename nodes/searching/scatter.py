"""Scatters a query over the partitions and gathers the answers. Runs in the gateway."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import chain
from typing import Protocol, TypeVar

from msgspec.structs import replace

from nodes.searching.analysis.schema import title_endings
from nodes.searching.ranking.rescoring import in_order
from rmi.errors import BarrelsUnavailable
from rmi.limits import searching as limits
from rmi.queries import BarrelQueries, Hit, Matches, Query
from rmi.searches import Result, Sort

T = TypeVar("T")


class Shards(Protocol):
    count: int

    def ask(self, call: Callable[[int, BarrelQueries], T], partitions: Iterable[int] | None = None) -> dict[int, T]:
        """Calls one replica of each partition. Leaves out those that are down; if all are, BarrelsUnavailable."""


class Scatter:
    """The calls of one search, and whether any partition missed one."""

    def __init__(self, shards: Shards, guest: bool) -> None:
        self._shards, self.guest = shards, guest
        self.partial = False

    def ask(self, call: Callable[[BarrelQueries], T]) -> list[T]:
        answers = self._shards.ask(lambda _, barrel: call(barrel))
        self.partial |= len(answers) < self._shards.count
        return list(answers.values())

    def count(self, query: Query) -> int:
        """Of the pages that match by their words."""
        return self.find(replace(query, meaning=None, facets=False), "links", 0).total

    def find(self, query: Query, sort: Sort, stop: int) -> Matches:
        query = replace(query, guest=self.guest)
        answers = self.ask(lambda barrel: barrel.find(query, sort, stop))
        return Matches(
            total=sum(answer.total for answer in answers),
            hits=in_order(list(chain.from_iterable(answer.hits for answer in answers)))[:stop],
            only_pinned=sum(answer.only_pinned for answer in answers),
            unseen=[word for word in answers[0].unseen if all(word in answer.unseen for answer in answers)],
            facets=sum((Counter(answer.facets) for answer in answers), Counter()),
        )

    def search(self, query: Query, sort: Sort, start: int, stop: int) -> Matches:
        query = replace(query, guest=self.guest)
        if self._shards.count == 1:
            return self.ask(lambda barrel: barrel.search(query, sort, start, stop))[0]
        # Each partition lists all its matches up to `stop`, which a page far past the end must not cause.
        if start > limits.LARGEST_RESULT_PAGE and start >= (counted := self.find(query, sort, 0)).total:
            return counted
        matches = self.find(query, sort, stop)
        return replace(matches, hits=[], results=_without_site_names(self._show(query, matches.hits[start:])))

    def _show(self, query: Query, hits: list[Hit]) -> list[Result]:
        """Asks for each hit where its text is, and keeps their order."""
        groups: dict[int, list[Hit]] = {}
        for hit in hits:
            groups.setdefault(hit.id % self._shards.count, []).append(hit)
        answers: dict[int, list[tuple[int, Result]]] = {}
        if groups:
            with suppress(BarrelsUnavailable):
                answers = self._shards.ask(lambda partition, barrel: barrel.show(query, groups[partition]), groups)
        self.partial |= len(answers) < len(groups)
        shown = dict(chain.from_iterable(answers.values()))
        return [shown[hit.id] for hit in hits if hit.id in shown]

    def complete(self, prefix: str, within: Query) -> list[str]:
        within = replace(within, guest=self.guest)
        odds: defaultdict[str, float] = defaultdict(float)
        for word, likelihood in chain.from_iterable(self.ask(lambda barrel: barrel.complete(prefix, within))):
            odds[word] += likelihood
        return sorted(odds, key=lambda word: (-odds[word], word))[: limits.COMPLETION_CANDIDATES]


def _without_site_names(results: list[Result]) -> list[Result]:
    """A partition may have too few of a small site's pages to know its name, while another knows it."""
    names = {result.site_name for result in results}

    def shortened(result: Result) -> Result:
        cuts = [(title, name) for title, name in title_endings(result.title) if title and name in names]
        return replace(result, title=cuts[0][0], site_name=cuts[0][1]) if cuts and not result.site_name else result

    return list(map(shortened, results))
