"""Queries on one tier of the embedded engine. Runs in barrels."""

from collections.abc import Collection, Sequence
from itertools import compress, islice
from string import ascii_lowercase

import tantivy
from rapidfuzz import process
from rapidfuzz.distance import OSA
from tantivy import Query

from nodes.searching.analysis import stemming
from nodes.searching.analysis.schema import GAP, Field
from nodes.searching.engines.base import Plan
from nodes.searching.engines.embedded.query import Translator
from nodes.searching.engines.embedded.tantivy_index import TantivyIndex, count, integers, total
from rmi.limits import searching as limits

_TRUSTED_LETTERS = 3
_ENGLISH = f"{stemming.ENGLISH}="


class EmbeddedSearcher:
    def __init__(self, index: TantivyIndex) -> None:
        self._index = index
        self._translator = Translator(index.schema, index.searcher)

    def search(self, plan: Plan, most: int) -> tuple[int, list[float], list[int]]:
        searcher = self._index.searcher
        result = searcher.search(self._query(searcher, plan, True), max(min(most, searcher.num_docs), 1))
        hits = result.hits
        return total(result), [hit[0] for hit in hits], integers(searcher, "id", [hit[1] for hit in hits])

    def newest(self, plan: Plan, most: int) -> tuple[int, list[int], list[int]]:
        searcher = self._index.searcher
        result = searcher.search(self._query(searcher, plan), max(min(most, searcher.num_docs), 1), True, "date")
        hits = result.hits
        return total(result), [hit[0] for hit in hits], integers(searcher, "id", [hit[1] for hit in hits])

    def count(self, plan: Plan) -> int:
        searcher = self._index.searcher
        return count(searcher, self._query(searcher, plan))

    def frequencies(self, field: Field, tokens: Sequence[str]) -> list[int]:
        searcher = self._index.searcher
        found = [searcher.doc_freq(field, token) for token in tokens]
        if not (deleted := _deleted(searcher)):
            return found
        return [
            count(searcher, Query.term_query(self._index.schema, field, token, "basic"))
            if 0 < frequency <= max(deleted, limits.COMMON_WORD_PAGES)
            else frequency * searcher.num_docs // (searcher.num_docs + deleted)
            for token, frequency in zip(tokens, found, strict=True)
        ]

    def terms(self, field: Field, prefix: str, most: int, within: Plan | None = None) -> list[tuple[str, int]]:
        searcher = self._index.searcher
        among = self._query(searcher, within) if within else Query.all_query() if _deleted(searcher) else None
        return searcher.terms_with_prefix(field, prefix, among, most)

    def lookup(self, field: Field, prefixes: Collection[str]) -> list[str]:
        scan = self._index.searcher.terms_with_prefix
        found = [token for prefix in prefixes for token, _ in scan(field, prefix, None, limits.WORD_FORMS)]
        for prefix in prefixes:
            if field == "spellings" and prefix.startswith(_ENGLISH) and prefix.isascii():
                # The entries of English words are not indexed, but derived from the vocabulary.
                stem = prefix[len(_ENGLISH) : -1]
                for beginning in stemming.english_beginnings(stem):
                    words = [word for word, _ in scan("text", beginning, None, limits.SCANNED_WORDS) if word.isalpha()]
                    inflected = compress(words, map(stem.__eq__, stemming.stems(stemming.ENGLISH, words)))
                    found += map(prefix.__add__, islice(inflected, limits.WORD_FORMS))
        return found

    def neighbours(self, word: str, edits: int) -> list[tuple[str, int]]:
        """tantivy lists terms only by prefix, so typos in the first letters are enumerated, and only single ones."""
        searcher = self._index.searcher
        trusted = min(_TRUSTED_LETTERS, len(word) - 1)
        alike = [term for term, _ in searcher.terms_with_prefix("text", word[:trusted])]
        near = {
            term for term, _, _ in process.extract(word, alike, scorer=OSA.distance, score_cutoff=edits, limit=None)
        }
        found = sorted(near.union(term for term in _early_edits(word, trusted) if searcher.doc_freq("text", term)))
        return [pair for pair in zip(found, self.frequencies("text", found), strict=True) if pair[1]]

    def _query(self, searcher: tantivy.Searcher, plan: Plan, scored: bool = False) -> Query:
        if not (translator := self._translator).suits(searcher):
            translator = self._translator = Translator(self._index.schema, searcher)
        return translator.query(plan, scored)


def _deleted(searcher: tantivy.Searcher) -> int:
    """How many deleted documents await a merge. Until then, tantivy's document frequencies include them."""
    return searcher.doc_freq("text", GAP) - searcher.num_docs


def _early_edits(word: str, letters: int) -> set[str]:
    """The strings that are one edit away, within the first letters."""
    alphabet = ascii_lowercase if word.isascii() else _alphabet_of(max(word))
    edited = set()
    for cut in range(letters):
        head, tail = word[:cut], word[cut:]
        edited.update([head + tail[1:], head + tail[1] + tail[0] + tail[2:]])
        edited.update(head + letter + rest for letter in alphabet for rest in (tail, tail[1:]))
    return edited


def _alphabet_of(letter: str) -> str:
    """Unicode keeps an alphabet's letters together."""
    near = map(chr, range(max(ord(letter) - 40, 0), ord(letter) + 40))
    return "".join(other for other in near if other.isalpha() and not other.isupper())
