"""Decides whether a page that names another as canonical really is a copy of it.

Lists name their first page on every later one, and templates name a section's page on each article. The frontier has no
page's text, so it looks for the words of the original's excerpt in a Bloom filter of the other page's words.
"""

import re
from zlib import crc32

from nodes.crawling.urls import target_of
from rmi.visits import Fetched

_PAGE_NUMBER = re.compile(
    r"""[?&] (?: \w*(?:page|offset|cursor)\w* | p[gn]? | seite | pagina | start | skip | from | after | before ) = [^&]+
      | [/_-] (?:p|page|pagina|seite)? [/_-]? \d+ (?= (?:\.\w+)? /? (?:\?|$) )""",
    re.I | re.X,
)
_WORD = re.compile(r"\w{4,}")
_FILTER_BITS = 2**15
_FILTERED_CHARACTERS = 200_000
_FEWEST_WORDS = 8
"""An excerpt with fewer distinct words is no evidence."""
_COPY_SHARE = 0.7
"""A copy has this share of the excerpt's words. It never has all, since an excerpt cuts some in two."""
_LONGER_FACTOR, _LONGER_CHARACTERS = 1.5, 200
"""A page that is longer than the original by both has text of its own."""


def word_filter(text: str) -> bytes:
    """Empty for a text that would fill the filter."""
    if len(text) > _FILTERED_CHARACTERS:
        return b""
    bits = bytearray(_FILTER_BITS // 8)
    for bit in _bits(text):
        bits[bit >> 3] |= 1 << (bit & 7)
    return bytes(bits)


def is_copy(url: str, page: Fetched, canonical: str, original: Fetched) -> bool:
    """Unless there is evidence of other text, the page's declaration is believed."""
    if page.fingerprint == original.fingerprint:
        return True
    if set(_PAGE_NUMBER.findall(target_of(url))) - set(_PAGE_NUMBER.findall(target_of(canonical))):
        return False
    if original.text_length and page.text_length > _LONGER_FACTOR * original.text_length + _LONGER_CHARACTERS:
        return False
    bits = _bits(original.excerpt)
    if not page.word_filter or len(bits) < _FEWEST_WORDS:
        return True
    return sum(page.word_filter[bit >> 3] >> (bit & 7) & 1 for bit in bits) >= _COPY_SHARE * len(bits)


def _bits(text: str) -> set[int]:
    return {crc32(word.encode()) % _FILTER_BITS for word in set(_WORD.findall(text))}
