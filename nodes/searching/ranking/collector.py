"""Collects a partition's best matches in one total order, so that paging shows each exactly once. Runs in barrels."""

from collections.abc import Callable, Iterator
from heapq import heapify, heappop
from itertools import islice

from nodes.searching.analysis.schema import day_of
from nodes.searching.engines.base import Boolean, IdFilter, Plan, Searcher
from nodes.searching.links.view import LinkView
from rmi.queries import Hit

_PRECISION = 1000
"""Scores are rounded to thousandths, since an engine's sums for equal pages can differ in their last bits."""
_SPARE_HITS = 5
_LISTED_TIES = 4000
_PROBE_COST = 3
"""Asking whether one page matches costs about as much as listing this many matches."""
_SMALLEST_PROBE, _LARGEST_PROBE = 16, 32_000


Search = Callable[[Plan, int], tuple[int, list[float], list[int]]]
"""As `Searcher.search`."""
Scored = tuple[float, int, int]
"""A match's rounded score, its inbound links and its id. The greater comes first."""


def scored(graph: LinkView, scores: list[float], ids: list[int]) -> list[Scored]:
    inbound = graph.inbound.get
    return [(_rounded(score), inbound(page, 0), page) for score, page in zip(scores, ids, strict=True)]


def by_score(search: Search, graph: LinkView, plan: Plan, most: int) -> tuple[int, list[Scored]]:
    """The best by score, then by links, then by id. That needs every page which ties with the last of them."""
    for spare in (_SPARE_HITS + most // 4, _LISTED_TIES):
        total, scores, ids = search(plan, most + spare)
        hits = scored(graph, scores, ids)
        if len(hits) < most + spare or len(hits) == total or hits[-1][0] < hits[most - 1][0]:
            return total, sorted(hits, reverse=True)[:most]
    tie = hits[-1][0]
    hits = [hit for hit in hits if hit[0] > tie]
    for score, page in _most_linked(search, graph, plan, total, most):
        if _rounded(score) == tie:
            hits.append((tie, graph.inbound.get(page, 0), page))
            if len(hits) == most:
                break
    return total, sorted(hits, reverse=True)


def _rounded(score: float) -> float:
    return (score * _PRECISION + 0.5) // 1 / _PRECISION


def by_date(text: Searcher, plan: Plan, most: int) -> tuple[int, list[Hit]]:
    total, keys, ids = text.newest(plan, max(most, 1))
    return total, [Hit(day_of(key), 0, page) for key, page in zip(keys, ids, strict=True)]


def by_links(text: Searcher, graph: LinkView, plan: Plan, most: int) -> tuple[int, list[Hit]]:
    total = text.count(plan)
    walk = _most_linked(text.search, graph, plan, total, most) if total else iter(())
    return total, [Hit(0.0, graph.inbound.get(page, 0), page) for _, page in islice(walk, min(most, total))]


def _most_linked(search: Search, graph: LinkView, plan: Plan, total: int, most: int) -> Iterator[tuple[float, int]]:
    """The score and id of each match, the most linked first, for a caller who expects to need `most` of them.

    It asks which of the most linked pages match, in growing batches, until listing all the matches would be cheaper.
    """
    expected = most * len(graph.inbound) // total
    start, step = 0, max(expected * 5 // 4, _SMALLEST_PROBE)
    given: set[int] = set()
    while (start + step) * _PROBE_COST < total:
        step = min(step, _LARGEST_PROBE)
        batch = graph.by_links(start + step)[start : start + step]
        _, scores, ids = search(Boolean([plan, IdFilter(batch)]), step)
        found = dict(zip(ids, scores, strict=True))
        yield from ((found[page], page) for page in batch if page in found and page not in given)
        given.update(found)
        start, step = start + step, 2 * step
    _, scores, ids = search(plan, total)
    inbound = graph.inbound.get
    rest = [(-inbound(page, 0), -page, score) for score, page in zip(scores, ids, strict=True) if page not in given]
    heapify(rest)
    while rest:
        _, page, score = heappop(rest)
        yield score, -page
