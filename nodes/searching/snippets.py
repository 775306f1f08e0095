"""The passage of a page that best shows why it matched."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice, pairwise
from typing import Any

from msgspec import Struct

from nodes.searching import words
from nodes.searching.analysis import HUMPS, analyzer, mark
from nodes.searching.stored import SECTION, Stored, section_marks, sketch_of, spans_from

_PLACES = 8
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

    def __init__(self, language: str, sought: str, weighed: list[tuple[str, float]]) -> None:
        """`weighed` has the stems of what is sought, in order, each with how much it says."""
        stems = [stem for stem, _ in weighed]
        self._section = section_marks(sought)
        self._analyzer = analyzer(language)
        self._stems = {stem + " " for stem in stems}
        self._phrase = "".join(map(mark, stems))
        self._marks = {mark(stem): weight for stem, weight in sorted(weighed, key=lambda pair: -pair[1])}
        self._unspaced = words.is_unspaced("".join(stems))
        self._pairs = set(pairwise(stems))

    def excerpt(self, page: Stored, length: int) -> Excerpt:
        """Two words can share a mark, so a place in the sketch counts only once its text bears it out."""
        sketch = sketch_of(page)
        for position in islice(self._places(sketch), _ATTEMPTS):
            if (found := self._read(page, sketch, position, length)).highlights:
                return found
        return self._read(page, sketch, 0, length)

    def _places(self, sketch: str) -> Iterator[int]:
        """Positions in the sketch, best first: the section so named, or the words in a row or close together."""
        if (named := sketch.find(self._section)) >= 0:
            yield named
        if self._phrase and (places := _occurrences(sketch, self._phrase)):
            if len(places) == _PLACES and (opening := sketch.find(SECTION + self._phrase)) >= 0:
                yield opening
            yield from sorted(places, key=lambda place: SECTION not in sketch[max(place - _HEADING_WORDS, 0) : place])
        if len(self._marks) > 1:
            yield from self._gatherings(sketch)

    def _gatherings(self, sketch: str) -> Iterator[int]:
        marks = list(filter(sketch.__contains__, self._marks))
        scored: list[tuple[float, int]] = []
        for place in chain.from_iterable(_occurrences(sketch, one) for one in marks[:2]):
            start = place - _REACH if place > _REACH else 0
            near = sketch[start : place + _REACH]
            present = list(filter(near.__contains__, marks))
            first = start + min(map(near.find, present))
            if len(present) == len(marks):
                yield first
            else:
                scored.append((-sum(map(self._marks.__getitem__, present)), first))
        yield from (place for _, place in sorted(scored))

    def _read(self, page: Stored, sketch: str, position: int, length: int) -> Excerpt:
        spans = spans_from(page, position)
        (text, anchor), first, end = next(spans, (("", None), 0, 0))
        text = text[:_SCANNED_CHARACTERS]
        found = self._find(text, sketch[first:end])
        start = _opening(text, self._densest(text, found, length), length) if found else 0
        while len(text) <= start + length and (following := next(spans, None)):
            (more, _), first, end = following
            more = more[:_SCANNED_CHARACTERS]
            found += [(len(text) + left, len(text) + right) for left, right in self._find(more, sketch[first:end])]
            text += more
        before = _ELLIPSIS if start and not text.endswith(_SENTENCE_ENDS, 0, start) else ""
        stop, after = len(text.rstrip()), ""
        if stop - start + len(before) > length:
            stop, after = start + length - len(before) - 1, _ELLIPSIS
            if (space := max(text.rfind(" ", 0, stop + 1), text.rfind("\n", 0, stop + 1))) > stop - length // 6:
                stop = space
        shift = len(before) - start
        highlights = [(left + shift, right + shift) for left, right in found if left >= start and right <= stop]
        return Excerpt(before + text[start:stop].replace("\n", " ") + after, _merged(highlights), anchor)

    def _find(self, text: str, marks: str) -> list[Range]:
        """The query's words in a span, given its part of the sketch."""
        marks = marks.rpartition(SECTION)[2]
        wanted = sorted([at for one in self._marks if one in marks for at in _occurrences(marks, one, len(marks))])
        if not wanted:
            return []
        matches: Iterable[Any] = words.word_pattern(text).finditer(text)
        # Up to the first word in camel case there is one mark to a word, and the sketch says which are worth stemming.
        if HUMPS not in marks[: wanted[-1]]:
            before = list(islice(matches, wanted[-1] + 1))
            matches = [before[at] for at in wanted if at < len(before)]
        found = []
        tokens_of, stems = self._analyzer.word, self._stems
        for match in matches:
            tokens = tokens_of(match[0])
            if tokens[0] in stems:
                found.append(match.span())
            elif tokens[3]:
                offset = match.start()
                for part in words.humps(match[0]):
                    if tokens_of(part)[0] in stems:
                        found.append((offset, offset + len(part)))
                    offset += len(part)
        return self._in_company(text, found) if self._unspaced else found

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


def _occurrences(sketch: str, marks: str, most: int = _PLACES) -> list[int]:
    found: list[int] = []
    position = sketch.find(marks)
    while position >= 0:
        found.append(position)
        position = sketch.find(marks, position + 1) if len(found) < most else -1
    return found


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
