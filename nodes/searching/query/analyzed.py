"""A query's words as one index knows them: what else may stand for each, and its share of the IDF. Runs in barrels."""

from itertools import pairwise

from msgspec.structs import replace

from nodes.searching.analysis import tokenizer
from nodes.searching.analysis.compounds import camel_parts
from nodes.searching.analysis.schema import Field
from nodes.searching.engines.base import DisMax, Phrase, Plan, Searcher, Terms, idf
from nodes.searching.query.filters import is_filter
from nodes.searching.query.sentences import FUNCTION_WORDS
from nodes.searching.query.vocabulary import Vocabulary, Word
from rmi.limits import searching as limits
from rmi.queries import Clause, Query

_ALTERNATIVE_WEIGHT = 0.9


class AnalyzedQuery:
    def __init__(self, query: Query, text: Searcher, vocabulary: Vocabulary, pages: int) -> None:
        self.query = query
        self._clauses = [clause for group in query.required for clause in group if not is_filter(clause)]
        self.text = " ".join([clause.text for clause in self._clauses])
        """What is searched for, without operators."""
        self.words = tokenizer.split(self.text)
        content = [word for word in self.words if tokenizer.fold(word) not in FUNCTION_WORDS] if query.relaxed else []
        self.keywords = content or self.words
        """The words that count by themselves. In a relaxed search, function words count only as part of the whole."""
        self.completions = [
            token
            for clause in self._clauses
            if clause.kind == "prefix"
            for token, _ in text.terms("text", unfinished(clause), limits.RANKED_COMPLETIONS)
        ]
        self._parts = [part for word in self.words for part in camel_parts(word)] if query.relaxed else []
        self.alternatives: dict[str, list[list[str]]] = {}
        """What a page may have in place of a word: a synonym, or the word joined to the next or written apart."""
        for words, other in [*self._joined(vocabulary), *self._synonyms()]:
            for word in words:
                self.alternatives.setdefault(word, []).append(other)
        others = [word for found in self.alternatives.values() for other in found for word in other]
        excluded = [word for clause in query.excluded for word in tokenizer.split(clause.text)]
        self.expanded = vocabulary.expand([*self.words, *self.completions, *self._parts, *excluded, *others])
        for word in dict.fromkeys(self.words[: limits.RANKED_WORDS]):
            for parts in self.expanded[word].apart:
                self.alternatives.setdefault(word, []).append(parts)
                self.expanded |= vocabulary.expand(parts)
        self.frequencies = {word: self._frequency(word) for word in self.words}
        idfs = {word: idf(self.frequencies[word], pages) for word in self.keywords}
        # A word that this partition lacks counts too, or its scores would outrank those of a partition that has it.
        whole = sum(idfs.values())
        self.shares = {word: idfs.get(word, 0.0) / whole for word in self.words}
        """They add up to one, so that scores compare across partitions and queries."""

    def _joined(self, vocabulary: Vocabulary) -> list[tuple[list[str], list[str]]]:
        """The runs of words that some page writes as one: those of `wi-fi`, and of `log in`."""
        chunks = [tokenizer.split(clause.text) for clause in self._clauses if clause.kind in ("words", "prefix")]
        words = [word for chunk in chunks for word in chunk][: limits.RANKED_WORDS]
        runs = [list(pair) for pair in pairwise(words) if tokenizer.fold(pair[0]) not in FUNCTION_WORDS]
        runs += [chunk for chunk in chunks[: limits.RANKED_WORDS] if len(chunk) > 1]
        wholes = {whole: run for run in runs if not (whole := "".join(run)).isdigit() and tokenizer.is_word(whole)}
        return [(wholes[whole], [whole]) for whole in vocabulary.present(list(wholes))]

    def _synonyms(self) -> list[tuple[list[str], list[str]]]:
        pairs = ((words, other) for words, others in self.query.synonyms for other in others)
        return [(tokenizer.split(words), run) for words, other in pairs if (run := tokenizer.split(other))]

    def _frequency(self, word: str) -> int:
        """That of a phrase is estimated from its rarest word."""
        others = [min([self.expanded[part].frequency for part in other]) for other in self.alternatives.get(word, ())]
        return self.expanded[word].frequency or max(others, default=0)

    def terms(self, field: Field, word: str, weight: float = 1.0) -> Terms:
        """The word in any inflection."""
        return Terms(field, self.expanded[word].forms, weight * self.shares.get(word, 1.0))

    def phrase(self, field: Field, words: list[str], weight: float = 1.0) -> Phrase:
        """The words in a row, as typed."""
        share = sum([self.shares.get(word, 1.0) for word in set(words)])
        return Phrase(field, [self.expanded[word].forms[0] for word in words], weight * share)

    def or_alternatives(self, plan: Plan, field: Field, word: str, weight: float = 1.0) -> Plan:
        """The word's plan, or else any of its alternatives."""
        if word not in self.alternatives:
            return plan
        plans, weight = [plan], weight * _ALTERNATIVE_WEIGHT * self.shares.get(word, 1.0)
        for *first, last in self.alternatives[word]:
            tokens, endings = [self.expanded[one].forms[0] for one in first], self.expanded[last].forms
            if tokens:
                plans += [Phrase(field, [*tokens, ending], weight) for ending in endings[: limits.PHRASE_INFLECTIONS]]
            else:
                plans.append(Terms(field, endings, weight))
        return DisMax(plans)

    def unseen(self) -> list[str]:
        """The tokens that may be typos, because no page has them."""
        if self.completions or all(word.seen for word in self.expanded.values()):
            return []
        words = [word for clause in self._clauses if clause.kind != "url" for word in tokenizer.split(clause.text)]
        checked = [word for word in words[: limits.CORRECTED_WORDS] if word in self.keywords]
        found = [self.expanded[word] for word in checked if word not in self.alternatives]
        return list(dict.fromkeys(word.forms[0] for word in found if not word.seen))

    def to_highlight(self) -> list[tuple[Word, float]]:
        """The words in the query's order, each with its share, and then the other words that count."""
        minor = 1 / limits.RANKED_COMPLETIONS
        words = (*self.keywords, *self.completions, *self._parts)
        found = [(self.expanded[word], self.shares.get(word, minor)) for word in words]
        for word, others in self.alternatives.items():
            share = _ALTERNATIVE_WEIGHT * self.shares.get(word, minor)
            for other in others:
                found += [
                    (replace(self.expanded[part], in_phrase=len(other) > 1), share / len(other)) for part in other
                ]
        return found


def is_optional(clause: Clause) -> bool:
    """Whether a relaxed search may do without it."""
    return clause.kind in ("words", "prefix", "url") and not clause.in_title


def unfinished(clause: Clause) -> str:
    return tokenizer.fold(tokenizer.split(clause.text)[-1])
