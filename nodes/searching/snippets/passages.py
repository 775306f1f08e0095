"""Scores each passage of a page for a relaxed search, by BM25. Runs in barrels."""

from bisect import bisect_right
from collections import Counter

from nodes.searching.analysis import tokenizer
from nodes.searching.query.vocabulary import Word
from nodes.searching.snippets.matches import Locator, all_ascii, haystack_of
from nodes.searching.stored.blocks import Preview
from rmi.limits import searching as limits

_SATURATION, _LENGTH_WEIGHT = 2.0, 0.5
"""BM25's k1 and b."""
_USUAL_BYTES = 1000
_HEADING_COUNT, _TITLE_COUNT = 2.0, 1.0
"""The occurrences that a word counts as in a passage's first line, and in the page's title."""
_HEADING_BYTES = 120


class PassageScorer:
    """Serves one query. A score is at most one."""

    def __init__(self, words: list[tuple[Word, float]]) -> None:
        distinct = {word.forms[0]: (word, share) for word, share in words[: limits.RANKED_WORDS] if _counts(word)}
        self._words = [(Locator(word), share) for word, share in distinct.values()]
        self._ascii_only = all_ascii(word for word, _ in distinct.values())

    @property
    def has_words(self) -> bool:
        return bool(self._words)

    def scores(self, page: Preview, starts: list[int]) -> list[float]:
        text, title = (haystack_of(part, self._ascii_only) for part in (page.text, page.title.encode()))
        scores, ends = [0.0] * len(starts), [*starts[1:], len(page.text)]
        for locator, share in self._words:
            counts: Counter[int] = Counter()
            headed = set()
            for place in locator.places(text, 0, len(text), limits.SNIPPET_PROBES):
                counts[number := bisect_right(starts, place) - 1] += 1
                if place - starts[number] < _HEADING_BYTES and page.text.find(b"\n", starts[number], place) < 0:
                    headed.add(number)
            titled = _TITLE_COUNT if locator.places(title, 0, len(title), 1) else 0
            for number in range(len(starts)) if titled else counts:
                count = counts[number] + titled + (_HEADING_COUNT - 1) * (number in headed)
                length = 1 + _LENGTH_WEIGHT * ((ends[number] - starts[number]) / _USUAL_BYTES - 1)
                scores[number] += share * count / (count + _SATURATION * length)
        return scores


def _counts(word: Word) -> bool:
    """One character of a script without spaces says too little by itself."""
    return word.frequency > 0 and not tokenizer.is_unspaced(word.forms[0])
