"""Scatters a search over the partitions and gathers the answers. Runs in the gateway."""

import time
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import Protocol, TypeVar

from msgspec.structs import replace

from nodes.searching.analysis import tokenizer
from nodes.searching.paging import first_of, page_count
from nodes.searching.query.analyzed import is_filter, is_optional
from nodes.searching.query.parser import as_command, flags_of, open_quote, parse, printable
from nodes.searching.ranking.rescoring import final_score, in_order
from nodes.searching.spelling import correction
from rmi.errors import BarrelsUnavailable, InvalidQuery
from rmi.limits import searching as limits
from rmi.pages import page_id
from rmi.queries import BarrelQueries, Clause, Hit, Matches, Query, ResultPage
from rmi.searches import Passage, Result, SearchReply, SearchRequest, Sort

T = TypeVar("T")
Part = TypeVar("Part", Result, Passage)

_UNLIKELY_WEIGHT = 0.7
"""Multiplies the best score of each correction but the likeliest."""


class Shards(Protocol):
    count: int

    def ask(self, call: Callable[[int, BarrelQueries], T], partitions: Iterable[int] | None = None) -> dict[int, T]:
        """Calls one replica of each partition. Leaves out those that are down; if all are, BarrelsUnavailable."""


class _Search:
    """The calls of one search, and whether any partition missed one."""

    def __init__(self, shards: Shards, guest: bool) -> None:
        self._shards, self._guest = shards, guest
        self.partial = False

    def ask(self, call: Callable[[BarrelQueries], T]) -> list[T]:
        answers = self._shards.ask(lambda _, barrel: call(barrel))
        self.partial |= len(answers) < self._shards.count
        return list(answers.values())

    def find(self, query: Query, sort: Sort, stop: int) -> Matches:
        query = replace(query, guest=self._guest)
        answers = self.ask(lambda barrel: barrel.find(query, sort, stop))
        hits = in_order(list(chain.from_iterable(answer.hits for answer in answers)))
        unseen = [word for word in answers[0].unseen if all(word in answer.unseen for answer in answers)]
        return Matches(sum(answer.total for answer in answers), hits[:stop], unseen)

    def show(self, query: Query, sort: Sort, start: int, stop: int) -> ResultPage:
        query = replace(query, guest=self._guest)
        if self._shards.count == 1:
            return self.ask(lambda barrel: barrel.search(query, sort, start, stop))[0]
        matches = self.find(query, sort, stop)
        results = self.fetch(matches.hits[start:], lambda barrel, ids: barrel.show(query, ids))
        return ResultPage(matches.total, results, matches.unseen)

    def fetch(self, hits: list[Hit], call: Callable[[BarrelQueries, list[int]], list[Part]]) -> list[Part]:
        """Asks for each hit where its text is, and keeps their order."""
        ids: dict[int, list[int]] = {}
        for hit in hits:
            ids.setdefault(hit.id % self._shards.count, []).append(hit.id)
        answers: dict[int, list[Part]] = {}
        if ids:
            with suppress(BarrelsUnavailable):
                answers = self._shards.ask(lambda partition, barrel: call(barrel, ids[partition]), ids)
        self.partial |= len(answers) < len(ids)
        shown = {page_id(one.url): one for answer in answers.values() for one in answer}
        return [shown[hit.id] for hit in hits if hit.id in shown]

    def complete(self, prefix: str, within: Query) -> list[str]:
        within = replace(within, guest=self._guest)
        odds: defaultdict[str, float] = defaultdict(float)
        for word, likelihood in chain.from_iterable(self.ask(lambda barrel: barrel.complete(prefix, within))):
            odds[word] += likelihood
        return sorted(odds, key=lambda word: (-odds[word], word))[: limits.COMPLETION_CANDIDATES]

    def is_command(self, typed: str) -> bool:
        """Whether the query's exclusions are rather the flags of a pasted command, as some page shows them."""
        return (shown := as_command(typed)) is not None and self.find(shown, "links", 0).total > 0

    def correct(self, typed: str, read: Callable[[str], Query], only: list[str] | None) -> str:
        """The correction with the best match, or else the likeliest. `only` restricts it to some folded words."""
        suspects = correction.suspects(read(typed))
        suspects = [suspect for suspect in suspects if only is None or tokenizer.fold(suspect.word) in only]
        if not suspects:
            return typed
        answers = self.ask(lambda barrel: barrel.spell([suspect.word for suspect in suspects], self._guest))
        likeliest, others = correction.corrections(typed, suspects, answers)
        if only or not others:
            return likeliest

        def best_score(words: str) -> float:
            hits = self.find(read(words), "relevance", 1).hits if words != typed else []
            return final_score(hits[0]) * (1 if words == likeliest else _UNLIKELY_WEIGHT) if hits else 0

        return max([likeliest, *others], key=best_score)


def search(request: SearchRequest, shards: Shards) -> SearchReply:
    """Tries the query as typed, then corrected, then with only some of its words."""
    began = time.perf_counter()
    query = parse(request.words, request.prefix)
    start = first_of(request.page, limits.RESULTS_PER_PAGE)
    run = _Search(shards, request.guest)
    command = bool(query.excluded) and run.is_command(request.words)
    read = partial(parse, prefix=request.prefix, command=command)
    query = read(request.words) if command else query

    def find(query: Query) -> ResultPage:
        return run.show(query, request.sort, start, start + limits.RESULTS_PER_PAGE)

    corrected, relaxed = None, False
    matches = find(query)
    if matches.unseen or not matches.total:
        typed = printable(request.words)
        candidate = run.correct(typed, read, matches.unseen if matches.total else None)
        if candidate != typed and ((better := find(read(candidate))).total or not matches.total):
            corrected, query, matches = candidate.strip(), read(candidate), better
    if not matches.total and any(is_optional(clause) for group in query.required for clause in group):
        matches = find(replace(query, relaxed=True))
        relaxed = matches.total > 0
    return SearchReply(
        total=matches.total,
        page=request.page,
        pages=page_count(matches.total, limits.RESULTS_PER_PAGE),
        took_ms=round((time.perf_counter() - began) * 1000, 2),
        corrected=corrected if matches.total else None,
        relaxed=relaxed,
        partial=run.partial,
        results=matches.results,
        flags=flags_of(request.words) if command else [],
    )


def suggest(words: str, shards: Shards, guest: bool = False) -> list[str]:
    """Whole queries that finish the last word and have results, the likeliest first. They close an open quote."""
    run = _Search(shards, guest)
    if not (quote := open_quote(words)):
        return _completions(words, run)[: limits.SUGGESTIONS]
    at, closing = quote
    if words[:at].endswith("-"):
        return []
    unquoted = _completions(f"{words[:at]} {words[at + 1 :]}", run)
    phrases = (f"{whole[:at]}{words[at]}{whole[at + 1 :]}{closing}" for whole in unquoted)
    fitting = (phrase for phrase in phrases if len(phrase) <= limits.QUERY_CHARACTERS)
    return list(islice((one for one in fitting if run.find(parse(one), "links", 0).total), limits.SUGGESTIONS))


def _completions(words: str, run: _Search) -> list[str]:
    try:
        query = parse(words, prefix=True)
    except InvalidQuery:
        return []
    if not query.required or (last := query.required[-1][-1]).kind != "prefix" or last.in_title:
        return []
    within = replace(query, required=query.required[:-1])
    head = printable(words).removesuffix(last.text)
    if endings := run.complete(last.text, within):
        return [head + ending for ending in endings]
    # No compound such as `os.path` has this prefix, but its last word may be completed.
    begun = tokenizer.split(last.text)[-1]
    lead = last.text.removesuffix(begun)
    if not lead or begun.isdigit():
        return []
    within.required.append([Clause("words", lead)])
    return [head + lead + ending for ending in run.complete(begun, within)]


def passages(question: str, shards: Shards, most: int, guest: bool = False) -> list[Passage]:
    """A page need not have all the words of a question, nor its quotes as phrases. Exclusions and filters apply."""
    run = _Search(shards, guest)
    parsed = parse(question, command=run.is_command(question))
    strict = [group for group in parsed.required if all(is_filter(clause) or clause.in_title for clause in group)]
    texts = [clause.text for group in parsed.required if group not in strict for clause in group]
    words = [[Clause("words", chunk)] for text in texts for chunk in text.split()]
    query = Query(strict + words, parsed.excluded, relaxed=True, guest=guest)
    return run.fetch(run.find(query, "relevance", most).hits, lambda barrel, ids: barrel.passages(query, ids))


def normalise_query(words: str) -> str:
    """One form for the queries that differ only in case and spacing. `OR` is not `or`."""
    chunks = unicodedata.normalize("NFKC", printable(words)).split()
    return " ".join(chunk if chunk in ("OR", "AND") else chunk.lower() for chunk in chunks)
