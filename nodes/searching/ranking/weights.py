"""Multiplies scores by the weights of crawls. Runs in barrels."""

from itertools import groupby

from nodes.searching.engines.base import MATCH_ALL, Boolean, ConstantScore, IdFilter, Plan, Searcher
from nodes.searching.engines.merged import best_of
from nodes.searching.query.filters import filter_plan
from rmi.queries import Clause


class WeightedSearch:
    """Searches the pages of each weight apart, since neither engine can multiply by a filter. Takes `Query.weights`."""

    def __init__(self, text: Searcher, weights: list[tuple[str, float]]) -> None:
        self._text = text
        earlier: list[Plan] = []
        pages: dict[float, list[Plan]] = {}
        for weight, run in groupby([*weights, ("", 1.0)] if weights else [], lambda rule: rule[1]):
            sites = Boolean(should=[filter_plan(Clause("site", site)) for site, _ in run])
            pages.setdefault(weight, []).append(Boolean([sites], must_not=earlier.copy()))
            earlier.append(sites)
        self._pages = {weight: ConstantScore(Boolean(should=plans)) for weight, plans in pages.items()}

    def __call__(self, plan: Plan, most: int) -> tuple[int, list[float], list[int]]:
        """As `Searcher.search`."""
        if not self._pages:
            return self._text.search(plan, most)
        answers = []
        for weight, pages in self._pages.items():
            total, scores, ids = self._text.search(Boolean([plan, pages]), most)
            answers.append((total, [score * weight for score in scores], ids))
        return best_of(answers, most)

    def weights_of(self, ids: list[int]) -> dict[int, float]:
        """Empty if no crawl has a weight."""
        if not self._pages or not ids:
            return {}
        _, weights, found = self(Boolean([ConstantScore(MATCH_ALL, 1), IdFilter(ids)]), len(ids))
        return dict(zip(found, weights, strict=True))
