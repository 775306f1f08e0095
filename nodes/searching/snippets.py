"""The passage of a page that best shows why it matched."""

from collections.abc import Iterator
from itertools import pairwise

from msgspec import Struct

from nodes.searching import words
from nodes.searching.analysis import SECTION, analyzer, mark
from nodes.searching.stored import Stored, sketch_of, spans_from

_PLACES = 10
"""How many occurrences of a word or phrase are compared."""
_REACH = 14
"""Words this near to each other fit in one snippet."""
_HEADING_WORDS = 5
_ATTEMPTS = 3
_SCANNED_CHARACTERS = 20_000
_SENTENCE_ENDS = ("\n", ". ", "? ", "! ", "。")
_ELLIPSIS = "…"

Range = tuple[int, int]


class Excerpt(Struct, frozen=True, gc=False):
    text: str
    highlights: list[Range]
    anchor: str | None


class Highlighter:
    """Finds one query's stems in pages of one language."""

    def __init__(self, language: str, stems: list[str]) -> None:
        self._analyzer = analyzer(language)
        self._stems = {stem + " " for stem in stems}
        self._phrase = "".join(map(mark, stems))
        self._marks = list(dict.fromkeys(self._phrase))
        self._unspaced = words.is_unspaced("".join(stems))
        self._pairs = set(pairwise(stems))

    def excerpt(self, page: Stored, length: int) -> Excerpt:
        """Two words can share a mark, so a place in the sketch counts only once its text bears it out."""
        for position in self._places(sketch_of(page))[:_ATTEMPTS]:
            if (found := self._read(page, position, length)).highlights:
                return found
        return self._read(page, 0, length)

    def _places(self, sketch: str) -> list[int]:
        """Positions in the sketch, best first: the words in a row or close together, above all in a heading."""
        if not self._phrase:
            return []
        if (opening := sketch.find(SECTION + self._phrase)) >= 0:
            return [opening, *_occurrences(sketch, self._phrase)]
        places = list(_occurrences(sketch, self._phrase))
        if not places and len(self._marks) > 1:
            each = [found for one in self._marks if (found := list(_occurrences(sketch, one)))]
            # A word is the rarer, the fewer its places and the further they reach.
            each.sort(key=lambda found: (len(found), -found[-1]))
            places = [place for found in each[:2] for place in found]
            worth = {sketch[found[0]]: 2 + 1 / rank for rank, found in enumerate(each, 1)}
            scored = []
            for place in places:
                start = max(place - _REACH, 0)
                near = sketch[start : place + _REACH]
                present = [one for one in worth if one in near]
                score = sum(map(worth.__getitem__, present)) + _in_heading(sketch, place)
                scored.append((-score, start + min(map(near.find, present))))
            return [place for _, place in sorted(scored)]
        return sorted(places, key=lambda place: not _in_heading(sketch, place))

    def _read(self, page: Stored, position: int, length: int) -> Excerpt:
        spans = spans_from(page, position)
        text, anchor = next(spans, ("", None))
        text = text[:_SCANNED_CHARACTERS]
        found = self._find(text, 0, len(text))
        start = _opening(text, self._densest(text, found, length), length) if found else 0
        scanned = len(text)
        while len(text) <= start + length and (span := next(spans, None)):
            text += span[0][: length + 1]
        before = _ELLIPSIS if start and text[start - 1] != "\n" and not text.endswith(_SENTENCE_ENDS, 0, start) else ""
        stop, after = len(text.rstrip()), ""
        if stop - start + len(before) > length:
            stop, after = start + length - len(before) - 1, _ELLIPSIS
            if (space := max(text.rfind(" ", 0, stop + 1), text.rfind("\n", 0, stop + 1))) > stop - length // 6:
                stop = space
        if stop > scanned:
            found += self._find(text, scanned, stop)
        shift = len(before) - start
        highlights = [(first + shift, end + shift) for first, end in found if first >= start and end <= stop]
        return Excerpt(before + text[start:stop].replace("\n", " ") + after, _merged(highlights), anchor)

    def _find(self, text: str, start: int, stop: int) -> list[Range]:
        found = []
        tokens_of, stems = self._analyzer.word, self._stems
        for match in words.word_pattern(text).finditer(text, start, stop):
            tokens = tokens_of(match[0])
            if tokens[0] in stems:
                found.append(match.span())
            elif tokens[3]:
                offset = match.start()
                for part in words.humps(match[0]):
                    if tokens_of(part)[0] in stems:
                        found.append((offset, offset + len(part)))
                    offset += len(part)
        return found if text.isascii() or not self._unspaced else self._in_company(text, found)

    def _in_company(self, text: str, found: list[Range]) -> list[Range]:
        """One unspaced character says little, so it is shown only beside a neighbour that it has in the query."""
        kept: set[Range] = set()
        for first, second in pairwise(found):
            pair = (self._analyzer.stem(text[slice(*first)]), self._analyzer.stem(text[slice(*second)]))
            if first[1] == second[0] and pair in self._pairs:
                kept.update((first, second))
        if not kept:
            return found
        return [one for one in found if one in kept or not words.is_unspaced(text[slice(*one)])]

    def _densest(self, text: str, found: list[Range], length: int) -> Range:
        """The stretch that fits in a snippet and holds the most different words, as close together as they come."""
        reach = length * 3 // 4
        if found[-1][1] - found[0][0] <= reach:
            return found[0][0], found[-1][1]
        best, best_score = found[0], (0, 0)
        for index, (first, _) in enumerate(found[: _PLACES * 4]):
            seen = set()
            for start, end in found[index:]:
                if end - first > reach:
                    break
                seen.add(self._analyzer.word(text[start:end])[0])
                if (score := (len(seen), first - end)) > best_score:
                    best, best_score = (first, end), score
        return best


def _occurrences(sketch: str, marks: str) -> Iterator[int]:
    position = -1
    for _ in range(_PLACES):
        if (position := sketch.find(marks, position + 1)) < 0:
            return
        yield position


def _in_heading(sketch: str, position: int) -> bool:
    return SECTION in sketch[max(position - _HEADING_WORDS, 0) : position]


def _opening(text: str, stretch: Range, length: int) -> int:
    """Where to begin so that the stretch shows: at its sentence if there is room, else a few words before it."""
    first, end = stretch
    earliest = min(max(end - length * 5 // 6, 0), first)
    sentence = max(at + len(sign) if (at := text.rfind(sign, earliest, first)) >= 0 else 0 for sign in _SENTENCE_ENDS)
    if sentence or not earliest:
        return sentence
    earliest = max(earliest, first - length // 4)
    return text.find(" ", earliest, first) + 1 or earliest


def _merged(ranges: list[Range]) -> list[Range]:
    merged: list[Range] = []
    for start, end in ranges:
        if merged and merged[-1][1] == start:
            start = merged.pop()[0]
        merged.append((start, end))
    return merged
