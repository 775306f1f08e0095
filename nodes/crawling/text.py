"""Crawled strings made safe to store and show."""

import re
from collections.abc import Iterable

from rmi.limits.fetching import TITLE_CHARACTERS

# Controls but for the line feed, soft hyphens, overrides of direction, surrogates and noncharacters.
_UNSAFE = re.compile("[\0-\t\v-\x1f\x7f-\x9f\xad\u202a-\u202e\ud800-\udfff\ufdd0-\ufdef\ufeff\ufffe\uffff]")


def printable(text: str) -> str:
    """For text whose only white space is spaces and line feeds."""
    return text if text.replace("\n", " ").isprintable() else _UNSAFE.sub("", text)


def one_line(text: str) -> str:
    """A title or the like: spaces collapsed, and cut to the limit."""
    line = " ".join(text.split())[:TITLE_CHARACTERS]
    return line if line.isprintable() else " ".join(_UNSAFE.sub("", line).split())


def lines(blocks: Iterable[str]) -> str:
    """One block to a line, with no empty ones."""
    return printable("\n".join(filter(None, map(" ".join, map(str.split, blocks)))))
