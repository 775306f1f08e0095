"""Expands query words to their inflections in one index's vocabulary. Runs in barrels."""

import re
from collections.abc import Collection, Iterable
from functools import cached_property
from itertools import compress

from msgspec import Struct

from nodes.searching.analysis import stemming, tokenizer
from nodes.searching.analysis.schema import DESCRIBED, Field, tag
from nodes.searching.engines.base import Phrase, Plan, Searcher, Terms
from nodes.searching.query.sentences import PROSE_WORDS
from rmi.limits import searching as limits

_LETTERS_OR_DIGITS = re.compile(r"\d+|\D+")
_SHORTEST_PART = 3
_LONGEST_JOINED = 24
_SHARED_BY = 3
"""A description that this many pages have is the site's, and not their own."""
_SHARED_DESCRIPTIONS = 20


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
    apart: list[list[str]] = []
    """The ways in which pages write it as several words, such as `wi` and `fi`."""
    boilerplate: list[str] = []
    """Tokens of `described` for the pages that have it only in a description that they share with others."""
    in_phrase: bool = False
    """It is part of another word's alternative, so it is highlighted only beside another match."""


class Vocabulary:
    """Valid until the next commit."""

    def __init__(self, text: Searcher) -> None:
        self._text = text
        self._words: dict[str, Word] = {}

    @cached_property
    def _languages(self) -> list[str]:
        prefix = tag("language", "")
        return [token.removeprefix(prefix) for token in self._text.lookup("tags", [prefix])]

    @cached_property
    def _has_descriptions(self) -> bool:
        return bool(self._text.frequencies("tags", [DESCRIBED])[0])

    def present(self, typed: list[str]) -> list[str]:
        """Those of the words that some page has as typed. Much cheaper than expanding them."""
        return list(compress(typed, self._text.frequencies("text", list(map(tokenizer.fold, typed))))) if typed else []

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
        apart, boilerplate = (
            self._apart({tokens[word]: frequencies[tokens[word]] for word in typed}),
            self._boilerplate(distinct),
        )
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
            seen, shared = (
                frequencies[tokens[word]] > 0,
                [one for form in languages for one in boilerplate.get(form, ())],
            )
            expanded[word] = Word(
                list(languages), groups, spellings, frequency, seen, apart.get(tokens[word], []), shared
            )
        return expanded

    def _frequencies(self, field: Field, tokens: Iterable[str]) -> dict[str, int]:
        """Only of the tokens that occur."""
        distinct = list(set(tokens))
        found = zip(distinct, self._text.frequencies(field, distinct) if distinct else [], strict=True)
        return {token: frequency for token, frequency in found if frequency}

    def _apart(self, frequencies: dict[str, int]) -> dict[str, list[list[str]]]:
        """A hyphen, or a change between letters and digits, shows that parts make one word. A space is weaker evidence:
        `notable` is not `no table`. So such parts must be long enough, and not function words.
        """
        words = [word for word in frequencies if len(word) <= _LONGEST_JOINED and not word.isdigit()]
        words = [word for word in words if word not in PROSE_WORDS][: limits.RANKED_WORDS]
        halves = {f"{word[:cut]}-{word[cut:]}": word for word in words for cut in range(1, len(word))}
        plans: dict[tuple[str, ...], Plan] = {}
        for whole in self._frequencies("compounds", halves):
            plans[tuple(whole.split("-"))] = Terms("compounds", (whole,))
        spaced = [_LETTERS_OR_DIGITS.findall(word) for word in words if not word.isalpha()] + [
            [word[:cut], word[cut:]] for word in words for cut in range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1)
        ]
        endings = self._frequencies("text", [parts[-1] for parts in spaced])
        for parts in spaced:
            if len(parts) > 1 and parts[-1] in endings and tuple(parts) not in plans and PROSE_WORDS.isdisjoint(parts):
                # A phrase of common words is slow, so it is tried only for a word that no page has joined.
                rarest = min(self._text.frequencies("text", parts))
                if rarest and (rarest <= limits.JOINED_PART_PAGES or not frequencies["".join(parts)]):
                    plans[tuple(parts)] = Phrase("text", parts)
        found: dict[str, list[list[str]]] = {}
        for split, plan in sorted(plans.items()):
            if isinstance(plan, Terms) or self._text.count(plan):
                found.setdefault("".join(split), []).append(list(split))
        return found

    def _boilerplate(self, tokens: list[str]) -> dict[str, list[str]]:
        found = {}
        for token, frequency in self._frequencies("described", tokens if self._has_descriptions else []).items():
            if frequency >= _SHARED_BY:
                descriptions = self._text.terms("described", f"{token}=", _SHARED_DESCRIPTIONS)
                found[token] = [description for description, pages in descriptions if pages >= _SHARED_BY]
        return found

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
