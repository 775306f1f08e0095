"""Chooses the passage of a page that best shows why it matched, and highlights the query in it. Runs in barrels.

Places in a page are byte offsets into its UTF-8 text. Highlights are character offsets into the passage.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import compress, islice, repeat

from msgspec import Struct

from nodes.searching.analysis.schema import id_keys, id_spellings
from nodes.searching.query.vocabulary import Word
from nodes.searching.simd import find
from nodes.searching.snippets.matches import Locator, MatchFinder, Range, haystack_of, rarest_first
from nodes.searching.stored.blocks import Preview
from nodes.searching.stored.sections import section_at
from rmi.limits import searching as limits

_PLACES = 8
"""How many occurrences of a word or phrase are compared."""
_ATTEMPTS = 3
_NEAR = 90
"""Words this near to a third fit in one snippet with it."""
_HEADING = 32
"""A match this near to a section's start is taken to be in its heading."""
_SCANNED_AT_ONCE = 2000
_SENTENCE_END = re.compile(b"\n| [.?!]|" + "。".encode()[::-1])
"""Matches reversed text, to find the last one quickly."""
_ELLIPSIS = "…"
_SIGNATURE = re.compile(r"\w\(")


class Excerpt(Struct, frozen=True, gc=False):
    text: str
    highlights: list[Range]
    anchor: str | None
    section: str | None
    opens_with_heading: bool

    def without_heading(self) -> "Excerpt":
        """For showing below its heading. A heading stays if it has the only highlights or is a function's signature."""
        if not (self.section and self.opens_with_heading) or _SIGNATURE.search(self.section):
            return self
        cut = len(" ".join(self.section.split())) + 1
        highlights = [(left - cut, right - cut) for left, right in self.highlights if left >= cut]
        if (self.highlights and not highlights) or len(self.text) <= cut:
            return self
        return Excerpt(self.text[cut:], highlights, self.anchor, self.section, False)


class Highlighter:
    """Serves one query, whose `words` come in order, each with its share of the IDF."""

    def __init__(self, typed: str, words: list[tuple[Word, float]]) -> None:
        names = [".".join(name.split(".")[-2:]) for name in id_spellings(typed) if name]
        self._names = [f"{lead}{name}\n".encode() for name in names for lead in ("\n." if "." in name else "\n")]
        self._finder = MatchFinder([word for word, _ in words])
        self._phrase = haystack_of(typed.encode(), self._finder.ascii_only).strip()
        self._words = [(Locator(word).places, share) for word, share in rarest_first(words)]

    def excerpt(self, page: Preview, length: int) -> Excerpt:
        """A place is only likely, so it counts once its passage has a highlight."""
        if self._words:
            for places in (self._likely_places, self._scanned_places):
                for place in islice(places(page), _ATTEMPTS):
                    if (found := self._cut(page, place, length)).highlights:
                        return found
        return self._cut(page, (0, 0), length)

    def _likely_places(self, page: Preview) -> Iterator[Range]:
        """Best first: the section that the query names, the words in a row, the words close together."""
        sections = page.section_starts
        if sections and (named := self._named_section(page.fragments)) is not None:
            yield sections[named], sections[named]
        haystack = haystack_of(page.text, self._finder.ascii_only)
        most = _PLACES if sections else 2
        if len(self._words) == 1:
            starts = self._words[0][0](haystack, 0, len(haystack), most)
        else:
            starts = _occurrences(haystack, self._phrase, most)
        if starts and sections:
            headed = [at for at in starts if 0 <= at - sections[bisect_right(sections, at) - 1] < _HEADING]
            if not headed and len(starts) == most:
                headed = list(compress(sections, map(haystack.startswith, repeat(b" %b " % self._phrase), sections)))
            starts = headed[:1] + starts
        for start in starts[:2]:
            yield start, start + len(self._phrase)
        if len(self._words) > 1:
            yield from self._clusters(haystack)

    def _named_section(self, fragments: str) -> int | None:
        """The number of the section whose id is the query or ends in it, as `os.path.join` ends in `path.join`."""
        ids = f"\n{id_keys(fragments)}\n".encode()
        for name in self._names:
            if (at := find(ids, name)) >= 0:
                return ids.count(b"\n", 1, at + 1)
        return None

    def _clusters(self, haystack: bytes) -> list[Range]:
        """The surroundings of the two rarest words that the page has, those with most of the query first."""
        scored: list[tuple[float, int, int]] = []
        tried = 0
        for index, (rare, own_share) in enumerate(self._words):
            found, others = rare(haystack, 0, len(haystack), _PLACES), self._words[index + 1 :]
            for place in found:
                first, last, weight, missing = place, place, own_share, index
                for places, share in others:
                    if near := places(haystack, place - _NEAR if place > _NEAR else 0, place + _NEAR, 1):
                        first, last, weight = min(first, near[0]), max(last, near[0]), weight + share
                    else:
                        missing += 1
                if not missing:
                    return [(first, last), (place, place)]
                scored.append((-weight, first, last))
            tried += bool(found)
            # The last word alone cannot do better than a rarer one has.
            if tried == 2 or (tried and len(others) < 2):
                break
        return [(first, last) for _, first, last in sorted(scored)]

    def _scanned_places(self, page: Preview) -> Iterator[Range]:
        """The slow way, for a part of a word in camel case and for spellings that only folding reveals."""
        text = page.text[: limits.SNIPPET_SCAN_BYTES].decode(errors="ignore")
        for start in range(0, len(text), _SCANNED_AT_ONCE):
            piece = text[start : start + _SCANNED_AT_ONCE + limits.WORD_CHARACTERS]
            if self._finder.may_match(piece):
                for left, right in self._finder.find(piece)[:1]:
                    yield len(text[: start + left].encode()), len(text[: start + right].encode())

    def _cut(self, page: Preview, place: Range, length: int) -> Excerpt:
        text, section = page.text, bisect_right(page.section_starts, place[0])
        floor = page.section_starts[section - 1] if section else 0
        start, opens_sentence = _passage_start(text, floor, place, length)
        # White space collapses, and a character may take several bytes, so more is read than is shown.
        for stop in (start + length * 5 // 4, start + length * 8):
            shown = " ".join(text[start:stop].decode(errors="ignore").split())
            if len(shown) > length or stop >= len(text):
                break
        before, after = "" if opens_sentence else _ELLIPSIS, ""
        if len(shown) > (room := length - len(before)) or stop < len(text):
            space = shown.rfind(" ", room * 5 // 6, room)
            shown, after = shown[: space if space > 0 else room - 1], _ELLIPSIS
        highlights: list[Range] = []
        shift, last_right = len(before), -1
        for left, right in self._finder.find(shown):
            highlights.append((highlights.pop()[0] if left == last_right else left + shift, right + shift))
            last_right = right
        anchor, heading = section_at(page, place[0])
        opens_with_heading = bool(heading) and not before and text.startswith(f"{heading}\n".encode(), start)
        return Excerpt(f"{before}{shown}{after}", highlights, anchor, heading, opens_with_heading)


def _occurrences(haystack: bytes, phrase: bytes, most: int) -> list[int]:
    found: list[int] = []
    at = -1
    while len(found) < most and (at := find(haystack, phrase, at + 1)) > 0:
        if not haystack[at - 1 : at].isalnum():
            found.append(at - 1)
    return found


def _passage_start(text: bytes, floor: int, place: Range, length: int) -> tuple[int, bool]:
    """Where to begin so that the place shows, and whether that is a sentence's start rather than a few words before."""
    first, end = place
    earliest = min(max(end - length * 2 // 3, floor), first)
    lead = text[earliest:first]
    if sentence := _SENTENCE_END.search(lead[::-1]):
        return first - sentence.start(), True
    if earliest == floor:
        return floor, True
    earliest = max(earliest, first - length // 4)
    return text.find(b" ", earliest, first) + 1 or (first if lead.isascii() else earliest), False
