"""Decides how a search is run: by all its words or some, by meaning too, and whether corrected. Runs in the gateway."""

import time
from collections.abc import Callable
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from nodes.searching.analysis import tokenizer
from nodes.searching.paging import first_of, page_count
from nodes.searching.query.analyzed import is_optional
from nodes.searching.query.curated import Curated
from nodes.searching.query.facets import facets_of
from nodes.searching.query.filters import is_filter
from nodes.searching.query.parser import as_command, flags_of, parse_request, printable, unquoted
from nodes.searching.query.sentences import is_sentence
from nodes.searching.ranking.rescoring import final_score, least_similarity
from nodes.searching.scatter import Scatter, Shards
from nodes.searching.spelling import correction
from nodes.searching.spelling.correction import Evidence
from rmi.errors import InvalidQuery
from rmi.limits import searching as limits
from rmi.queries import Matches, Query
from rmi.searches import Passage, SearchReply, SearchRequest
from rmi.vectors import Meaning

_UNLIKELY_WEIGHT = 0.7
"""Multiplies the best score of each correction but the likeliest."""


class Context(Struct, frozen=True):
    """What the gateway adds to every search."""

    curated: Curated
    weights: list[tuple[str, float]]
    """See `Query.weights`."""
    embed: Callable[[str], Meaning | None]
    """Gives None if the search must go by words alone."""
    count_pages: Callable[[], int]
    """Those that the caller may see."""


class _Answer(NamedTuple):
    matches: Matches
    relaxed: bool = False
    corrected: str | None = None
    suggestion: str | None = None


def search(request: SearchRequest, shards: Shards, context: Context, passages: bool = False) -> SearchReply:
    began = time.perf_counter()
    if not 1 <= request.limit <= limits.LARGEST_RESULT_PAGE:
        raise InvalidQuery(f"The limit must be from 1 to {limits.LARGEST_RESULT_PAGE}, not {request.limit}.")
    run = _Search(request, Scatter(shards, request.guest), context, passages)
    matches, relaxed, corrected, suggestion = run.answer()
    return SearchReply(
        total=matches.total,
        page=request.page,
        pages=page_count(matches.total, request.limit),
        took_ms=round((time.perf_counter() - began) * 1000, 2),
        corrected=corrected,
        relaxed=relaxed and matches.total > 0,
        partial=run.scatter.partial,
        results=matches.results,
        flags=flags_of(request.words) if run.command else [],
        suggestion=suggestion,
        facets=facets_of(matches.facets) if request.facets else None,
    )


def passages(request: SearchRequest, shards: Shards, context: Context) -> list[Passage]:
    """A question may quote what no page says in those words. Then it is asked again without its quotes."""
    results = search(request, shards, context, passages=True).results
    if not results and (words := unquoted(request.words)) != request.words and words.strip():
        results = search(replace(request, words=words), shards, context, passages=True).results
    return [Passage(one.url, one.title, one.snippet, one.anchor, one.section) for one in results]


class _Search:
    def __init__(self, request: SearchRequest, scatter: Scatter, context: Context, passages: bool) -> None:
        self._request, self.scatter, self._context, self._passages = request, scatter, context, passages
        self._start = first_of(request.page, request.limit)
        self._meanings: dict[str, Meaning | None] = {}
        self.command = False
        """Whether the query's exclusions are rather the flags of a pasted command, as some page shows them."""
        self._query = self._read(request.words)
        if self._query.excluded and (shown := as_command(request.words)) and scatter.count(shown):
            self.command = True
            self._query = self._read(request.words)

    def _read(self, words: str) -> Query:
        query = parse_request(self._request, words, self.command)
        if self._context.weights or self._passages:
            query = replace(query, weights=self._context.weights, passages=self._passages)
        return query if self._request.match == "all" else self._context.curated.applied_to(query)

    def answer(self) -> _Answer:
        query, match = self._query, self._request.match
        if match != "auto":
            return _Answer(self._run(replace(query, relaxed=match == "any")), match == "any")
        answer = self._keywords_or_sentence(query)
        return answer if answer.matches.found and not answer.matches.unseen else self._spell_checked(answer)

    def _spell_checked(self, answer: _Answer) -> _Answer:
        """Makes or offers a correction, for an answer that found nothing or has a word that no page has."""
        query, typed, matches = self._query, printable(self._request.words), answer.matches
        candidate = self._correction(typed, matches.unseen if matches.found else None)
        if candidate == typed or len(candidate) > limits.QUERY_CHARACTERS:
            return self._or_some_words(query, answer)
        better, changes = self._read(candidate), correction.changes(typed, candidate)
        unseen, has_match = matches.unseen, self.scatter.count(better) > 0
        evidence = min(correction.evidence(word, meant, tokenizer.fold(word) not in unseen) for word, meant in changes)
        # The words are never replaced if a pin added a page, or if they are keywords that found one.
        replaceable = not matches.only_pinned and (answer.relaxed or not matches.found)
        if replaceable and self._must_correct([word for word, _ in changes], evidence, has_match):
            corrected = self._or_some_words(better, self._keywords_or_sentence(better))
            if corrected.matches.total:
                return corrected._replace(corrected=candidate.strip())
        offered = has_match or (evidence >= Evidence.STRONG and replaceable and self._request.sort != "links")
        return self._or_some_words(query, answer)._replace(suggestion=candidate.strip() if offered else None)

    def _keywords_or_sentence(self, query: Query) -> _Answer:
        """Keywords need all their words, and a sentence only some."""
        if self._request.sort == "relevance" and is_sentence(query):
            return self._some_words(query)
        return _Answer(self._run(query))

    def _or_some_words(self, query: Query, first: _Answer) -> _Answer:
        if first.relaxed or first.matches.found or self._request.sort == "links":
            return first
        optional = any(is_optional(clause) for group in query.required for clause in group)
        return self._some_words(query) if optional else first

    def _some_words(self, query: Query) -> _Answer:
        if meaning := self._meaning(query):
            least = least_similarity(self._context.count_pages(), bool(meaning.known))
            query = replace(query, meaning=meaning, least_similarity=least)
        return _Answer(self._run(replace(query, relaxed=True)), relaxed=True)

    def _run(self, query: Query) -> Matches:
        return self.scatter.search(query, self._request.sort, self._start, self._start + self._request.limit)

    def _meaning(self, query: Query) -> Meaning | None:
        """An address means nothing to the model."""
        clauses = [clause for group in query.required for clause in group if not is_filter(clause)]
        if any(clause.kind == "url" for clause in clauses):
            return None
        if (text := " ".join(clause.text for clause in clauses)) not in self._meanings:
            self._meanings[text] = self._context.embed(text)
        return self._meanings[text]

    def _correction(self, typed: str, only: list[str] | None) -> str:
        """The correction with the best match, or else the likeliest. `only` restricts it to some folded words."""
        suspects = correction.suspects(self._query)
        suspects = [suspect for suspect in suspects if only is None or tokenizer.fold(suspect.word) in only]
        if not suspects:
            return typed
        words, scatter = [suspect.word for suspect in suspects], self.scatter
        likeliest, others = correction.corrections(
            typed, suspects, scatter.ask(lambda one: one.spell(words, scatter.guest))
        )
        if only or not others:
            return likeliest

        def best_score(words: str) -> float:
            query = replace(self._read(words), pinned=[], facets=False)
            hits = scatter.find(query, "relevance", 1).hits if words != typed else []
            return final_score(hits[0]) * (1 if words == likeliest else _UNLIKELY_WEIGHT) if hits else 0

        return max([likeliest, *others], key=best_score)

    def _must_correct(self, words: list[str], evidence: Evidence, has_match: bool) -> bool:
        """Whether to replace these words, rather than offer that. `has_match`: a page has all the corrected words."""
        certain = evidence is Evidence.CERTAIN or (evidence is Evidence.STRONG and has_match)
        possible = len(words) == 1 and (evidence is Evidence.STRONG or (evidence is Evidence.WEAK and has_match))
        if not certain and (not possible or self.scatter.count(replace(self._query, relaxed=True))):
            return False
        meaning = self._meaning(self._query)
        return not meaning or all(word.lower() not in meaning.known for word in words)
