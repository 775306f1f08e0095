"""Builds the query plan that decides which pages match. Runs in barrels."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Protocol

from nodes.searching.analysis import tokenizer
from nodes.searching.analysis.compounds import camel_parts, compounds_in, flags_in
from nodes.searching.analysis.schema import Field
from nodes.searching.engines.base import MATCH_ALL, Boolean, ConstantScore, DisMax, IdFilter, Plan, Prefix, Terms
from nodes.searching.query.analyzed import AnalyzedQuery, is_optional, unfinished
from nodes.searching.query.filters import filter_plan, filter_tag, is_filter
from nodes.searching.query.signals import ANCHOR_WORDS, signals
from rmi.limits import searching as limits
from rmi.queries import Clause

_URL_SCORE = 100.0
"""Puts the page at a pasted URL before those that mention it."""


class Links(Protocol):
    """What a plan needs from the link graph."""

    def page_at(self, typed: str) -> int | None: ...

    def linked_with(self, words: list[tuple[list[str], int]]) -> list[int]: ...

    def aliases_on(self, site_tag: str) -> dict[int, int]: ...


class PlanBuilder:
    def __init__(self, analyzed: AnalyzedQuery, links: Links) -> None:
        self._analyzed, self._links = analyzed, links
        query = analyzed.query
        groups = query.required
        if analyzed.words:
            # Beside words, a stray sign such as a dash is not a condition.
            groups = [group for group in groups if any(is_filter(c) or tokenizer.split(c.text) for c in group)]
        if query.relaxed:
            words = [group for group in groups if any(map(is_optional, group))]
        else:
            words = [group for group in groups if len(group) == 1 and _is_plain(group[0])]
        self._words = words
        self._has_required_words = any(not any(map(is_filter, group)) for group in groups if group not in words)
        self._conditions = [_any(list(map(self._match, group))) for group in groups if group not in words]
        self._exclusions = list(map(self._excluded, query.excluded))

    @property
    def conditions(self) -> Plan | None:
        """What every match passes whatever its words: the filters, phrases and exclusions. Gives no scores."""
        if not self._conditions and not self._exclusions:
            return None
        return ConstantScore(Boolean(self._conditions or [MATCH_ALL], [], self._exclusions))

    def matching(self, similar: Sequence[int] = ()) -> Plan:
        """Gives no scores. The `similar` pages match without having any of the words."""
        return ConstantScore(Boolean(self._required(similar)[0], [], self._exclusions))

    def scoring(self, similar: Sequence[int] = ()) -> Plan:
        must, should = self._required(similar)
        return Boolean(must, [*should, *signals(self._analyzed)] if must else [], self._exclusions)

    def _required(self, similar: Sequence[int]) -> tuple[list[Plan], list[Plan]]:
        """The plans that a page must match, and those of the words that only add to its score."""
        if not self._words:
            return self._conditions or ([MATCH_ALL] if self._exclusions else []), []
        clauses = [clause for group in self._words for clause in group]
        if self._analyzed.query.relaxed:
            ways, minor = self._some_of(clauses)
            if self._has_required_words:
                return self._conditions, [*ways, *minor]
        else:
            ways, minor = [_all(list(map(self._match, clauses)))], []
        if linked := self._linked(clauses):
            by_links = ConstantScore(IdFilter(linked), ANCHOR_WORDS)
            ways = [*ways, by_links] if self._analyzed.query.relaxed else [DisMax([*ways, by_links])]
        return [*self._conditions, _any([*ways, IdFilter(similar)] if similar else ways)], minor

    def _some_of(self, clauses: list[Clause]) -> tuple[list[Plan], list[Plan]]:
        """Any of the keywords makes a match, except that a common one does not while there is a rarer one."""
        analyzed, rare, common = self._analyzed, list[Plan](), list[Plan]()
        least = min(filter(None, map(analyzed.frequencies.__getitem__, analyzed.keywords)), default=0)
        for index, clause in enumerate(clauses):
            if not is_optional(clause) or clause.kind == "prefix":
                rare.append(self._match(clause))
                continue
            for run in _runs(clause.text, tokenizer.split(clause.text)):
                if len(run) > 1:
                    rare += [analyzed.phrase("text", list(pair)) for pair in pairwise(run)]
                elif analyzed.shares[run[0]]:
                    is_common = analyzed.frequencies[run[0]] > max(least, limits.COMMON_WORD_PAGES)
                    (common if is_common else rare).extend(self._anywhere(run, index < limits.RANKED_WORDS))
        return rare, common

    def _anywhere(self, run: list[str], ranked: bool) -> Iterator[Plan]:
        """The ways in which a page may have one word, in a relaxed search."""
        yield self._run("text", run)
        if ranked:
            yield from (ConstantScore(self._analyzed.terms(field, run[0])) for field in ("url", "terms"))
            if parts := camel_parts(run[0]):
                yield Boolean([self._analyzed.terms("text", part, 1 / len(parts)) for part in parts])

    def _linked(self, clauses: list[Clause]) -> list[int]:
        """The pages that have all the words in the texts of links to them. Only for a few words, one of them rare."""
        frequencies, shares = self._analyzed.frequencies, self._analyzed.shares
        words = [word for clause in clauses if not is_filter(clause) for word in tokenizer.split(clause.text)]
        # Anchor words have no order, which `3.11` needs.
        if any(first.isdigit() and second.isdigit() for first, second in pairwise(words)):
            return []
        words = sorted(filter(shares.get, set(words)), key=lambda word: (frequencies[word], word))
        if not 0 < len(words) <= limits.ANCHOR_WORDS or frequencies[words[0]] > limits.ANCHOR_WORD_PAGES:
            return []
        expanded, most = self._analyzed.expanded, limits.PHRASE_INFLECTIONS
        return self._links.linked_with([(expanded[word].forms[:most], frequencies[word]) for word in words])

    def _excluded(self, clause: Clause) -> Plan:
        if clause.kind == "words" and (words := tokenizer.split(clause.text)):
            return self._own(_field(clause), words)
        return filter_plan(clause) if is_filter(clause) else self._match(clause)

    def _match(self, clause: Clause) -> Plan:
        if is_filter(clause):
            aliased = self._links.aliases_on(filter_tag(clause)) if clause.kind == "site" else None
            return _any([filter_plan(clause), IdFilter(list(aliased))]) if aliased else filter_plan(clause)
        field, words = _field(clause), tokenizer.split(clause.text)
        if not words:
            return Boolean(list(map(_compound, compounds_in(clause.text))))
        if clause.kind in ("phrase", "url"):
            phrase = _all([self._analyzed.phrase(field, words), *map(_compound, flags_in(clause.text))])
            page = self._links.page_at(clause.text) if clause.kind == "url" else None
            return phrase if page is None else _any([phrase, ConstantScore(IdFilter([page]), _URL_SCORE)])
        if clause.kind == "words":
            return _all([self._run(field, run) for run in _runs(clause.text, words)])
        *finished, last = (self._run(field, [word]) for word in words)
        weight = 1 / limits.RANKED_COMPLETIONS
        likely = [self._analyzed.phrase(field, [token], weight) for token in self._analyzed.completions]
        return _all([*finished, _any([last, ConstantScore(Prefix(field, unfinished(clause))), *likely])])

    def _run(self, field: Field, run: list[str]) -> Plan:
        return self._analyzed.or_alternatives(self._own(field, run), field, run[0])

    def _own(self, field: Field, run: list[str]) -> Plan:
        """Several words as a phrase, or one in any inflection of the page's own language."""
        if len(run) > 1:
            return self._analyzed.phrase(field, run)
        share, plans = self._analyzed.shares.get(run[0], 1.0), list[Plan]()
        for tags, forms in self._analyzed.expanded[run[0]].by_language.items():
            terms = Terms(field, forms, share)
            plans.append(Boolean([terms, ConstantScore(Terms("tags", tags))]) if tags else terms)
        plan = plans[0] if len(plans) == 1 else DisMax(plans)
        shared = self._analyzed.expanded[run[0]].boilerplate if field == "text" else None
        return Boolean([plan], must_not=[Terms("described", shared)]) if shared else plan


def _is_plain(clause: Clause) -> bool:
    return clause.kind in ("words", "prefix") and not clause.in_title


def _field(clause: Clause) -> Field:
    return "title" if clause.in_title else "text"


def _compound(token: str) -> Plan:
    return ConstantScore(Terms("compounds", (token,)))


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
