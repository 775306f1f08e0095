"""Multiplies scores by the weights of crawls. Runs in barrels."""

from itertools import groupby

from nodes.searching.engines.base import MATCH_ALL, Boolean, ConstantScore, IdFilter, Plan, Searcher, Terms
from nodes.searching.engines.merged import best_of
from nodes.searching.query.filters import filter_tag
from rmi.queries import Clause


class WeightedSearch:
    """Searches the pages of each weight apart, since neither engine can multiply by a filter. Takes `Query.weights`."""

    def __init__(self, text: Searcher, weights: list[tuple[str, float]]) -> None:
        self._text = text
        earlier: list[str] = []
        pages: dict[float, list[Plan]] = {}
        rules = [(filter_tag(Clause("site", site)), weight) for site, weight in weights if site]
        for weight, run in groupby(rules, lambda rule: rule[1]):
            tags = [tag for tag, _ in run]
            pages.setdefault(weight, []).append(Boolean([_tagged(tags)], must_not=[_tagged(earlier)]))
            earlier = earlier + tags
        if weights:
            pages.setdefault(dict(weights).get("", 1.0), []).append(Boolean([MATCH_ALL], must_not=[_tagged(earlier)]))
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
        _, weights, found = self(Boolean([ConstantScore(MATCH_ALL, 1), IdFilter(list(set(ids)))]), len(ids))
        return dict(zip(found, weights, strict=True))


def _tagged(tags: list[str]) -> Plan:
    return ConstantScore(Terms("tags", tags))
