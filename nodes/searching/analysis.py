"""Text to tokens, by the rules of one language. Engines only split the outcome at spaces."""

import threading
from collections.abc import Callable
from functools import cache
from operator import itemgetter
from typing import Generic, TypeVar
from zlib import crc32

import Stemmer

from nodes.searching import words

T = TypeVar("T")

ENGLISH = "english"
_STEMMERS = {
    "ar": "arabic", "ca": "catalan", "cs": "czech", "da": "danish", "de": "german", "el": "greek", "eo": "esperanto",
    "es": "spanish", "et": "estonian", "eu": "basque", "fa": "persian", "fi": "finnish", "fr": "french", "ga": "irish",
    "hi": "hindi", "hu": "hungarian", "hy": "armenian", "id": "indonesian", "it": "italian", "lt": "lithuanian",
    "nb": "norwegian", "ne": "nepali", "nl": "dutch", "nn": "norwegian", "no": "norwegian", "pl": "polish",
    "pt": "portuguese", "ro": "romanian", "ru": "russian", "sr": "serbian", "sv": "swedish", "ta": "tamil",
    "tr": "turkish", "yi": "yiddish",
}  # fmt: skip

MEMO_ENTRIES = 60_000
_LONGEST_MEMOISED = 80
_FIRST_MARK, _MARKS = 0x100, 0xD800 - 0x100

Tokens = tuple[str, str, str, str]
"""What a word or a chunk gives: stems, marks, exact forms, and the stems of camel case parts.

Each token ends in a space, so the strings of many chunks are simply joined. A mark is a stem hashed to one character.
"""
STEMS, MARKS, FORMS, PARTS = itemgetter(0), itemgetter(1), itemgetter(2), itemgetter(3)


def stemmer_for(language: str) -> str:
    """English also serves pages that declare nothing, and the Latin words in languages that need no stemmer."""
    return _STEMMERS.get(language, ENGLISH)


def mark(stem: str) -> str:
    return chr(_FIRST_MARK + crc32(stem.encode()) % _MARKS)


def accented_prefix(folded: str) -> str:
    """Begins the exact forms that record a word's accents, where its stem depends on them."""
    return f"\u00b4{folded}\u00b4"


class Memo(dict[str, T], Generic[T]):
    """A function's results, read at the speed of a dict. All memos share one bound, and start afresh when it is met."""

    _all: "list[Memo[T]]" = []  # noqa: RUF012
    _room = MEMO_ENTRIES

    def __init__(self, function: Callable[[str], T]) -> None:
        self._function = function
        self._all.append(self)

    def __missing__(self, key: str) -> T:
        value = self._function(key)
        if len(key) <= _LONGEST_MEMOISED:
            Memo._room -= 1
            if Memo._room < 0:
                Memo._room = MEMO_ENTRIES
                for memo in self._all:
                    memo.clear()
            self[key] = value
        return value


class Analyzer:
    def __init__(self, language: str) -> None:
        self.language = language
        self._stemmer = Stemmer.Stemmer(language, 0)
        self._stemming = threading.Lock()
        self.word = Memo(self._word).__getitem__
        self.chunk = Memo(self._chunk).__getitem__
        """The tokens of a run of text without white space."""

    def stem(self, word: str) -> str:
        return self.word(word)[0][:-1]

    def stems(self, text: str) -> list[str]:
        return "".join(map(STEMS, map(self.chunk, text.split()))).split()

    def _stem(self, lowered: str) -> str:
        with self._stemming:
            return words.unaccent(self._stemmer.stemWord(lowered) or lowered)

    def _word(self, word: str) -> Tokens:
        lowered = words.lower(word)
        folded = words.unaccent(lowered)
        stem = self._stem(folded)
        forms = folded + " "
        if folded != lowered and self.language != ENGLISH and (proper := self._stem(lowered)) != stem:
            stem = proper
            forms += f"{accented_prefix(folded)}{lowered} "
        if humps := words.humps(word):
            stems, marks, more_forms, _ = _joined(list(map(self.word, humps)))
            return stem + " ", mark(stem) + marks, forms + more_forms, stems
        return stem + " ", mark(stem), forms, ""

    def _chunk(self, chunk: str) -> Tokens:
        if chunk.isascii() and chunk.isalnum():
            return self.word(chunk)
        found = list(map(self.word, words.split(chunk)))
        if wholes := words.compounds(chunk):
            found.append(("", "", " ".join(wholes) + " ", ""))
        return found[0] if len(found) == 1 else _joined(found)


def _joined(tokens: list[Tokens]) -> Tokens:
    if not tokens:
        return "", "", "", ""
    stems, marks, forms, parts = map("".join, zip(*tokens, strict=True))
    return stems, marks, forms, parts


analyzer = cache(Analyzer)
