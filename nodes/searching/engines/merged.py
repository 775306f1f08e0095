"""Both tiers of an engine behind one searcher, for readers. Runs in barrels."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import TypeVar

from nodes.searching.analysis.schema import Field
from nodes.searching.engines.base import GUESTS_ONLY, MATCH_ALL, Boolean, Plan, Searcher, Terms

Key = TypeVar("Key", int, float)


class MergedSearcher:
    """Leaves out the pages that are for guests only, although they still count in document frequencies."""

    def __init__(self, tiers: Sequence[Searcher]) -> None:
        self._tiers = tiers

    def search(self, plan: Plan, most: int) -> tuple[int, list[float], list[int]]:
        return best_of([tier.search(_for_readers(plan), most) for tier in self._tiers], most)

    def newest(self, plan: Plan, most: int) -> tuple[int, list[int], list[int]]:
        return best_of([tier.newest(_for_readers(plan), most) for tier in self._tiers], most)

    def count(self, plan: Plan) -> int:
        return sum(tier.count(_for_readers(plan)) for tier in self._tiers)

    def frequencies(self, field: Field, tokens: Sequence[str]) -> list[int]:
        return list(map(sum, zip(*(tier.frequencies(field, tokens) for tier in self._tiers), strict=True)))

    def terms(self, field: Field, prefix: str, most: int, within: Plan | None = None) -> list[tuple[str, int]]:
        plan = _for_readers(within or MATCH_ALL)
        return _summed(tier.terms(field, prefix, most, plan) for tier in self._tiers)[:most]

    def lookup(self, field: Field, prefixes: Collection[str]) -> list[str]:
        return list(dict.fromkeys(token for tier in self._tiers for token in tier.lookup(field, prefixes)))

    def neighbours(self, word: str, edits: int) -> list[tuple[str, int]]:
        return _summed(tier.neighbours(word, edits) for tier in self._tiers)


def best_of(answers: list[tuple[int, list[Key], list[int]]], most: int) -> tuple[int, list[Key], list[int]]:
    """Merges the answers of searches that have no match in common."""
    best = sorted((hit for _, keys, ids in answers for hit in zip(keys, ids, strict=True)), reverse=True)[:most]
    return sum(total for total, _, _ in answers), [key for key, _ in best], [page for _, page in best]


def _for_readers(plan: Plan) -> Plan:
    return Boolean([plan], must_not=[Terms("tags", (GUESTS_ONLY,))])


def _summed(lists: Iterable[list[tuple[str, int]]]) -> list[tuple[str, int]]:
    counts: Counter[str] = Counter()
    for found in lists:
        counts.update(dict(found))
    return counts.most_common()
