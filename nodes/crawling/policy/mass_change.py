"""Tells a site's real changes from an outage or an expired login, which makes many pages vanish or look alike.

Texts are compared by the pairs of neighbouring words in a short excerpt.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, groupby, pairwise
from typing import NamedTuple
from urllib.parse import unquote

from rmi.limits import crawls as limits
from rmi.visits import Fetched

_SLICES = 8
_SLICE_CHARACTERS = 100
# In scripts written without spaces, each character counts as a word.
_WORD = re.compile(r"[^\s\u0e00-\u0eff\u3040-\u9fff]+|\S")
_PUNCTUATION = ".,:;!?()\"'“”"

_EDIT_SHARE = 0.9
"""A text that keeps this share of its word pairs was only edited."""
_COMMON_SHARE = 0.1
"""A word or pair is common when this share of the changed pages has it."""
_LOOK_ALIKE_SHARE = 0.6
"""A text looks like the others when this share of its pairs is common."""
_LOOK_ALIKE_RISE = 0.2
"""That share must also have risen by this much, or the page was made from the same template before."""
_TEASER_SHARE = 1 / 3
_NOTICE_PAIRS = 4
"""A teaser is at most that share of its page's old length, and has gained a run of this many common pairs."""


class Rewrite(NamedTuple):
    """One page before and after a change."""

    url: str
    old: Fetched
    new: Fetched


def is_mass_change(affected: int, pages: int) -> bool:
    """Whether so many of a crawl's pages are more than a site loses in the ordinary way."""
    nearly_all = affected > 1 and affected > pages * limits.SMALL_SITE_SHARE
    return nearly_all or affected > max(limits.FEW_PAGES, pages * limits.MASS_CHANGE_SHARE)


def excerpt(title: str, text: str) -> str:
    """The title, and the whole of a short text or evenly spaced slices of a long one."""
    step = max(len(text) // _SLICES, _SLICE_CHARACTERS)
    slices = [text[start : start + _SLICE_CHARACTERS] for start in range(0, len(text), step)]
    return f"{title} {''.join(slices)}"


def is_edit(old: str, new: str) -> bool:
    pairs = set(pairwise(_words(old)))
    return bool(pairs) and len(pairs.intersection(pairwise(_words(new)))) >= _EDIT_SHARE * len(pairs)


class LookAlikes:
    """Learns what a round's changed pages have in common, from a sample of them."""

    def __init__(self, sample: Sequence[Rewrite]) -> None:
        least = max(2, _COMMON_SHARE * len(sample))
        self._new_pairs = _common((pairwise(_words(rewrite.new.excerpt)) for rewrite in sample), least)
        self._old_words = _common((_words(rewrite.old.excerpt) for rewrite in sample), least)

    def __contains__(self, rewrite: Rewrite) -> bool:
        """Whether the page lost most or all of its own text, and now says what many others say."""
        old, new = _words(rewrite.old.excerpt), _words(rewrite.new.excerpt)
        if rewrite.new.text_length < _TEASER_SHARE * rewrite.old.text_length and self._gained_notice(old, new):
            return True
        # A login form may repeat the page's title or address, so those words are no evidence either way.
        url, title = unquote(rewrite.url).casefold(), set(_words(rewrite.old.title))
        names = {word for word in {*old, *new} if word in title or word in url}
        own = set(old) - names - self._old_words
        if 2 * len(own.intersection(new)) > len(own):
            return False
        if names.issuperset(new):
            return not names.issuperset(old)
        now, before = self._common_share(new, names), self._common_share(old, names)
        return now >= _LOOK_ALIKE_SHARE and now - before >= _LOOK_ALIKE_RISE

    def _gained_notice(self, old: list[str], new: list[str]) -> bool:
        gained = self._new_pairs.difference(pairwise(old))
        runs = groupby(pairwise(new), gained.__contains__)
        return any(is_gained and len(list(run)) >= _NOTICE_PAIRS for is_gained, run in runs)

    def _common_share(self, words: list[str], ignored: set[str]) -> float:
        pairs = {pair for pair in pairwise(words) if ignored.isdisjoint(pair)}
        return len(pairs & self._new_pairs) / max(len(pairs), 1)


def _words(text: str) -> list[str]:
    return [word.strip(_PUNCTUATION) for word in _WORD.findall(text.casefold())]


def _common(texts: Iterable[Iterable[object]], least: float) -> set[object]:
    return {item for item, count in Counter(chain.from_iterable(map(set, texts))).items() if count >= least}
