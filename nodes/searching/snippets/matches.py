"""Where a query's words stand in a stretch of a page's text."""

from itertools import pairwise

from rapidfuzz.distance import Prefix

from nodes.searching.analysis import tokenizer
from nodes.searching.analysis.analyzer import analyzer, mark
from nodes.searching.stored.format import SECTION

Range = tuple[int, int]


class Spotter:
    """For one query, and the pages of one language."""

    def __init__(self, language: str, sought: list[tuple[str, str]]) -> None:
        """`sought` has each word with its stem, in the query's order."""
        stems = [stem for _, stem in sought]
        self._analyzer = analyzer(language)
        self._stems = {stem + " " for stem in stems}
        self._clues = {mark(stem): stem[: Prefix.similarity(word.lower(), stem)] or stem for word, stem in sought}
        """For each mark, the letters that most of its words hold."""
        self._unspaced = tokenizer.is_unspaced("".join(stems))
        self._pairs = set(pairwise(stems))
        self._pieces: dict[str, list[Range]] = {}

    def find(self, text: str, marks: str) -> list[Range]:
        """`marks` is the text's part of the sketch, which says how many words there are to find.

        Stemming all of the text is slow, so that is done only when the clues lead to too few.
        """
        marks = marks.rpartition(SECTION)[2]
        found: list[Range] = []
        expected, lowered = 0, ""
        for one, clue in self._clues.items():
            if one in marks:
                expected += marks.count(one)
                lowered = lowered or text.lower().replace("\n", " ") + " "
                found += self._around(text, lowered, clue)
        if len(self._clues) > 1:
            found = sorted(set(found))
        if expected and (len(found) < expected or len(lowered) != len(text) + 1):
            found = self._scan(text)
        return self._in_company(text, found) if self._unspaced else found

    def _around(self, text: str, lowered: str, clue: str) -> list[Range]:
        """In those pieces between spaces that hold the clue. The same ones recur from page to page."""
        found = []
        end = 0
        while (start := lowered.find(clue, end)) >= 0:
            if self._unspaced and tokenizer.is_unspaced(clue):
                letter = tokenizer.word_pattern(clue).match(text, start)
                end = letter.end() if letter else start + 1
            else:
                start, end = lowered.rfind(" ", 0, start) + 1, lowered.find(" ", start + 1)
            piece = text[start:end]
            if (ranges := self._pieces.get(piece)) is None:
                ranges = self._pieces[piece] = self._scan(piece)
            for left, right in ranges:
                found.append((start + left, start + right))
        return found

    def _scan(self, text: str) -> list[Range]:
        found = []
        tokens_of, stems = self._analyzer.word, self._stems
        for match in tokenizer.word_pattern(text).finditer(text):
            tokens = tokens_of(match[0])
            if tokens[0] in stems:
                found.append(match.span())
            elif tokens[3]:
                offset = match.start()
                for part in tokenizer.humps(match[0]):
                    if tokens_of(part)[0] in stems:
                        found.append((offset, offset + len(part)))
                    offset += len(part)
        return found

    def _in_company(self, text: str, found: list[Range]) -> list[Range]:
        """One unspaced character says little, so it is shown only beside a neighbour that it has in the query."""
        kept: set[Range] = set()
        for first, second in pairwise(found):
            pair = (self._analyzer.stem(text[slice(*first)]), self._analyzer.stem(text[slice(*second)]))
            if first[1] == second[0] and pair in self._pairs:
                kept.update((first, second))
        if not kept:
            return found
        return [one for one in found if one in kept or not tokenizer.is_unspaced(text[slice(*one)])]
