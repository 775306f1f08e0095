"""Candidates from one partition's vocabulary, for correcting a word and for completing one. Runs in barrels."""

from nodes.searching.analysis import tokenizer
from nodes.searching.analysis.schema import Field
from nodes.searching.analysis.stemming import accent_prefix
from nodes.searching.engines.base import Plan, Searcher
from rmi.limits import searching as limits
from rmi.queries import Spelling

COMMONER = 20
"""A word that some page has is taken for a typo only if its neighbour is this many times as common."""
ANY_EDIT_FROM = 4
"""Nearly any edit turns a shorter word, or a code with digits, into another. Only swaps are corrected there."""
_TWO_EDITS_FROM = 8


def spell(text: Searcher, word: str, plan: Plan, pages: int) -> Spelling:
    """`plan` matches the pages that have the word in any inflection, of `pages` in all."""
    count, token = text.count(plan), tokenizer.fold(word)
    seen = bool(count and text.frequencies("text", [token])[0])
    if (seen and count * COMMONER > pages) or len(token) < 2:
        return Spelling(count, seen, [])
    if len(token) < ANY_EDIT_FROM:
        swaps = [token[:at] + token[at + 1] + token[at] + token[at + 2 :] for at in range(len(token) - 1)]
        near = [pair for pair in zip(swaps, text.frequencies("text", swaps), strict=True) if pair[1]]
    else:
        near = text.neighbours(token, 2 if len(token) >= _TWO_EDITS_FROM and not count else 1)
    return Spelling(count, seen, [(other, n) for other, n in near if other != token and tokenizer.is_word(other)])


def complete(text: Searcher, prefix: str, within: Plan) -> list[tuple[str, float]]:
    """A completion is likely when many of the matches have it, and few other pages do."""
    field: Field = "text" if tokenizer.is_word(prefix) else "compounds"
    found = dict(text.terms(field, prefix, limits.COMPLETION_CANDIDATES, within))
    pages = dict(zip(found, text.frequencies(field, list(found)), strict=True))
    spelt = {}
    for entry, count in text.terms("spellings", accent_prefix(prefix)[:-1], limits.COMPLETION_CANDIDATES):
        # A word is offered with its accents if at least half of its pages write them.
        token, _, spelling = entry[1:].partition("=")
        if token in pages and 2 * count >= pages[token]:
            spelt[token] = spelling
    return [(spelt.get(token, token), count * count / max(pages[token], count)) for token, count in found.items()]
