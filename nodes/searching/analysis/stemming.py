"""Stems, and the entries by which a query finds a word's inflections in an unstemmed index. Runs in any node.

The `spellings` field has two kinds of entry: `LANGUAGE=STEM=word` for a word that is not its own stem, and
`=FOLDED=word` for one that has accents. ASCII words of English pages, the usual case, need no entry: an English stem
predicts how its inflections begin, so they are found by scanning the vocabulary.
"""

import re
import threading
from collections.abc import Collection, Iterable
from functools import cache
from itertools import compress, filterfalse
from operator import ne

import Stemmer

from nodes.searching.analysis import tokenizer
from rmi.limits import searching as limits

ENGLISH = "english"
_STEMMERS = {
    "ar": "arabic", "ca": "catalan", "cs": "czech", "da": "danish", "de": "german", "el": "greek", "eo": "esperanto",
    "es": "spanish", "et": "estonian", "eu": "basque", "fa": "persian", "fi": "finnish", "fr": "french", "ga": "irish",
    "hi": "hindi", "hu": "hungarian", "hy": "armenian", "id": "indonesian", "it": "italian", "lt": "lithuanian",
    "nb": "norwegian", "ne": "nepali", "nl": "dutch", "nn": "norwegian", "no": "norwegian", "pl": "polish",
    "pt": "portuguese", "ro": "romanian", "ru": "russian", "sr": "serbian", "sv": "swedish", "ta": "tamil",
    "tr": "turkish", "yi": "yiddish",
}  # fmt: skip

_ARABIC_ARTICLE = re.compile(r"^[وف]?(?:[بك]?ال|لل)(?=\w{3})", re.MULTILINE)
"""With the conjunction and the preposition that attach to it, which the stemmer leaves on."""
_ENGLISH_ENDINGS = {"ie": "ying", "e": "ing", "i": "y", "y": "ies", "bl": "bil"}
"""The endings of a stem that an inflection may spell otherwise: `hope` and `hoping`, `happi` and `happy`."""
_UNSTEMMED = re.compile(rf"[\d+#|=]|^.{{{limits.WORD_CHARACTERS}}}")
_stemmer = cache(lambda language: Stemmer.Stemmer(language, 0))
_stemming = threading.Lock()


def stemmer_for(language: str) -> str:
    """English also serves pages that declare nothing, and the Latin words in languages that need no stemmer."""
    return _STEMMERS.get(language, ENGLISH)


def stemmable(words: Iterable[str]) -> list[str]:
    """Numbers and codes have no inflections."""
    return list(filterfalse(_UNSTEMMED.search, words))


def stems(language: str, lowered: list[str]) -> list[str]:
    """The folded stem of each word."""
    if not (joined := "\n".join(lowered)).isascii():
        # Most stemmers recognise endings only with their accents.
        joined = tokenizer.unaccent(joined) if language in (ENGLISH, "arabic") else joined
        lowered = (joined if language == "persian" else _ARABIC_ARTICLE.sub("", joined)).split("\n")
    with _stemming:
        found: list[str] = _stemmer(language).stemWords(lowered)
    return found if joined.isascii() else tokenizer.unaccent("\n".join(found)).split("\n")


def stem_prefix(language: str, stem: str) -> str:
    return f"{language}={stem}="


def accent_prefix(folded: str) -> str:
    return f"={folded}="


def stem_entries(language: str, lowered: Iterable[str]) -> list[str]:
    words = stemmable(lowered)
    found = stems(language, words)
    return list(compress(map(f"{language}={{}}={{}}".format, found, words), map(ne, found, words)))


def accent_entries(lowered: Collection[str]) -> list[str]:
    words = stemmable(lowered)
    folded = tokenizer.unaccent("\n".join(words)).split("\n")
    return list(compress(map("={}={}".format, folded, words), map(ne, folded, words)))


def english_beginnings(stem: str) -> list[str]:
    """Every English word with this stem begins with one of these."""
    others = [stem.removesuffix(ending) + other for ending, other in _ENGLISH_ENDINGS.items() if stem.endswith(ending)]
    return [stem, *others] if len(stem) > 1 else []
