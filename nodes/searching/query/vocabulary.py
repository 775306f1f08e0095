"""Expands query words to their inflections in one index's vocabulary. Runs in barrels."""

from collections.abc import Collection, Iterable
from functools import cached_property

from msgspec import Struct

from nodes.searching.analysis import stemming, tokenizer
from nodes.searching.analysis.schema import tag
from nodes.searching.engines.base import Searcher
from rmi.limits import searching as limits


class Word(Struct, frozen=True, gc=False):
    """A query word, and the tokens that it matches."""

    forms: list[str]
    """The token as typed, then those of its inflections, the commonest first."""
    by_language: dict[tuple[str, ...], list[str]]
    """The same forms, under the tags of the languages in which they share its stem. No tags means all languages."""
    spellings: set[str]
    """The forms, and the ways in which pages write them with accents."""
    frequency: int
    """The document frequency of the commonest form."""
    seen: bool
    """Some page has the token as typed."""


class Vocabulary:
    """Valid until the next commit."""

    def __init__(self, text: Searcher) -> None:
        self._text = text
        self._words: dict[str, Word] = {}

    @cached_property
    def _languages(self) -> list[str]:
        prefix = tag("language", "")
        return [token.removeprefix(prefix) for token in self._text.lookup("tags", [prefix])]

    def expand(self, typed: Collection[str]) -> dict[str, Word]:
        cache = self._words
        if len(cache) > limits.CACHED_WORDS:
            cache = self._words = {}
        if missing := [word for word in set(typed) if word not in cache]:
            cache.update(self._expand(missing))
        return {word: cache[word] for word in typed}

    def _expand(self, typed: list[str]) -> dict[str, Word]:
        inflections = self._inflections(typed)
        tokens = {word: tokenizer.fold(word) for word in typed}
        tokens |= {one: tokenizer.fold(one) for found in inflections.values() for one in found}
        distinct = list(set(tokens.values()))
        frequencies = dict(zip(distinct, self._text.frequencies("text", distinct), strict=True))
        expanded = {}
        for word, found in inflections.items():
            languages = {tokens[word]: set(self._languages)}
            for spelling in sorted(found, key=lambda one: (-frequencies[tokens[one]], one)):
                if frequencies[tokens[spelling]]:
                    languages.setdefault(tokens[spelling], set()).update(found[spelling])
            groups: dict[tuple[str, ...], list[str]] = {}
            for form, names in languages.items():
                tags = () if len(names) == len(self._languages) else [tag("language", name) for name in sorted(names)]
                groups.setdefault(tuple(tags), []).append(form)
            spellings = {*languages, *(one for one in found if tokens[one] in languages)}
            frequency = max(map(frequencies.__getitem__, languages))
            expanded[word] = Word(list(languages), groups, spellings, frequency, frequencies[tokens[word]] > 0)
        return expanded

    def _inflections(self, typed: list[str]) -> dict[str, dict[str, set[str]]]:
        """For each word, the spellings that share a stem with it, each with the languages in which they do."""
        spelt = {word: stemming.stemmable([tokenizer.lower(word)]) for word in typed if not tokenizer.is_unspaced(word)}
        if self._languages != [stemming.ENGLISH]:
            # A word may be typed without the accents that its stem depends on.
            accented = self._entries(stemming.accent_prefix(tokenizer.fold(word)) for word in spelt)
            for word, spellings in spelt.items():
                spellings += accented.get(stemming.accent_prefix(tokenizer.fold(word)), [])
        stems = [
            (word, language, stem)
            for word, spellings in spelt.items()
            for language in self._languages
            for stem in stemming.stems(language, spellings)
        ]
        entries = self._entries(stemming.stem_prefix(language, stem) for _, language, stem in stems)
        found: dict[str, dict[str, set[str]]] = {word: {} for word in typed}
        for word, language, stem in stems:
            # A word that is its own stem has no entry.
            itself = [stem] if stem and stemming.stems(language, [stem]) == [stem] else []
            for spelling in entries.get(stemming.stem_prefix(language, stem), []) + itself:
                found[word].setdefault(spelling, set()).add(language)
        return found

    def _entries(self, prefixes: Iterable[str]) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for entry in self._text.lookup("spellings", set(prefixes)):
            prefix, _, spelling = entry.rpartition("=")
            found.setdefault(prefix + "=", []).append(spelling)
        return found
