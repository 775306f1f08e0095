"""What each signal in a page's own text is worth. BM25 of the whole query in the text gives at most 2.2."""

import re
from collections.abc import Iterator

from nodes.searching.analysis import tokenizer
from nodes.searching.analysis.schema import Field, Name, id_key, name_tag, stems_key, typed_key
from nodes.searching.engines.base import ConstantScore, Phrase, Plan
from nodes.searching.query.analyzed import COMPLETIONS, Reading, Stems
from rmi.limits import searching as limits

WORDS: dict[Field, float] = {"title": 0.8, "headings": 0.3, "terms": 0.2, "url": 0.3}
"""BM25 of each word."""
PHRASES: dict[Field, float] = {"text": 0.6, "title": 0.4, "headings": 0.6, "terms": 0.3}
"""BM25 of all the words in a row."""
NAMES: dict[Name, float] = {"title": 0.3, "heading": 2.0, "typed": 2.0, "term": 0.8, "id": 3.0, "member": 0.5}
"""A title, heading, defined term or element id that is the query and nothing more."""
FORMS = 0.7
"""The words unstemmed."""
COMPOUNDS = 2.0
"""The words with the signs that join them."""

_CROWD = 20_000
"""When even the rarest word is on more pages, looking for the phrase in all their texts takes too long."""
_IDENTIFIER = re.compile(r"[^\W_]+(?:_+[^\W_]+)+")


def signals(reading: Reading, stems: Stems) -> Iterator[Plan]:
    ranked = reading.words[: limits.RANKED_WORDS]
    for unit in _units(reading.text, ranked):
        yield from (stems.tokens(field, unit, weight) for field, weight in WORDS.items())
    for word in dict.fromkeys(ranked):
        yield ConstantScore(Phrase("forms", (tokenizer.fold(word),)), FORMS * stems.shares[word])
    for form in reading.completions:
        yield stems.tokens("title", [form], WORDS["title"] / COMPLETIONS)
    if len(ranked) > 1:
        for field, weight in PHRASES.items():
            if field != "text" or stems.fewest < _CROWD:
                yield stems.tokens(field, ranked, weight)
    wholes = tokenizer.compounds_in(reading.text)[: limits.RANKED_WORDS]
    yield from (ConstantScore(Phrase("forms", (form,)), COMPOUNDS / len(wholes)) for form in wholes)
    line, name = stems_key(" ".join([stems.of[word] for word in ranked])), id_key(reading.text)
    keys: dict[Name, str] = {"typed": typed_key(reading.text), "id": name, "member": name}
    yield from (
        ConstantScore(Phrase("tags", (name_tag(kind, keys.get(kind, line)),)), score) for kind, score in NAMES.items()
    )


def _units(text: str, ranked: list[str]) -> list[list[str]]:
    """The parts of `snake_case` count only together: a title that holds one of them is about something else."""
    names = [parts for name in _IDENTIFIER.findall(text) if set(parts := tokenizer.split(name)) <= set(ranked)]
    alone = set(tokenizer.split(_IDENTIFIER.sub(" ", text))) if names else ranked
    return names[: limits.RANKED_WORDS] + [[word] for word in dict.fromkeys(ranked) if word in alone]
