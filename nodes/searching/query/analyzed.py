"""A query's words as one index knows them: their stems in each of its languages, and how much each word says."""

from collections.abc import Collection
from functools import cached_property

from msgspec import Struct

from nodes.searching.analysis import tokenizer
from nodes.searching.analysis.analyzer import ACCENTED, ENGLISH, analyzer
from nodes.searching.analysis.schema import Field
from nodes.searching.engines.base import Phrase, Searcher, idf
from nodes.searching.spelling import candidates as spelling
from rmi.limits import searching as limits
from rmi.queries import Clause, Query

COMPLETIONS = 5
"""So many of the commonest endings of an unfinished word take part in ranking and are highlighted."""


class Stems(Struct, frozen=True):
    """The query in those of the index's languages that stem it alike."""

    languages: list[str]
    of: dict[str, str]
    shares: dict[str, float]
    """The rarer a word, the greater. They add up to one, so scores compare across partitions and queries."""
    fewest: int
    """About how many pages hold the rarest word."""

    def tokens(self, field: Field, row: list[str], weight: float = 1.0) -> Phrase:
        share = sum([self.shares.get(word, 1.0) for word in set(row)])
        return Phrase(field, tuple([self.of[word] for word in row]), weight * share)


class Reading:
    def __init__(self, query: Query, languages: Collection[str], engine: Searcher, pages: int) -> None:
        self.query, self._engine, self._pages = query, engine, pages
        self.languages = sorted(languages) or [ENGLISH]
        sought = [clause for group in query.required for clause in group if not is_filter(clause)]
        self.text = " ".join(clause.text for clause in sought)
        """What is sought, without operators."""
        self.words = tokenizer.split(self.text)
        self.completions = [form for clause in sought if clause.kind == "prefix" for form in self._endings(clause)]
        self._parts = [part for word in self.words for part in tokenizer.humps(word)] if query.relaxed else []
        unwanted = [word for clause in query.excluded for word in tokenizer.split(clause.text)]
        spelt = {word: self._accented(word) for word in (*self.words, *self.completions, *self._parts, *unwanted)}
        self._stems = {
            language: {word: analyzer(language).stem(spelling) for word, spelling in spelt.items()}
            for language in self.languages
        }

    def _endings(self, clause: Clause) -> list[str]:
        forms = self._engine.terms("forms", unfinished(clause), COMPLETIONS * 4)
        return [form for form, _ in forms if tokenizer.is_word(form)][:COMPLETIONS]

    def _accented(self, word: str) -> str:
        """The word as pages spell it, if it was typed without the accents that its stem depends on."""
        if (
            self.languages == [ENGLISH]
            or tokenizer.is_unspaced(word)
            or (folded := tokenizer.fold(word)) != tokenizer.lower(word)
        ):
            return word
        return spelling.accents(self._engine, folded + ACCENTED, 1).get(folded, word)

    def unseen(self) -> list[str]:
        forms = list(dict.fromkeys(map(tokenizer.fold, self.words[: limits.CORRECTED_WORDS])))
        counts = self._engine.frequencies("forms", forms) if forms and not self.completions else []
        return [form for form, count in zip(forms, counts, strict=False) if not count]

    @cached_property
    def _holding(self) -> dict[str, int]:
        """About how many pages hold each word. One word alone needs no weighing, and is not looked up."""
        distinct = list(dict.fromkeys(self.words))
        if len(distinct) < 2:
            return dict.fromkeys(distinct, 0)
        every = list({stems[word] for stems in self._stems.values() for word in distinct})
        counts = dict(zip(every, self._engine.frequencies("text", every), strict=True))
        return {word: max([counts[stems[word]] for stems in self._stems.values()]) for word in distinct}

    @cached_property
    def _shares(self) -> dict[str, float]:
        rarities = {word: idf(count, self._pages) for word, count in self._holding.items()}
        # A word that no page holds can only be one that a match does without, so it must not thin the others out.
        whole = sum([value for word, value in rarities.items() if self._holding[word]]) or sum(rarities.values())
        return {word: min(value / whole, 1.0) for word, value in rarities.items()}

    def to_highlight(self, language: str) -> list[tuple[str, str, float]]:
        """Words in the query's order, with their stems and shares."""
        stems = self._stems.get(language, {})
        sought = (*self.words, *self.completions, *self._parts)
        return [(word, stems[word], self._shares.get(word, 1 / COMPLETIONS)) for word in sought if word in stems]

    def stemmed(self) -> list[Stems]:
        alike: dict[tuple[str, ...], list[str]] = {}
        for language, stems in self._stems.items():
            alike.setdefault(tuple(stems.values()), []).append(language)
        fewest = min(self._holding.values(), default=0)
        return [Stems(names, self._stems[names[0]], self._shares, fewest) for names in alike.values()]


def is_filter(clause: Clause) -> bool:
    return clause.kind in ("site", "type")


def is_loose(clause: Clause) -> bool:
    """Whether a relaxed search may do without it."""
    return clause.kind in ("words", "prefix", "url") and not clause.in_title


def unfinished(clause: Clause) -> str:
    return tokenizer.fold(tokenizer.split(clause.text)[-1])
