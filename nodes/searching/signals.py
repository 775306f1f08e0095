"""What each signal in a page's own text is worth. BM25 of the whole query in the text gives at most 2.2."""

from collections.abc import Iterator

from nodes.searching import words
from nodes.searching.engine import Flat, Plan, Tokens
from nodes.searching.fields import Field, Tag, label, tag
from nodes.searching.reading import COMPLETIONS, Reading, Stems
from rmi.limits import searching as limits

WORDS: dict[Field, float] = {"title": 0.8, "headings": 0.5, "terms": 0.3, "url": 0.4}
"""BM25 of each word."""
PHRASES: dict[Field, float] = {"text": 0.5, "title": 0.5, "headings": 0.7, "terms": 0.3}
"""BM25 of all the words in a row."""
NAMES: dict[Tag, float] = {"title": 2.0, "heading": 2.0, "term": 0.7, "id": 2.0}
"""A title, heading, defined term or element id that is the query and nothing more."""
FORM = 0.4
"""The words as typed, unstemmed."""
COMPOUND = 0.6
"""The words with the punctuation that joins them."""

_CROWD = 20_000
"""When even the rarest word is on more pages, looking for the phrase in all their texts takes too long."""


def signals(reading: Reading, stems: Stems) -> Iterator[Plan]:
    ranked = reading.words[: limits.RANKED_WORDS]
    for word in dict.fromkeys(ranked):
        yield from (stems.tokens(field, [word], weight) for field, weight in WORDS.items())
        yield Flat(Tokens("forms", (words.fold(word),)), FORM * stems.shares[word])
    for form in reading.completions:
        yield stems.tokens("title", [form], WORDS["title"] / COMPLETIONS)
    if len(ranked) > 1:
        for field, weight in PHRASES.items():
            if field != "text" or stems.fewest < _CROWD:
                yield stems.tokens(field, ranked, weight)
    chunks = reading.text.split()
    wholes = [form for chunk in chunks for form in words.compounds(chunk)][: limits.RANKED_WORDS]
    yield from (Flat(Tokens("forms", (form,)), COMPOUND / len(wholes)) for form in wholes)
    name = label(reading.text)
    for kind, score in NAMES.items():
        names = [name] if kind != "id" else wholes or [name] if len(chunks) == 1 else []
        yield from (Flat(Tokens("tags", (tag(kind, one),)), score / len(names)) for one in names if one)
