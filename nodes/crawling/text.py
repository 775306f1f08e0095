"""Crawled strings made safe to store and show, and checked for words."""

import re
import unicodedata
from collections.abc import Iterable

from rmi.limits.fetching import TITLE_CHARACTERS

# Controls but for the line feed, soft hyphens, overrides of direction, surrogates and noncharacters.
_UNSAFE = re.compile("[\0-\t\v-\x1f\x7f-\x9f\xad\u202a-\u202e\ud800-\udfff\ufdd0-\ufdef\ufeff\ufffe\uffff]")
_UNSPACED_SCRIPTS = re.compile("[\u0e00-\u0eff\u1100-\u11ff\u3040-\u9fff]")
_ACCENTS = re.compile("[\u0300-\u036f]")


def printable(text: str) -> str:
    """For text whose only white space is spaces and line feeds."""
    return text if text.replace("\n", " ").isprintable() else _UNSAFE.sub("", text)


def one_line(text: str) -> str:
    """A title or the like: spaces collapsed, and cut to the limit."""
    line = " ".join(text.split())[:TITLE_CHARACTERS]
    return line if line.isprintable() else " ".join(_UNSAFE.sub("", line).split())


def lines(blocks: Iterable[str]) -> str:
    """One block to a line, with no empty ones."""
    return printable("\n".join(filter(None, map(" ".join, map(str.split, blocks)))))


def missing_word(text: str, words: Iterable[str]) -> str | None:
    """The first of the words that the text lacks as a whole word, case and accents aside.

    An entry such as `a b OR c` needs all the words of any one of its alternatives.
    """
    folded = _folded(text)
    for entry in words:
        if not any(all(_holds(folded, _folded(word)) for word in choice.split()) for choice in entry.split(" OR ")):
            return entry
    return None


def _folded(text: str) -> str:
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold()))


def _holds(text: str, word: str) -> bool:
    if _UNSPACED_SCRIPTS.search(word):
        return word in text
    return re.search(rf"(?<![^\W_]){re.escape(word)}(?![^\W_])", text) is not None
