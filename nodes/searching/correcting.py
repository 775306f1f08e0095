"""Respells a query from what all partitions know of its words."""

from collections import Counter
from collections.abc import Collection
from math import log

from msgspec import Struct
from rapidfuzz.distance import OSA

from nodes.searching import words
from nodes.searching.spelling import RARER
from rmi.limits import searching as limits
from rmi.queries import Query, Spelling

_RESPELLINGS = 4
_SHORTEST_FREE = 4
"""Nearly any edit turns a shorter word into another, so there only swapped letters are mended."""
_EDIT_COST, _SWAP_COST = 6.0, 3.0
"""Against the logarithm of how many pages hold the word."""


class Suspect(Struct, frozen=True):
    word: str
    start: int


def suspects(query: Query) -> list[Suspect]:
    """The words that may be respelt: not those in quotes, nor numbers and codes."""
    found = [
        Suspect(match[0], clause.start + match.start())
        for group in query.required
        for clause in group
        if clause.kind in ("words", "prefix")
        for match in words.word_pattern(clause.text).finditer(clause.text)
        if len(match[0]) > 1 and not any(sign.isdigit() or sign in "+#" for sign in match[0])
    ]
    return [suspect for suspect in found if not words.is_unspaced(suspect.word)][: limits.CORRECTED_WORDS]


def respellings(typed: str, found: list[Suspect], answers: Collection[list[Spelling]]) -> tuple[str, list[str]]:
    """The query with each unknown word at its likeliest, and a few other readings to try. Each partition answered."""
    likeliest: dict[Suspect, str] = {}
    others: list[tuple[float, Suspect, str]] = []
    for suspect, spellings in zip(found, zip(*answers, strict=True), strict=True):
        pages = sum(spelling.pages for spelling in spellings)
        choices = _choices(words.fold(suspect.word), pages, spellings)
        if choices and not pages:
            best, likeliest[suspect] = choices.pop(0)
            others += [(cost - best, suspect, word) for cost, word in choices]
        else:
            others += [(cost + log(pages or 1), suspect, word) for cost, word in choices]
    others.sort(key=lambda other: (other[0], other[2]))
    readings = [_respelt(typed, likeliest | {suspect: word}) for _, suspect, word in others[: _RESPELLINGS - 1]]
    return _respelt(typed, likeliest), readings


def _choices(form: str, pages: int, spellings: tuple[Spelling, ...]) -> list[tuple[float, str]]:
    counts: Counter[str] = Counter()
    for spelling in spellings:
        counts.update(dict(spelling.neighbours))
    choices = []
    for word, count in counts.items():
        swapped = sorted(word) == sorted(form)
        if count >= pages * RARER and (swapped or len(form) >= _SHORTEST_FREE):
            choices.append((OSA.distance(form, word) * (_SWAP_COST if swapped else _EDIT_COST) - log(count), word))
    return sorted(choices)


def _respelt(typed: str, changes: dict[Suspect, str]) -> str:
    for suspect in sorted(changes, key=lambda suspect: -suspect.start):
        typed = typed[: suspect.start] + changes[suspect] + typed[suspect.start + len(suspect.word) :]
    return typed
