"""Text to tokens, by the rules of one language. Engines only split the outcome at spaces."""

import re
import threading
from collections.abc import Callable, Iterable
from functools import cache
from itertools import count
from operator import itemgetter
from typing import Any, ClassVar, TypeVar
from zlib import crc32

import Stemmer

from nodes.searching.analysis import tokenizer

T = TypeVar("T")
Text = TypeVar("Text", str, bytes)

ENGLISH = "english"
_STEMMERS = {
    "ar": "arabic", "ca": "catalan", "cs": "czech", "da": "danish", "de": "german", "el": "greek", "eo": "esperanto",
    "es": "spanish", "et": "estonian", "eu": "basque", "fa": "persian", "fi": "finnish", "fr": "french", "ga": "irish",
    "hi": "hindi", "hu": "hungarian", "hy": "armenian", "id": "indonesian", "it": "italian", "lt": "lithuanian",
    "nb": "norwegian", "ne": "nepali", "nl": "dutch", "nn": "norwegian", "no": "norwegian", "pl": "polish",
    "pt": "portuguese", "ro": "romanian", "ru": "russian", "sr": "serbian", "sv": "swedish", "ta": "tamil",
    "tr": "turkish", "yi": "yiddish",
}  # fmt: skip

HUMPS = "\x03"
"""The mark between a word in camel case and its parts. Stored sketches hold it."""
END = "\x02"
"""The stem and the mark that follow each of several texts."""
_BETWEEN = b"\xff"
"""No UTF-8 holds it."""

ACCENTED = "\u00b4"

_ARABIC_ARTICLE = re.compile(r"^[وف]?(?:[بك]?ال|لل)(?=\w{3})")
"""With the conjunction and preposition that join it, which the stemmer leaves on."""

MEMO_ENTRIES = 50_000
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
    """Begins the exact forms that record how a word is spelt with its accents."""
    return f"{ACCENTED}{folded}{ACCENTED}"


class Memo(dict[Text, T]):
    """A function's results, read at the speed of a dict. All memos share one bound, and start afresh when it is met."""

    _all: ClassVar["list[Memo[Any, Any]]"] = []
    _filled: ClassVar = count(1)

    def __init__(self, function: Callable[[Text], T]) -> None:
        self._function: Callable[[Text], T] = function
        self._all.append(self)

    def __missing__(self, key: Text) -> T:
        value = self._function(key)
        if len(key) <= _LONGEST_MEMOISED:
            self[key] = value
            if not next(self._filled) % MEMO_ENTRIES:
                for memo in self._all:
                    memo.clear()
        return value


class Analyzer:
    def __init__(self, language: str) -> None:
        self.language = language
        self._stemmer = Stemmer.Stemmer(language, 0)
        self._stemming = threading.Lock()
        self.word = Memo(self._word).__getitem__
        self.chunk = Memo(self._chunk).__getitem__

    def stem(self, word: str) -> str:
        return self.word(word)[0][:-1]

    def tokens(self, texts: Iterable[str]) -> list[Tokens]:
        """Those of several texts in one pass, with `END` after each."""
        return list(map(self.chunk, tokenizer.chunks((b" %b " % _BETWEEN).join([*map(str.encode, texts), b""]))))

    def _stem(self, lowered: str) -> str:
        with self._stemming:
            return self._stemmer.stemWord(lowered) or lowered

    def _word(self, word: str) -> Tokens:
        lowered = tokenizer.lower(word)
        if lowered.isascii():
            stem = self._stem(lowered) if lowered.isalpha() else lowered
            forms = lowered + " "
        else:
            stem, forms = self._accented(lowered)
        stem = tokenizer.unaccent(stem)
        if word != lowered and (humps := tokenizer.humps(word)):
            stems, marks, more_forms, _ = self._joined(humps)
            return stem + " ", mark(stem) + HUMPS + marks, forms + more_forms, stems
        # Most words are their own stem, and one string for both is less to keep and to fetch.
        return forms if forms == stem + " " else stem + " ", mark(stem), forms, ""

    def _accented(self, lowered: str) -> tuple[str, str]:
        folded = tokenizer.unaccent(lowered)
        if self.language != "persian" and (bare := _ARABIC_ARTICLE.sub("", folded)) != folded:
            return self._stem(bare), folded + " "
        if folded == lowered:
            return self._stem(lowered), folded + " "
        # An English stemmer knows no accents. Others know endings only with them.
        stem = self._stem(folded if self.language == ENGLISH else lowered)
        return stem, f"{folded} {accented_prefix(folded)}{lowered} "

    def _chunk(self, chunk: bytes) -> Tokens:
        if chunk.isalnum():
            return self.word(chunk.decode())
        if chunk == _BETWEEN:
            return END, END, "", ""
        text = chunk.decode()
        stems, marks, forms, parts = self._joined(tokenizer.split(text))
        return stems, marks, " ".join([*tokenizer.compounds(text), forms]), parts

    def _joined(self, found: list[str]) -> Tokens:
        stems = marks = forms = parts = ""
        for stem, sign, form, part in map(self.word, found):
            stems += stem
            marks += sign
            forms += form
            parts += part
        return stems, marks, forms, parts


analyzer = cache(Analyzer)
