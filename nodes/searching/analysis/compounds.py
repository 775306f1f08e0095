"""Tokens beyond plain words: the parts of camel case, and names that signs join. Runs wherever text is analysed.

Both are looked for only among the few distinct chunks of a text that are not plain lower-case words. Tokens are stored
in the index, so changing these rules needs a new format version.
"""

import re
from collections.abc import Iterable
from itertools import compress, filterfalse, pairwise
from operator import itemgetter, not_

import regex

from nodes.searching.analysis import tokenizer
from nodes.searching.simd import translate

_CAMEL = r"(?<={l})(?={u})|(?<=\d)(?={u}{l})|(?<={u})(?={u}{l}{l})"
_CAMEL_BOUNDARY = regex.compile(_CAMEL.format(l=r"\p{Ll}", u=r"\p{Lu}"))
_ASCII_CAMEL_BOUNDARY = re.compile("(?=[A-Z])(?:" + _CAMEL.format(l="[a-z]", u="[A-Z]") + ")")
_NAME = re.compile(r"[^\W\d]\w{0,99}(?:(?:\.|::|->|-)\w{1,100}){0,16}")
_SIGNED = re.compile(r" ([^\w\s]{1,8}|(?:--?|[.$@#%\\])[a-z][\w-]{0,30}|[a-z]{1,20}[-+*/%^&|~!=<>#]{1,3})(?= )")
_SEPARATORS = bytes(range(32)) + b',;?()[]{}"`'
_SPACING = bytes.maketrans(_SEPARATORS, b" " * len(_SEPARATORS))
_TAIL = itemgetter(slice(1, None))


def chunks_of(text: str) -> set[bytes]:
    """The distinct words, and words with the signs that join or follow them."""
    return set(translate(text.encode(errors="replace"), _SPACING).split())


def _decoded(chunks: Iterable[bytes]) -> str:
    return b" ".join(chunks).decode()


def camel_parts(word: str) -> list[str]:
    """The parts of a word in camel case. Other words have none."""
    parts = [] if word[1:].islower() else _boundary(word).split(word)
    return parts if len(parts) > 1 else []


def _boundary(text: str) -> "re.Pattern[str] | regex.Pattern[str]":
    return _ASCII_CAMEL_BOUNDARY if text.isascii() else _CAMEL_BOUNDARY


def camel_lines(chunks: Iterable[bytes]) -> str:
    """A line for each distinct word in camel case, with spaces between its parts."""
    capitalised = _decoded(filterfalse(bytes.islower, chunks)).split()
    inner_capitals = compress(capitalised, map(not_, map(str.islower, map(_TAIL, capitalised))))
    mixed = " ".join(filterfalse(str.isdigit, filterfalse(str.isupper, inner_capitals)))
    words = "\n".join(sorted(set(filterfalse(str.islower, tokenizer.split(mixed)))))
    return "\n".join(filterfalse(str.isalnum, _boundary(words).sub(" ", words).splitlines()))


def compounds(chunks: Iterable[bytes]) -> set[str]:
    """The wholes that signs make: `a.b_c.d` gives `b_c`, `a.b_c` and `b_c.d`; `+=` and `--all` give themselves."""
    signed = f"{_decoded(filterfalse(bytes.isalnum, chunks))} ".replace(". ", " ").replace(": ", " ").lower().split()
    text = " ".join(filterfalse(str.isalnum, filter(str.isascii, signed)))
    if other := "\n".join(filterfalse(str.isalnum, filterfalse(str.isascii, signed))):
        text += " " + tokenizer.unaccent(tokenizer.lower(tokenizer.UNSPACED_LETTER.sub("\n", other))).replace("\n", " ")
    names = "..".join(filterfalse(str.isalnum, _NAME.findall(text)))
    parts = names.replace("::", ".").replace("->", ".").split(".")
    pairs = map(".".join, filter(all, pairwise(parts)))
    return {*_SIGNED.findall(f" {text} "), *filterfalse(str.isalnum, filter(None, parts)), *pairs}


def compounds_in(text: str) -> list[str]:
    return [] if text.replace(" ", "").isalnum() else sorted(compounds(chunks_of(text)))


def flags_in(text: str) -> list[str]:
    """A command's options, such as `-rf`."""
    return [whole for whole in compounds_in(text) if whole.startswith("-") and whole.strip("-")[:1].isalpha()]
