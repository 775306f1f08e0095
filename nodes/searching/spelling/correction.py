"""Corrects a query's typos from the candidates of all partitions. Runs in the gateway."""

from collections import Counter
from collections.abc import Collection
from enum import IntEnum
from math import log
from typing import NamedTuple

from msgspec import Struct
from rapidfuzz.distance import OSA

from nodes.searching.analysis import tokenizer
from nodes.searching.spelling.candidates import ANY_EDIT_FROM, COMMONER
from rmi.limits import searching as limits
from rmi.queries import Query, Spelling

_CANDIDATE_QUERIES = 4
_MEDIUM_FROM, _LONG_FROM = 6, 9
"""Word lengths, in letters."""
_EDIT_COST, _SWAP_COST = 6.0, 3.0
"""Weighed against the logarithm of the word's document frequency."""


class Suspect(Struct, frozen=True):
    word: str
    start: int


class Evidence(IntEnum):
    """How sure it is that a word is a typo of another, and not a word in its own right."""

    NONE = 0
    WEAK = 1
    """One letter differs, as in `seed` and `need`."""
    STRONG = 2
    """Two letters swapped, one too many or too few, or any typo in a long word. That seldom makes a real word."""
    CERTAIN = 3
    """Two letters swapped in a word that is not short. That hardly ever does."""


class _Choice(NamedTuple):
    cost: float
    word: str
    pages: int


def suspects(query: Query) -> list[Suspect]:
    """The words that may be corrected: not those in quotes, nor numbers."""
    found = [
        Suspect(match[0], clause.start + match.start())
        for group in query.required
        for clause in group
        if clause.kind in ("words", "prefix")
        for match in tokenizer.word_pattern(clause.text).finditer(clause.text)
        if len(match[0]) > 1 and not match[0].isdigit() and match[0][-1] not in "+#"
    ]
    return [suspect for suspect in found if not tokenizer.is_unspaced(suspect.word)][: limits.CORRECTED_WORDS]


def corrections(typed: str, found: list[Suspect], answers: Collection[list[Spelling]]) -> tuple[str, list[str]]:
    """The query with the likeliest correction of each unknown word, and a few alternatives to try."""
    likeliest: dict[Suspect, str] = {}
    others: list[tuple[float, Suspect, str]] = []
    for suspect, spellings in zip(found, zip(*answers, strict=True), strict=True):
        form, pages = tokenizer.fold(suspect.word), sum(spelling.pages for spelling in spellings)
        choices = _choices(form, spellings)
        if not pages:
            sure = choices
        else:
            # A typo can happen to have the stem of another word.
            sure = [] if any(one.seen for one in spellings) else [one for one in choices if _swapped(form, one.word)]
        if sure:
            likeliest[suspect] = sure[0].word
            others += [(one.cost - sure[0].cost, suspect, one.word) for one in sure[1:]]
        else:
            others += [(one.cost + log(pages), suspect, one.word) for one in choices if one.pages >= pages * COMMONER]
    others.sort(key=lambda other: (other[0], other[2]))
    alternatives = [
        _corrected(typed, likeliest | {suspect: word}) for _, suspect, word in others[: _CANDIDATE_QUERIES - 1]
    ]
    return _corrected(typed, likeliest), alternatives


def changes(typed: str, corrected: str) -> list[tuple[str, str]]:
    pairs = zip(tokenizer.split(typed), tokenizer.split(corrected), strict=False)
    return [(word, meant) for word, meant in pairs if word != meant] or [(typed, corrected)]


def evidence(word: str, meant: str, seen: bool) -> Evidence:
    """A word that is `seen` on some page is taken to be right, unless it is long and has two letters swapped."""
    form, other = tokenizer.fold(word), tokenizer.fold(meant)
    edits = OSA.distance(form, other)
    swapped = edits == 1 and _swapped(form, other)
    if seen:
        return Evidence.STRONG if swapped and len(form) > _MEDIUM_FROM else Evidence.NONE
    if len(form) < ANY_EDIT_FROM:
        return Evidence.NONE
    if swapped:
        return Evidence.CERTAIN if len(form) > _MEDIUM_FROM else Evidence.STRONG
    if len(form) >= _LONG_FROM or (edits == 1 and len(form) != len(other) and len(other) >= _MEDIUM_FROM):
        return Evidence.STRONG
    # A short word in capitals is an abbreviation.
    return Evidence.WEAK if edits == 1 and not (word.isupper() and len(form) < _MEDIUM_FROM) else Evidence.NONE


def _choices(form: str, spellings: tuple[Spelling, ...]) -> list[_Choice]:
    counts: Counter[str] = Counter()
    for spelling in spellings:
        counts.update(dict(spelling.neighbours))
    any_edit = len(form) >= ANY_EDIT_FROM and not any(map(str.isdigit, form))
    return sorted(
        _Choice(OSA.distance(form, word) * (_SWAP_COST if swapped else _EDIT_COST) - log(pages), word, pages)
        for word, pages in counts.items()
        if (swapped := _swapped(form, word)) or any_edit
    )


def _swapped(form: str, word: str) -> bool:
    return sorted(form) == sorted(word) and list(filter(str.isdigit, form)) == list(filter(str.isdigit, word))


def _corrected(typed: str, changes: dict[Suspect, str]) -> str:
    for suspect in sorted(changes, key=lambda suspect: -suspect.start):
        end = suspect.start + len(suspect.word)
        typed = typed[: suspect.start] + _styled_like(suspect.word, changes[suspect]) + typed[end:]
    return typed


def _styled_like(typed: str, form: str) -> str:
    """The folded word with the capitals and accents that were typed."""
    spare: dict[str, list[str]] = {}
    for letter in reversed(typed):
        spare.setdefault(tokenizer.fold(letter), []).append(letter)
    word = "".join(spare[letter].pop() if spare.get(letter) else letter for letter in form)
    return word.upper() if typed.isupper() else word.capitalize() if typed.istitle() else word
