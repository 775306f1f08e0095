"""The passage of a page that best shows why it matched."""

import re
from collections.abc import Iterator
from itertools import islice

from msgspec import Struct

from nodes.searching.analysis.analyzer import analyzer, mark
from nodes.searching.snippets.matches import Range, Spotter
from nodes.searching.stored.format import SECTION, Stored, section_marks, sketch_of, spans_from

_PLACES = 8
"""How many occurrences of a word or phrase are compared."""
_REACH = 14
"""Words this near to each other fit in one snippet."""
_HEADING_WORDS = 5
_ATTEMPTS = 3
_SCANNED_CHARACTERS = 20_000
_SENTENCE_ENDS = ("\n", ". ", "? ", "! ", "。")
_TO_LAST_SENTENCE = re.compile(f".*(?:{'|'.join(map(re.escape, _SENTENCE_ENDS))})", re.S)
_ELLIPSIS = "…"


class Excerpt(Struct, frozen=True, gc=False):
    text: str
    highlights: list[Range]
    anchor: str | None


class Highlighter:
    """Finds one query's stems in pages of one language."""

    def __init__(self, language: str, sought: str, weighed: list[tuple[str, str, float]]) -> None:
        """`weighed` has the words of what is sought, in order, each with its stem and how much it says."""
        self._section = section_marks(sought)
        self._analyzer = analyzer(language)
        self._find = Spotter(language, [(word, stem) for word, stem, _ in weighed]).find
        self._phrase = "".join([mark(stem) for _, stem, _ in weighed])
        self._marks = {mark(stem): weight for _, stem, weight in sorted(weighed, key=lambda one: -one[2])}

    def excerpt(self, page: Stored, length: int) -> Excerpt:
        """Two words can share a mark, so a place in the sketch counts only once its text bears it out."""
        sketch = sketch_of(page)
        for position in islice(self._places(sketch), _ATTEMPTS):
            if (found := self._read(page, sketch, position, length)).highlights:
                return found
        return self._read(page, sketch, 0, length)

    def _places(self, sketch: str) -> Iterator[int]:
        """Positions in the sketch, best first: the section so named, or the words in a row or close together."""
        if (named := _first(sketch, self._section)) >= 0:
            yield named
        if self._phrase and (places := _occurrences(sketch, self._phrase)):
            if len(places) == _PLACES and (opening := sketch.find(SECTION + self._phrase)) >= 0:
                yield opening
            plain = []
            for place in places:
                if SECTION in sketch[place - _HEADING_WORDS if place > _HEADING_WORDS else 0 : place]:
                    yield place
                else:
                    plain.append(place)
            yield from plain
        if len(self._marks) > 1:
            yield from self._gatherings(sketch)

    def _gatherings(self, sketch: str) -> Iterator[int]:
        marks = [one for one in self._marks if one in sketch]
        scored: list[tuple[float, int]] = []
        for rare in marks[:2]:
            for place in _occurrences(sketch, rare):
                start = place - _REACH if place > _REACH else 0
                near = sketch[start : place + _REACH]
                first, weight, present = place, 0.0, 0
                for one in marks:
                    if one in near:
                        first = min(first, start + near.find(one))
                        weight += self._marks[one]
                        present += 1
                if present == len(marks):
                    yield first
                else:
                    scored.append((-weight, first))
        for _, place in sorted(scored):
            yield place

    def _read(self, page: Stored, sketch: str, position: int, length: int) -> Excerpt:
        spans = spans_from(page, position)
        (text, anchor), first, end = next(spans, (("", None), 0, 0))
        text = text[:_SCANNED_CHARACTERS]
        found = self._find(text, sketch[first:end])
        start = _opening(text, self._densest(text, found, length), length) if found else 0
        while len(text) <= start + length and (following := next(spans, None)):
            (more, _), first, end = following
            more = more[:_SCANNED_CHARACTERS]
            for left, right in self._find(more, sketch[first:end]):
                found.append((len(text) + left, len(text) + right))
            text += more
        before = _ELLIPSIS if start and not text.endswith(_SENTENCE_ENDS, 0, start) else ""
        text = text.replace("\n", " ").rstrip()
        stop, after = len(text), ""
        if stop - start + len(before) > length:
            stop, after = start + length - len(before) - 1, _ELLIPSIS
            if (space := text.rfind(" ", 0, stop + 1)) > stop - length // 6:
                stop = space
        return Excerpt(f"{before}{text[start:stop]}{after}", _shown(found, start, stop, len(before) - start), anchor)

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


def _first(sketch: str, marks: str) -> int:
    """As `str.find`, which is many times as fast for one character as for two."""
    start = sketch.find(marks[0])
    return start if start < 0 else sketch.find(marks, start)


def _occurrences(sketch: str, marks: str) -> list[int]:
    found: list[int] = []
    position = _first(sketch, marks)
    while position >= 0:
        found.append(position)
        position = sketch.find(marks, position + 1) if len(found) < _PLACES else -1
    return found


def _opening(text: str, stretch: Range, length: int) -> int:
    """Where to begin so that the stretch shows: at its sentence if there is room, else a few words before it."""
    first, end = stretch
    earliest = min(max(end - length * 5 // 6, 0), first)
    if sentence := _TO_LAST_SENTENCE.match(text, earliest, first):
        return sentence.end()
    if not earliest:
        return 0
    earliest = max(earliest, first - length // 4)
    return text.find(" ", earliest, first) + 1 or earliest


def _shown(ranges: list[Range], start: int, stop: int, shift: int) -> list[Range]:
    """Those within the excerpt, as its own offsets, and joined where they touch."""
    shown: list[Range] = []
    last = -1
    for left, right in ranges:
        if left >= start and right <= stop:
            shown.append((shown.pop()[0] if left == last else left + shift, right + shift))
            last = right
    return shown
