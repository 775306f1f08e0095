"""Finds the synonyms and pins that apply to a query. Runs in the gateway."""

from msgspec.structs import replace

from nodes.searching.analysis import stemming, tokenizer
from rmi.curation import Curation
from rmi.limits import searching as limits
from rmi.queries import Query


class Curated:
    """Phrases are compared by their words' English stems, which leaves most words of other languages as they are."""

    def __init__(self, curation: Curation) -> None:
        self.curation = curation
        self._synonyms: dict[tuple[str, ...], list[str]] = {}
        self._pins: dict[tuple[str, ...], list[str]] = {}
        for group in curation.synonyms:
            for member in group:
                others = self._synonyms.setdefault(_key(tokenizer.split(member)), [])
                others += [other for other in group if other != member and other not in others]
        for pin in curation.pins:
            for words in pin.queries:
                self._pins.setdefault(_key(tokenizer.split(words)), []).append(pin.url)
        self._lengths = sorted({len(key) for key in self._synonyms})

    def applied_to(self, query: Query) -> Query:
        if not self._synonyms and not self._pins:
            return query
        clauses = [clause for group in query.required for clause in group if clause.kind in ("words", "prefix")]
        words = tokenizer.split(" ".join(clause.text for clause in clauses))
        key, synonyms, room = _key(words), [], limits.QUERY_SYNONYMS
        for length in self._lengths:
            for start in range(len(words) - length + 1):
                if others := self._synonyms.get(key[start : start + length], [])[:room]:
                    synonyms.append((" ".join(words[start : start + length]), others))
                    room -= len(others)
        exact = any(clause.kind == "phrase" or clause.in_title for group in query.required for clause in group)
        pinned = [] if exact else self._pins.get(key, [])[: limits.LARGEST_RESULT_PAGE]
        return replace(query, synonyms=synonyms, pinned=pinned)


def _key(words: list[str]) -> tuple[str, ...]:
    return tuple(stemming.stems(stemming.ENGLISH, list(map(tokenizer.fold, words))))
