"""Puts a partition's matches in one total order, so that paging shows each exactly once."""

from collections.abc import Iterator
from heapq import nlargest

from nodes.searching.engine import Among, Engine, Group, Plan
from nodes.searching.graph import LinkGraph
from rmi.limits import searching as limits
from rmi.queries import Hit

_DIGITS = 3
"""Scores are rounded, since an engine's sums for equal pages can differ in their last bits."""
_SPARE_HITS = 5
_LISTED_TIES = 4000
_PROBE_COST = 4
"""Asking whether one page matches costs about as much as listing this many matches."""
_LARGEST_PROBE = 32_000


def by_relevance(engine: Engine, graph: LinkGraph, plan: Plan, label: str, most: int) -> tuple[int, list[Hit]]:
    total, hits = _by_text(engine, graph, plan, max(most, limits.RESCORED_MATCHES))
    called = graph.called(label, limits.RESCORED_MATCHES) if hits else {}
    return total, [Hit(score, links, page, called.get(page, 0), page in graph.listings) for score, links, page in hits]


def _by_text(engine: Engine, graph: LinkGraph, plan: Plan, most: int) -> tuple[int, list[tuple[float, int, int]]]:
    """The best by score, then by links, then by id. That needs every page which ties with the last of them."""
    inbound = graph.inbound.get
    for spare in (_SPARE_HITS + most // 4, _LISTED_TIES):
        total, scores, ids = engine.search(plan, most + spare)
        hits = [(round(score, _DIGITS), inbound(page, 0), page) for score, page in zip(scores, ids, strict=True)]
        if len(hits) < most + spare or len(hits) == total or hits[-1][0] < hits[most - 1][0]:
            return total, sorted(hits, reverse=True)[:most]
    tie = hits[-1][0]
    hits = [hit for hit in hits if hit[0] > tie]
    for score, page in _most_linked(engine, graph, plan, most):
        if round(score, _DIGITS) == tie:
            hits.append((tie, inbound(page, 0), page))
            if len(hits) == most:
                break
    return total, sorted(hits, reverse=True)


def by_links(engine: Engine, graph: LinkGraph, plan: Plan, most: int) -> tuple[int, list[Hit]]:
    inbound = graph.inbound.get
    total = engine.count(plan)
    most = min(most, total)
    if not most:
        return total, []
    expected = most * len(graph.inbound) // total
    if total <= max(_PROBE_COST * expected, limits.RESCORED_MATCHES):
        ids = engine.search(plan, total)[2]
    else:
        walk = _most_linked(engine, graph, plan, expected * 5 // 4)
        ids = [page for _, (_, page) in zip(range(most), walk, strict=False)]
    return total, [Hit(0.0, *pair) for pair in nlargest(most, [(inbound(page, 0), page) for page in ids])]


def _most_linked(engine: Engine, graph: LinkGraph, plan: Plan, step: int) -> Iterator[tuple[float, int]]:
    """The score and id of each match, the most linked first. Cheap when many pages match and few are needed."""
    start, step = 0, min(max(step, limits.RESCORED_MATCHES), _LARGEST_PROBE)
    while batch := graph.by_links(start + step)[start : start + step]:
        _, scores, ids = engine.search(Group([plan, Among(batch)]), len(batch))
        found = dict(zip(ids, scores, strict=True))
        yield from ((found[page], page) for page in batch if page in found)
        start, step = start + step, min(2 * step, _LARGEST_PROBE)
