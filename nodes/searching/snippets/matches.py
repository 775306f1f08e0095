"""Finds a query's words in a page's text, without tokenizing all of it. Runs in barrels."""

from collections.abc import Collection, Iterable
from functools import reduce
from itertools import pairwise

from rapidfuzz.distance import Prefix

from nodes.searching.analysis import tokenizer
from nodes.searching.analysis.compounds import camel_parts
from nodes.searching.query.vocabulary import Word
from nodes.searching.simd import find, translate
from nodes.searching.stored.blocks import ASCII_WORD_BYTES
from rmi.limits import searching as limits

Range = tuple[int, int]

_ALL_SCRIPTS = ASCII_WORD_BYTES[:128] + bytes(range(128, 256))


def haystack_of(text: bytes, ascii_only: bool) -> bytes:
    """UTF-8 text in lower case, with spaces for signs and one more at each end, and otherwise at the same offsets."""
    if ascii_only:
        return b" %b " % translate(text, ASCII_WORD_BYTES)
    return b" %b " % translate(text.decode().lower().encode(), _ALL_SCRIPTS)


def _shared_prefix(forms: Collection[str]) -> str:
    """Failing one, the first form."""
    return reduce(lambda one, other: one[: Prefix.similarity(one, other)], forms) or next(iter(forms))


def _folded(words: list[str]) -> list[str]:
    """Folding them as one string is many times quicker than folding each."""
    return tokenizer.unaccent(tokenizer.lower("\n".join(words))).split("\n")


def rarest_first(words: list[tuple[Word, float]]) -> list[tuple[Word, float]]:
    """The distinct words of a query, by their share of its IDF."""
    distinct = {word.forms[0]: (word, share) for word, share in sorted(words, key=lambda one: -one[1])}
    return list(distinct.values())[: limits.RANKED_WORDS]


def ascii_spellings(words: list[tuple[Word, float]]) -> list[set[bytes]]:
    """What `decode_preview` looks for in a long page. Empty unless all the words are ASCII."""
    return [_spellings(word) for word, _ in rarest_first(words)] if all_ascii(word for word, _ in words) else []


def all_ascii(words: Iterable[Word]) -> bool:
    return all("".join(word.spellings).isascii() for word in words)


def _spellings(word: Word) -> set[bytes]:
    """As they stand in a haystack."""
    return {spelling.rstrip("+#").encode() for spelling in word.spellings}


class Locator:
    """Finds the likely places of one word in a haystack: it looks for the prefix that all its spellings share."""

    def __init__(self, word: Word) -> None:
        self._spellings = None if tokenizer.is_unspaced(word.forms[0]) else _spellings(word)
        prefix = _shared_prefix([word.forms[0], *word.spellings]).rstrip("+#")
        self._needle = (f" {prefix}" if self._spellings else prefix).encode()

    def places(self, haystack: bytes, start: int, stop: int, most: int) -> list[int]:
        """Offsets into the text."""
        found: list[int] = []
        for _ in range(limits.SNIPPET_PROBES):
            if (at := find(haystack, self._needle, start, stop)) < 0:
                break
            start = at + 1
            if self._spellings is None or haystack[start : haystack.find(b" ", start)] in self._spellings:
                found.append(at if self._spellings else at - 1)
                if len(found) == most:
                    break
        return found


class MatchFinder:
    """Gives the exact ranges of a query's words in a short text, camel-case parts included."""

    def __init__(self, words: list[Word]) -> None:
        self._forms = {form for word in words for form in word.forms}
        self._in_phrases = self._forms - {form for word in words if not word.in_phrase for form in word.forms}
        self._prefixes = {_shared_prefix(word.forms).rstrip("+#") for word in words}
        self._pairs = set(pairwise(word.forms[0] for word in words))
        self.ascii_only = all_ascii(words)
        self._unspaced = tokenizer.is_unspaced("".join(self._forms))

    def may_match(self, text: str) -> bool:
        """A cheaper test than `find`, with no false negatives."""
        tokens = tokenizer.tokenize(text)
        return any(form in tokens for form in self._forms)

    def find(self, text: str) -> list[Range]:
        found = self._find(text)
        if not self._in_phrases:
            return found
        paired = {one for pair in pairwise(found) if pair[1][0] - pair[0][1] <= 1 for one in pair}
        return [one for one in found if one in paired or tokenizer.fold(text[slice(*one)]) not in self._in_phrases]

    def _find(self, text: str) -> list[Range]:
        if self.ascii_only and (found := self._find_ascii(text)):
            return found
        if tokenizer.has_ascii_words(text):
            return self._find_ascii(text)
        found = self._scan(text, 0)
        return self._without_stray_characters(text, found) if self._unspaced else found

    def _find_ascii(self, text: str) -> list[Range]:
        """Examines only the words that contain one of the prefixes."""
        found, words = [], translate(text.encode("ascii", "replace"), ASCII_WORD_BYTES).decode() + " "
        is_ascii = text.isascii()
        for prefix in self._prefixes:
            end = 0
            while (start := words.find(prefix, end)) >= 0:
                start, end = words.rfind(" ", 0, start) + 1, words.find(" ", start)
                left = start - 1 if start else 0
                # The tokenizer decides on a letter such as the start of `c++`, and on a word beside another script.
                if not (1 < end - start <= limits.WORD_CHARACTERS and (is_ascii or text[left : end + 1].isascii())):
                    found += [one for one in self._scan(text[left : end + 2], left) if start <= one[0] < end]
                elif words[start:end] in self._forms:
                    found.append((start, end))
                elif text[start + 1 : end] != words[start + 1 : end]:
                    found += self._parts(text[start:end], start)
        return sorted(set(found)) if len(self._prefixes) > 1 else found

    def _scan(self, text: str, offset: int) -> list[Range]:
        spans = [match.span() for match in tokenizer.word_pattern(text).finditer(text)]
        words = [text[start:end] for start, end in spans]
        found = []
        for (start, end), word, token in zip(spans, words, _folded(words), strict=False):
            if (token[: limits.WORD_CHARACTERS] or "\ufffd") in self._forms:
                found.append((offset + start, offset + end))
            elif word[1:] != token[1:]:
                found += self._parts(word, offset + start)
        return found

    def _parts(self, word: str, offset: int) -> list[Range]:
        found = []
        for part in camel_parts(word):
            if tokenizer.fold(part) in self._forms:
                found.append((offset, offset + len(part)))
            offset += len(part)
        return found

    def _without_stray_characters(self, text: str, found: list[Range]) -> list[Range]:
        """One character of an unspaced script means little, so it counts only beside its neighbour in the query."""
        kept: set[Range] = set()
        tokens = _folded([text[start:end] for start, end in found])
        for (first, second), pair in zip(pairwise(found), pairwise(tokens), strict=False):
            if first[1] == second[0] and pair in self._pairs:
                kept.update((first, second))
        if not kept:
            return found
        return [one for one in found if one in kept or not tokenizer.is_unspaced(text[slice(*one)])]
