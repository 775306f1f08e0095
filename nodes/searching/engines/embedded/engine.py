"""The engine that needs no server: tantivy, in the barrel's own folder."""

from collections.abc import Callable, Sequence
from pathlib import Path
from string import ascii_lowercase

import tantivy
from rapidfuzz import process
from rapidfuzz.distance import OSA
from tantivy import Query

from nodes.searching.analysis.schema import GAP, PROSE, SETS, Entry, Field
from nodes.searching.engines.base import Plan, Tokens
from nodes.searching.engines.embedded.docstore import SHELF, Shelf
from nodes.searching.engines.embedded.query import Translation
from nodes.searching.engines.embedded.tantivy_index import TOKENIZER, Segments, integers, total
from rmi.journal import Position

_HEAP_BYTES = 48_000_000
_TRUSTED_LETTERS = 3


class Embedded:
    name = "tantivy"

    def __init__(self, folder: Path, new: bool) -> None:
        builder = tantivy.SchemaBuilder()
        for field in PROSE:
            builder.add_text_field(field, tokenizer_name=TOKENIZER)
        for field in SETS:
            builder.add_text_field(field, tokenizer_name=TOKENIZER, index_option="basic")
        self._segments = Segments(folder, builder, _HEAP_BYTES, new)
        try:
            self.shelf = Shelf(folder / SHELF, new)
        except BaseException:
            self._segments.close()
            raise

    def holds(self, receipt: str) -> bool:
        return True

    def join(self, start: Position, goes_on: Callable[[Position], bool]) -> None:
        """Nobody else writes to this index, so there is nothing to agree on."""

    def write(self, entries: Sequence[Entry], removed: Sequence[int], seq: int) -> None:
        self.shelf.write([(entry.id, entry.stored) for entry in entries], removed)
        for page in removed:
            self._segments.delete(page)
        for entry in entries:
            document = tantivy.Document()
            for field, tokens in entry.fields.items():
                document.add_text(field, tokens)
            self._segments.put(entry.id, document)

    def commit(self, position: Position) -> str:
        self.shelf.commit()
        self._segments.commit()
        return ""

    def clear(self) -> None:
        self._segments.clear()
        self.shelf.clear()

    def close(self) -> None:
        self._segments.close()
        self.shelf.close()

    def size_bytes(self) -> int:
        return self._segments.size_bytes()

    def search(self, plan: Plan, most: int) -> tuple[int, list[float], list[int]]:
        searcher = self._segments.searcher
        result = searcher.search(self._query(plan, searcher), max(min(most, searcher.num_docs), 1))
        hits = result.hits
        return total(result), [hit[0] for hit in hits], integers(searcher, "id", [hit[1] for hit in hits])

    def count(self, plan: Plan) -> int:
        return self._segments.count(self._query(plan))

    def frequencies(self, field: Field, tokens: Sequence[str]) -> list[int]:
        searcher = self._segments.searcher
        return [searcher.doc_freq(field, token) for token in tokens]

    def stored(self, ids: Sequence[int]) -> dict[int, bytes]:
        return self.shelf.read(ids)

    def forms(self, prefix: str, most: int, within: Plan | None = None) -> list[tuple[str, int]]:
        among = None if within is None else self._query(within)
        return self._segments.searcher.terms_with_prefix("forms", prefix, among, most)

    def neighbours(self, form: str, edits: int) -> list[tuple[str, int]]:
        """tantivy lists terms only by prefix. So slips in the first letters are tried one by one, and only singly."""
        searcher = self._segments.searcher
        trusted = min(_TRUSTED_LETTERS, len(form) - 1)
        pages = dict(searcher.terms_with_prefix("forms", form[:trusted]))
        near = process.extract(form, list(pages), scorer=OSA.distance, score_cutoff=edits, limit=None)
        found = {word: pages[word] for word, _, _ in near}
        for word in _early_slips(form, trusted):
            if count := searcher.doc_freq("forms", word):
                found[word] = count
        # Until a merge, tantivy's counts take in deleted pages.
        deleted = searcher.doc_freq("text", GAP) - searcher.num_docs
        return [(word, n) for word, n in found.items() if n > deleted or self.count(Tokens("forms", (word,)))]

    def _query(self, plan: Plan, scoring: tantivy.Searcher | None = None) -> Query:
        """The scores are right only for the searcher that is named."""
        return Translation(self._segments, scoring or self._segments.searcher).of(plan, scoring is not None)


def _early_slips(word: str, letters: int) -> set[str]:
    """The words that are one edit away, within the first letters."""
    alphabet = ascii_lowercase if word.isascii() else _alphabet_of(max(word))
    slips = set()
    for cut in range(letters):
        head, tail = word[:cut], word[cut:]
        slips.update([head + tail[1:], head + tail[1] + tail[0] + tail[2:]])
        slips.update(head + letter + rest for letter in alphabet for rest in (tail, tail[1:]))
    return slips


def _alphabet_of(letter: str) -> str:
    """Unicode keeps an alphabet's letters together."""
    near = map(chr, range(max(ord(letter) - 40, 0), ord(letter) + 40))
    return "".join(other for other in near if other.isalpha() and not other.isupper())
