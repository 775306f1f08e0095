"""The ranking signals in a page's own text, and their weights. Runs in barrels.

For scale: BM25 of the whole query in the text, which the matching plan gives, is at most 2.2.
"""

import re
from collections.abc import Iterator
from itertools import islice, product

from nodes.searching.analysis import tokenizer
from nodes.searching.analysis.compounds import compounds_in
from nodes.searching.analysis.schema import Field, Name, id_spellings, name_tags, typed_keys, unnumbered
from nodes.searching.engines.base import Boolean, ConstantScore, Plan, Terms
from nodes.searching.query.analyzed import AnalyzedQuery
from rmi.limits import searching as limits

WORDS: dict[Field, float] = {"title": 0.8, "headings": 0.3, "terms": 0.2, "url": 0.3}
"""BM25 of each word, in any inflection."""
PHRASES: dict[Field, float] = {"text": 0.6, "title": 0.4, "headings": 0.6, "terms": 0.3}
"""BM25 of all the words in a row, as typed."""
NAMES: dict[Name, float] = {"title": 0.3, "heading": 2.0, "typed heading": 2.0, "term": 0.8, "id": 3.0, "member": 0.5}
"""A title, heading, defined term or element id that is the query and nothing more."""
TYPED_FORMS = 0.7
"""The words as typed, rather than other inflections. Not in a relaxed search, where grammar chose the forms."""
COMPOUNDS = 2.0
"""The words with the signs that join them."""
ANCHOR_WORDS = 0.5
"""All the words, in the texts of links to the page. For keywords, this is only the least that such a page scores."""
_QUOTED_WORDS = 5
"""A sentence of this many words that stands in a page was taken from there, as an error message is."""

_IDENTIFIER = re.compile(r"[^\W_]+(?:_+[^\W_]+)+")


def signals(query: AnalyzedQuery) -> Iterator[Plan]:
    ranked = query.words[: limits.RANKED_WORDS]
    keywords = query.keywords[: limits.RANKED_WORDS]
    identifiers, words = _units(query.text, keywords)
    for field, weight in WORDS.items():
        yield from [query.or_alternatives(query.terms(field, word, weight), field, word, weight) for word in words]
        yield from [query.phrase(field, parts, weight) for parts in identifiers]
    for word in dict.fromkeys([] if query.query.relaxed else keywords):
        yield ConstantScore(Terms("text", query.expanded[word].forms[:1]), TYPED_FORMS * query.shares[word])
    for token in query.completions:
        yield query.terms("title", token, WORDS["title"] / limits.RANKED_COMPLETIONS)
    if len(ranked) > 1:
        common = min([query.expanded[word].frequency for word in ranked]) > limits.COMMON_WORD_PAGES
        yield from [query.phrase(field, ranked, w) for field, w in PHRASES.items() if field != "text" or not common]
    wholes = compounds_in(query.text)[: limits.RANKED_WORDS]
    for whole in wholes:
        # In a sentence, a compound is only as important as its words.
        share = sum([query.shares.get(word, 0) for word in tokenizer.split(whole)]) if query.query.relaxed else 1
        yield ConstantScore(Terms("compounds", (whole,)), COMPOUNDS * share / len(wholes))
    if query.text:
        yield from _names(query)


def exact_matches(query: AnalyzedQuery) -> Plan:
    """The pages that have the whole query as a name, or quote it."""
    quoted = [query.phrase("text", query.words)] if _QUOTED_WORDS <= len(query.words) <= limits.RANKED_WORDS else []
    return ConstantScore(Boolean(should=[*_names(query), *quoted]))


def _names(query: AnalyzedQuery) -> Iterator[Plan]:
    line, name = unnumbered(query.text), "\n".join(id_spellings(query.text))
    forms = [query.expanded[word].forms for word in query.words[-len(tokenizer.split(line)) :]]
    inflected = "\n".join(map(" ".join, islice(product(*forms), limits.NAME_INFLECTIONS)))
    keys: dict[Name, str] = {
        "title": inflected.partition("\n")[0],
        "typed heading": typed_keys(line),
        "id": name,
        "member": name,
    }
    for kind, score in NAMES.items():
        if key := keys.get(kind, inflected):
            yield ConstantScore(Terms("tags", name_tags(kind, key)), score)


def _units(text: str, ranked: list[str]) -> tuple[list[list[str]], list[str]]:
    """Separates `snake_case` identifiers from other words: a title with only one part is about something else."""
    found = _IDENTIFIER.findall(text) if "_" in text else []
    identifiers = [parts for name in found if set(parts := tokenizer.split(name)) <= set(ranked)]
    alone = tokenizer.split(_IDENTIFIER.sub(" ", text)) if identifiers else ranked
    return identifiers[: limits.RANKED_WORDS], [word for word in dict.fromkeys(ranked) if word in alone]
