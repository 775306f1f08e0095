"""Finds what the reader marks in a text: a result's words, or what the user looks for."""

import re

from googol_tui.console.reader.blocks import Span
from googol_tui.wording import plain
from rmi.documents import Document
from rmi.searches import Result

_SNIPPET_CHARACTERS = 40


def typed_matches(text: str, typed: str) -> list[Span]:
    return _spans(r"\s+".join(map(re.escape, typed.split())), text)


def result_matches(text: str, result: Result) -> list[Span]:
    """Wherever the text has a word that the result's snippet highlights."""
    words = sorted({result.snippet[begin:end] for begin, end in result.highlights if begin < end}, key=len)
    # Other scripts may be written without spaces, so only ASCII words must stand alone.
    patterns = (rf"(?<![^\W_]){re.escape(word)}(?![^\W_])" if word.isascii() else re.escape(word) for word in words)
    return _spans("|".join(reversed(list(patterns))), text)


def result_offsets(document: Document, result: Result) -> tuple[int, int]:
    """Where the result's section begins, and where its snippet's first match is, or else the section again."""
    section = next((offset for offset, anchor in document.anchors if anchor == result.anchor), 0)
    begin = result.highlights[0][0] if result.highlights else 0
    words = result.snippet[begin : begin + _SNIPPET_CHARACTERS].strip("… ").split()
    found = re.compile(r"\s+".join(map(re.escape, words))).search(plain(document.text), section)
    return section, found.start() if found else section


def _spans(pattern: str, text: str) -> list[Span]:
    return [found.span() for found in re.finditer(pattern, text, re.IGNORECASE)] if pattern else []
