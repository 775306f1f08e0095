"""Builds the query plan that decides which pages match. Runs in barrels."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise

from ada_url import URL

from nodes.searching.analysis import tokenizer
from nodes.searching.analysis.compounds import camel_parts, compounds_in, flags_in
from nodes.searching.analysis.schema import Field, site_tag, tag
from nodes.searching.engines.base import MATCH_ALL, Boolean, ConstantScore, DisMax, IdFilter, Plan, Prefix, Terms
from nodes.searching.query.analyzed import AnalyzedQuery, is_filter, is_optional, unfinished
from nodes.searching.query.signals import signals
from rmi.documents import TYPE_ALIASES
from rmi.hash_routes import route_of
from rmi.limits import searching as limits
from rmi.queries import Clause

_URL_SCORE = 100.0
"""Puts the page at a pasted URL before those that mention it."""


class PlanBuilder:
    """`page_at` gives the id of the page at an address as it was typed, if there is one."""

    def __init__(self, analyzed: AnalyzedQuery, page_at: Callable[[str], int | None]) -> None:
        self._analyzed, self._page_at = analyzed, page_at

    def matching(self) -> Plan:
        """Gives no scores."""
        return ConstantScore(self._plan([]))

    def scoring(self) -> Plan:
        return self._plan(list(signals(self._analyzed)))

    def _plan(self, should: list[Plan]) -> Plan:
        must, must_not = self._required(), list(map(self._excluded, self._analyzed.query.excluded))
        return Boolean(must, should, must_not) if must else Boolean([MATCH_ALL] if must_not else [], [], must_not)

    def _required(self) -> list[Plan]:
        groups = self._analyzed.query.required
        if self._analyzed.words:
            # Beside words, a stray sign such as a dash is not a condition.
            groups = [group for group in groups if any(is_filter(c) or tokenizer.split(c.text) for c in group)]
        relaxed = self._analyzed.query.relaxed
        strict = [group for group in groups if not (relaxed and any(map(is_optional, group)))]
        must = [_any(list(map(self._match, group))) for group in strict]
        if optional := [clause for group in groups if group not in strict for clause in group] if relaxed else []:
            must.append(_any([plan for index, clause in enumerate(optional) for plan in self._partial(clause, index)]))
        return must

    def _excluded(self, clause: Clause) -> Plan:
        if clause.kind == "words" and (words := tokenizer.split(clause.text)):
            return self._run(_field(clause), words)
        return self._match(clause)

    def _match(self, clause: Clause) -> Plan:
        if is_filter(clause):
            return ConstantScore(Terms("tags", (_filter_tag(clause),)))
        field, words = _field(clause), tokenizer.split(clause.text)
        if not words:
            return Boolean(list(map(_compound, compounds_in(clause.text))))
        if clause.kind in ("phrase", "url"):
            phrase = _all([self._analyzed.phrase(field, words), *map(_compound, flags_in(clause.text))])
            page = self._page_at(clause.text) if clause.kind == "url" else None
            return phrase if page is None else _any([phrase, ConstantScore(IdFilter([page]), _URL_SCORE)])
        if clause.kind == "words":
            return _all([self._run(field, run) for run in _runs(clause.text, words)])
        *finished, last = (self._run(field, [word]) for word in words)
        weight = 1 / limits.RANKED_COMPLETIONS
        likely = [self._analyzed.phrase(field, [token], weight) for token in self._analyzed.completions]
        return _all([*finished, _any([last, ConstantScore(Prefix(field, unfinished(clause))), *likely])])

    def _run(self, field: Field, run: list[str]) -> Plan:
        """Several words as a phrase, or one in any inflection of the page's own language."""
        if len(run) > 1:
            return self._analyzed.phrase(field, run)
        share, plans = self._analyzed.shares.get(run[0], 1.0), list[Plan]()
        for tags, forms in self._analyzed.expanded[run[0]].by_language.items():
            terms = Terms(field, forms, share)
            plans.append(Boolean([terms, ConstantScore(Terms("tags", tags))]) if tags else terms)
        return plans[0] if len(plans) == 1 else DisMax(plans)

    def _partial(self, clause: Clause, index: int) -> Iterator[Plan]:
        """The ways in which a page may match a part of the clause, in a relaxed search."""
        if not is_optional(clause) or clause.kind == "prefix":
            yield self._match(clause)
            return
        for run in _runs(clause.text, tokenizer.split(clause.text)):
            if len(run) > 1:
                yield from (self._analyzed.phrase("text", list(pair)) for pair in pairwise(run))
                continue
            yield self._run("text", run)
            if index < limits.RANKED_WORDS:
                yield from (ConstantScore(self._analyzed.terms(field, run[0])) for field in ("url", "terms"))
                if parts := camel_parts(run[0]):
                    yield Boolean([self._analyzed.terms("text", part, 1 / len(parts)) for part in parts])


def _field(clause: Clause) -> Field:
    return "title" if clause.in_title else "text"


def _compound(token: str) -> Plan:
    return ConstantScore(Terms("compounds", (token,)))


def _filter_tag(clause: Clause) -> str:
    if clause.kind == "type":
        name = clause.text.lower().lstrip(".")
        return tag("type", TYPE_ALIASES.get(name, name))
    typed = clause.text.lstrip("*.").rstrip("*")
    with suppress(ValueError):
        url = URL(typed if "://" in typed else f"http://{typed}")
        return site_tag(url.host, url.pathname + route_of(url.href).partition("?")[0])
    return site_tag(typed)


def _runs(text: str, words: list[str]) -> list[list[str]]:
    """Groups the words that mean nothing apart: characters of unspaced scripts, and the numbers of `3.11`."""
    runs: list[list[str]] = []
    end = 0
    for word in words:
        start = text.find(word, end)
        last = runs[-1][-1] if runs else ""
        unspaced = start == end and tokenizer.is_unspaced(last) and tokenizer.is_unspaced(word)
        if unspaced or (last.isdigit() and word.isdigit()):
            runs[-1].append(word)
        else:
            runs.append([word])
        end = start + len(word)
    return runs


def _any(plans: Sequence[Plan]) -> Plan:
    return plans[0] if len(plans) == 1 else Boolean(should=plans)


def _all(plans: Sequence[Plan]) -> Plan:
    return plans[0] if len(plans) == 1 else Boolean(plans)
