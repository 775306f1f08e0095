"""Finds one partition's matches for a query, with what ranking needs to know of the best. Runs in barrels."""

from collections.abc import Sequence
from math import isqrt

from nodes.searching.analysis.schema import name_tags, tokenized_lines
from nodes.searching.engines.base import Boolean, ConstantScore, IdFilter, Plan
from nodes.searching.query.analyzed import AnalyzedQuery
from nodes.searching.query.builder import PlanBuilder
from nodes.searching.query.signals import exact_matches
from nodes.searching.ranking import collector
from nodes.searching.ranking.weights import WeightedSearch
from nodes.searching.snippets.matches import ascii_spellings
from nodes.searching.snippets.passages import PassageScorer
from nodes.searching.stored.sections import passage_starts
from nodes.searching.stores import Stores
from rmi.limits import searching as limits
from rmi.queries import Hit, Matches
from rmi.searches import Sort
from rmi.vectors import Meaning

_OPENING_SHARE = 0.2
"""A page is as similar as its nearest passage, with this share for its first, which says what the page is about."""
_NEAREST_PAGES = 2 * limits.MIXED_MATCHES


class Retrieval:
    def __init__(self, stores: Stores, analyzed: AnalyzedQuery) -> None:
        self._stores, self._analyzed, self._query = stores, analyzed, analyzed.query
        self._builder = PlanBuilder(analyzed, stores)
        self._search = WeightedSearch(stores.text, self._query.weights)

    def matches(self, sort: Sort, most: int) -> Matches:
        """All the matches that may end up among the first `most`."""
        text, links, meaning = self._stores.text, self._stores.links, self._query.meaning
        nearest = self._nearest(meaning) if meaning else {}
        similar = [page for page, similarity in nearest.items() if similarity >= self._query.least_similarity]
        plan = self._builder.scoring(similar) if sort == "relevance" else self._builder.matching(similar)
        pins = self._pins() if sort == "relevance" else {}
        unpinned = Boolean([plan], must_not=[IdFilter(list(pins))]) if pins else plan
        if sort == "relevance":
            total, hits = self._by_relevance(unpinned, most, nearest)
        else:
            total, hits = (
                collector.by_links(text, links, plan, most) if sort == "links" else collector.by_date(text, plan, most)
            )
        hits += [Hit(0, 0, page, pin=place) for page, place in pins.items()]
        only_pinned = len(pins) - len(self._among(plan, list(pins)))
        facets = {}
        if self._query.facets:
            counted = Boolean(should=[ConstantScore(plan), IdFilter(list(pins))]) if pins else plan
            facets = dict(text.terms("facets", "", limits.FACET_COMBINATIONS, counted))
        return Matches(total + len(pins), hits, only_pinned, self._analyzed.unseen(), facets)

    def _among(self, plan: Plan | None, ids: Sequence[int]) -> list[int]:
        """Those of the pages that match, in the same order."""
        if not ids or not plan:
            return list(ids)
        found = set(self._stores.text.search(Boolean([ConstantScore(plan), IdFilter(ids)]), len(ids))[2])
        return [page for page in ids if page in found]

    def _pins(self) -> dict[int, int]:
        """This partition's pinned pages that pass the conditions, each with its place."""
        places: dict[int, int] = {}
        for place, url in enumerate(self._query.pinned):
            if (page := self._stores.page_at(url)) is not None and page in self._stores.links.inbound:
                places.setdefault(page, place)
        return {page: places[page] for page in self._among(self._builder.conditions, list(places))} if places else {}

    def _nearest(self, meaning: Meaning) -> dict[int, float]:
        """The most similar pages that pass the conditions, with their similarities.

        If few pages pass, only they are compared. Otherwise more of the nearest are taken, and then filtered.
        """
        stores, conditions = self._stores, self._builder.conditions
        passing = stores.text.count(conditions) if conditions else stores.pages
        if conditions and passing <= isqrt(_NEAREST_PAGES * stores.pages):
            among = stores.text.search(conditions, passing)[2] if passing else []
            pages = stores.vectors.nearest(meaning, stores.guest, _NEAREST_PAGES, among)
        else:
            pages = stores.vectors.nearest(meaning, stores.guest, _NEAREST_PAGES * stores.pages // max(passing, 1))
            pages = self._among(conditions, pages)[:_NEAREST_PAGES]
        ranked = sorted(self._similarities(meaning, pages).items(), key=lambda item: (-item[1], item[0]))
        return dict(ranked[: limits.MIXED_MATCHES])

    def _similarities(self, meaning: Meaning, ids: list[int]) -> dict[int, float]:
        found = self._stores.vectors.similarities(meaning, self._stores.guest, ids)
        return {page: max(each) + _OPENING_SHARE * (each[0] - max(each)) for page, each in found.items()}

    def _by_relevance(self, plan: Plan, most: int, nearest: dict[int, float]) -> tuple[int, list[Hit]]:
        links, meaning = self._stores.links, self._query.meaning
        reordered = limits.MIXED_MATCHES if meaning else limits.RESCORED_MATCHES
        total, found = collector.by_score(self._search, links, plan, max(most, reordered))
        if not found:
            return total, []
        ids = [page for _, _, page in found]
        rescored, similarities = ids[: limits.RESCORED_MATCHES], nearest
        if meaning:
            similarities = nearest | self._similarities(meaning, list(set(ids[:reordered]).difference(nearest)))
            found += self._scored(plan, list(nearest.keys() - ids))
        (anchor_hash,) = name_tags("anchor text", tokenized_lines([self._analyzed.text]))
        votes = links.anchor_votes(anchor_hash, rescored, limits.RESCORED_MATCHES)
        weights = self._search.weights_of([*rescored, *similarities])
        exact, passage_scores = self._passages(rescored) if self._query.relaxed else ([], {})
        return total, [
            Hit(
                score,
                inbound,
                page,
                votes.get(page, 0),
                page in links.hubs,
                weights.get(page, 1.0),
                passage_scores.get(page, 0.0),
                page in exact,
                similarities.get(page),
            )
            for score, inbound, page in found
        ]

    def _scored(self, plan: Plan, ids: list[int]) -> list[collector.Scored]:
        """Those of the pages that match."""
        _, scores, pages = self._search(Boolean([plan, IdFilter(ids)]), len(ids)) if ids else (0, [], [])
        return collector.scored(self._stores.links, scores, pages)

    def _passages(self, ids: list[int]) -> tuple[list[int], dict[int, float]]:
        """The pages that have the whole query as a name or quote it, and the score of each page's best passage."""
        exact, words = self._among(exact_matches(self._analyzed), ids), self._analyzed.to_highlight()
        scorer, scores = PassageScorer(words), dict.fromkeys(exact, 1.0)
        others = [page for page in ids if page not in exact] if scorer.has_words else []
        for page, preview in self._stores.previews.get(others, ascii_spellings(words)).items():
            scores[page] = round(max(scorer.scores(preview, passage_starts(preview))), 3)
        return exact, scores
