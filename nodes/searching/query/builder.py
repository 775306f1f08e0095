"""From a query to an engine's plan: which pages match."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import pairwise

from ada_url import URL

from nodes.searching.analysis import tokenizer
from nodes.searching.analysis.analyzer import ENGLISH
from nodes.searching.analysis.schema import Field, site_tag, tag
from nodes.searching.engines.base import Boolean, ConstantScore, IdFilter, Phrase, Plan, Prefix
from nodes.searching.query.analyzed import COMPLETIONS, Reading, Stems, is_filter, is_loose, unfinished
from nodes.searching.query.signals import signals
from rmi.limits import searching as limits
from rmi.queries import Clause

_URL_SCORE = 100.0
"""Puts the page at a pasted URL before those that mention it."""
_TYPE_NAMES = {"htm": "html", "txt": "text", "md": "markdown"}

Resolve = Callable[[str], int]


def matching(reading: Reading, resolve: Resolve) -> Plan:
    """Gives no scores."""
    return ConstantScore(_plan(reading, resolve, scored=False))


def scoring(reading: Reading, resolve: Resolve) -> Plan:
    return _plan(reading, resolve, scored=True)


def _plan(reading: Reading, resolve: Resolve, scored: bool) -> Plan:
    """Each page is matched by the stems of its own language."""
    plans, stemmings = [], reading.stemmed()
    for stems in stemmings:
        matcher = _Matcher(reading, stems, resolve)
        must, must_not = matcher.required(), list(map(matcher.unwanted, reading.query.excluded))
        if (must and len(stemmings) > 1) or (must_not and not must):
            must.append(ConstantScore(_any([Phrase("tags", (tag("language", name),)) for name in stems.languages])))
        plans.append(Boolean(must, list(signals(reading, stems)) if must and scored else [], must_not))
    return _any(plans)


class _Matcher:
    def __init__(self, reading: Reading, stems: Stems, resolve: Resolve) -> None:
        self._reading, self._tokens, self._resolve = reading, stems.tokens, resolve

    def required(self) -> list[Plan]:
        groups = self._reading.query.required
        if self._reading.words:
            # Beside words, a stray sign such as a dash is no condition.
            groups = [group for group in groups if any(is_filter(c) or tokenizer.split(c.text) for c in group)]
        relaxed = self._reading.query.relaxed
        strict = [group for group in groups if not (relaxed and any(map(is_loose, group)))]
        must = [_any(list(map(self._match, group))) for group in strict]
        if loose := [clause for group in groups if group not in strict for clause in group] if relaxed else []:
            some = [plan for index, clause in enumerate(loose) for plan in self._partial(clause, index)]
            must.append(_any(some))
        return must

    def unwanted(self, clause: Clause) -> Plan:
        if clause.kind == "words" and (found := tokenizer.split(clause.text)):
            return self._tokens(_field(clause), found)
        return self._match(clause)

    def _match(self, clause: Clause) -> Plan:
        if is_filter(clause):
            return ConstantScore(Phrase("tags", (_filter_tag(clause),)))
        field, found = _field(clause), tokenizer.split(clause.text)
        if not found:
            return Boolean([_form(sign) for sign in tokenizer.compounds_in(clause.text)])
        if clause.kind in ("phrase", "url"):
            forms = dict.fromkeys([*map(tokenizer.fold, found), *tokenizer.flags_in(clause.text)])
            phrase = Boolean([self._tokens(field, found), *map(_form, forms)])
            return _any([phrase, *self._page_at(clause.text)]) if clause.kind == "url" else phrase
        must = [self._run(field, run) for run in _runs(clause.text, found)]
        if clause.kind == "prefix":
            begun = ConstantScore(Prefix("title" if clause.in_title else "forms", unfinished(clause)))
            likely = [self._tokens(field, [form], 1 / COMPLETIONS) for form in self._reading.completions]
            must = [
                *(self._run(field, [word]) for word in found[:-1]),
                _any([self._run(field, found[-1:]), begun, *likely]),
            ]
        return must[0] if len(must) == 1 else Boolean(must)

    def _run(self, field: Field, run: list[str]) -> Plan:
        stemmed = self._tokens(field, run)
        if self._reading.languages == [ENGLISH] or field != "text" or len(run) > 1:
            return stemmed
        # With and without its accents, a word may have two stems.
        return _any([stemmed, _form(tokenizer.fold(run[0]))])

    def _partial(self, clause: Clause, index: int) -> Iterator[Plan]:
        if not is_loose(clause) or clause.kind == "prefix":
            yield self._match(clause)
            return
        for run in _runs(clause.text, tokenizer.split(clause.text)):
            if len(run) > 1:
                yield from (self._tokens("text", list(pair)) for pair in pairwise(run))
                continue
            yield self._run("text", run)
            if index < limits.RANKED_WORDS:
                yield from (ConstantScore(self._tokens(field, run)) for field in ("url", "terms"))
                if humps := tokenizer.humps(run[0]):
                    yield Boolean([self._tokens("text", [part], 1 / len(humps)) for part in humps])

    def _page_at(self, typed: str) -> Iterator[Plan]:
        with suppress(ValueError):
            yield ConstantScore(IdFilter([self._resolve(URL(typed).href.partition("#")[0])]), _URL_SCORE)


def _field(clause: Clause) -> Field:
    return "title" if clause.in_title else "text"


def _form(form: str) -> Plan:
    return ConstantScore(Phrase("forms", (form,)))


def _filter_tag(clause: Clause) -> str:
    if clause.kind == "type":
        name = clause.text.lower().lstrip(".")
        return tag("type", _TYPE_NAMES.get(name, name))
    typed = clause.text.lstrip("*.").rstrip("*")
    with suppress(ValueError):
        url = URL(typed if "://" in typed else f"http://{typed}")
        return site_tag(url.host, url.pathname)
    return site_tag(typed)


def _runs(text: str, found: list[str]) -> list[list[str]]:
    """A chunk's words, with those together that mean nothing apart: unspaced characters, and the digits of `3.11`."""
    runs: list[list[str]] = []
    end = 0
    for word in found:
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
