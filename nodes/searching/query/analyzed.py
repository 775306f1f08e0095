"""A query's words as one index knows them: their inflections, and their shares of the query's IDF. Runs in barrels."""

from nodes.searching.analysis import tokenizer
from nodes.searching.analysis.compounds import camel_parts
from nodes.searching.analysis.schema import Field
from nodes.searching.engines.base import Phrase, Searcher, Terms, idf
from nodes.searching.query.vocabulary import Vocabulary, Word
from rmi.limits import searching as limits
from rmi.queries import Clause, Query


class AnalyzedQuery:
    def __init__(self, query: Query, text: Searcher, vocabulary: Vocabulary, pages: int) -> None:
        self.query = query
        self._clauses = [clause for group in query.required for clause in group if not is_filter(clause)]
        self.text = " ".join([clause.text for clause in self._clauses])
        """What is searched for, without operators."""
        self.words = tokenizer.split(self.text)
        self.completions = [
            token
            for clause in self._clauses
            if clause.kind == "prefix"
            for token, _ in text.terms("text", unfinished(clause), limits.RANKED_COMPLETIONS)
        ]
        self._parts = [part for word in self.words for part in camel_parts(word)] if query.relaxed else []
        excluded = [word for clause in query.excluded for word in tokenizer.split(clause.text)]
        self.expanded = vocabulary.expand([*self.words, *self.completions, *self._parts, *excluded])
        idfs = {word: idf(self.expanded[word].frequency, pages) for word in self.words}
        # A word that no page has can only be optional, so it must not dilute the others.
        whole = sum([value for word, value in idfs.items() if self.expanded[word].frequency]) or sum(idfs.values())
        self.shares = {word: min(value / whole, 1.0) for word, value in idfs.items()}
        """They add up to one, so that scores compare across partitions and queries."""

    def terms(self, field: Field, word: str, weight: float = 1.0) -> Terms:
        """The word in any inflection."""
        return Terms(field, self.expanded[word].forms, weight * self.shares.get(word, 1.0))

    def phrase(self, field: Field, words: list[str], weight: float = 1.0) -> Phrase:
        """The words in a row, as typed."""
        share = sum([self.shares.get(word, 1.0) for word in set(words)])
        return Phrase(field, [self.expanded[word].forms[0] for word in words], weight * share)

    def unseen(self) -> list[str]:
        """The tokens that may be typos, because no page has them."""
        if self.completions or all(word.seen for word in self.expanded.values()):
            return []
        words = [word for clause in self._clauses if clause.kind != "url" for word in tokenizer.split(clause.text)]
        found = map(self.expanded.__getitem__, words[: limits.CORRECTED_WORDS])
        return list(dict.fromkeys(word.forms[0] for word in found if not word.seen))

    def to_highlight(self) -> list[tuple[Word, float]]:
        """The words in the query's order, each with its share."""
        words = (*self.words, *self.completions, *self._parts)
        return [(self.expanded[word], self.shares.get(word, 1 / limits.RANKED_COMPLETIONS)) for word in words]


def is_filter(clause: Clause) -> bool:
    return clause.kind in ("site", "type")


def is_optional(clause: Clause) -> bool:
    """Whether a relaxed search may do without it."""
    return clause.kind in ("words", "prefix", "url") and not clause.in_title


def unfinished(clause: Clause) -> str:
    return tokenizer.fold(tokenizer.split(clause.text)[-1])
