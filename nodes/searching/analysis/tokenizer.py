"""Splits text of any script into words, and folds their case and accents. Runs wherever pages or queries are analysed.

Tokens are stored in the index, so changing these rules needs a new format version.
"""

import re
import unicodedata
from itertools import filterfalse

import regex

from nodes.searching.simd import find, translate
from rmi.limits import searching as limits

_UNSPACED = r"[[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]&&\p{L}]"
_LETTER = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}]"
_INVISIBLE = "\u00ad\u200c\u200d\u2060"
_SIGNED_LETTER = r"(?<![a-zA-Z0-9])[a-zA-Z](?:\+\+|\#(?![a-zA-Z0-9]))"

_WORD = regex.compile(rf"{_SIGNED_LETTER}|{_LETTER}[{_LETTER}\p{{M}}{_INVISIBLE}]*|(?={_UNSPACED})\X", regex.V1)
_WORD_OR_SPACE = regex.compile(f" |{_WORD.pattern}", regex.V1)
_ASCII_WORD = re.compile(rf"[a-zA-Z0-9]{{2,}}|{_SIGNED_LETTER}|[a-zA-Z0-9]")
_MAYBE_LETTER = re.compile("[^\x00-\xa9«¶·»\u2010-\u205e\u2190-\u21ff\u2500-\u25ff]")
"""Any character but ASCII and the commonest punctuation beyond it."""
UNSPACED_LETTER = regex.compile(_UNSPACED, regex.V1)
_IGNORED = regex.compile(rf"[[{_INVISIBLE}\s\u0640\u093c\p{{Variation_Selector}}]--\n]", regex.V1)
# Elsewhere a mark makes another letter, as in Hindi, Japanese and the Russian й.
_ACCENT = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Arabic}\p{Hebrew}е])\p{Mn}+|\u0301")
# Hindi writes a nasal either as half a letter or as a dot, and the dot under a borrowed sound is optional.
_HINDI_NASAL = re.compile("\u0901|[ङञणन]\u094d(?=[क-घच-झट-ढत-ध])|म\u094d(?=[प-भ])")
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "ى": "ي", "ی": "ي", "ک": "ك"}
)

# These two patterns begin with a literal, which `re` finds quickly. Bytes 1 and 2 carry the signs through the table.
_PLUSES = re.compile(rb"\+\+(?<=(?<![a-zA-Z0-9])[a-zA-Z]..)")
_SHARP = re.compile(rb"#(?<=(?<![a-zA-Z0-9])[a-zA-Z].)(?![a-zA-Z0-9])")
_WORD_BYTES = bytes(
    {1: ord("+"), 2: ord("#"), 10: 10}.get(byte, byte if byte > 127 or chr(byte).isalnum() else 32)
    for byte in range(256)
).lower()
_ASCII_WORD_BYTES = _WORD_BYTES[:128] + b" " * 128
_ASCII = bytes(range(128))
_SHAPE = bytes(32 if byte in b" \n" else ord("x") if byte < 128 else ord("u") for byte in range(256))
_OVERLONG = re.compile(rf"(?<!\S)(\S{{{limits.WORD_CHARACTERS}}})\S+")
_OVERLONG_LINE = re.compile(rf"(\n.{{{limits.WORD_CHARACTERS}}}).+")


def word_pattern(text: str) -> "re.Pattern[str] | regex.Pattern[str]":
    """Finds the text's words. In scripts written without spaces each character is one, so any run is a phrase."""
    return _ASCII_WORD if has_ascii_words(text) else _WORD


def has_ascii_words(text: str) -> bool:
    """A quick test. When it is true, the text has no letter or digit beyond ASCII."""
    return text.isascii() or not _MAYBE_LETTER.search(text)


def split(text: str) -> list[str]:
    return word_pattern(text).findall(text)


def is_word(token: str) -> bool:
    return split(token) == [token]


def is_unspaced(text: str) -> bool:
    return not text.isascii() and bool(UNSPACED_LETTER.search(text))


def lower(words: str) -> str:
    """Removes case, width and invisible characters from one word, or from one on each line. Keeps accents."""
    if words.isascii():
        return words.lower()
    # Normalising a long run of combining marks takes quadratic time.
    words = _OVERLONG_LINE.sub(r"\1", "\n" + words)[1:] if len(words) > limits.WORD_CHARACTERS else words
    return _HINDI_NASAL.sub("\u0902", _IGNORED.sub("", unicodedata.normalize("NFKC", words).casefold()))


def unaccent(lowered: str) -> str:
    if lowered.isascii():
        return lowered
    return unicodedata.normalize(
        "NFC", _ACCENT.sub("", unicodedata.normalize("NFD", lowered)).translate(_PLAIN_LETTERS)
    )


def fold(word: str) -> str:
    """A word's token in the index."""
    return unaccent(lower(word))[: limits.WORD_CHARACTERS] or "\ufffd"


def tokenize(text: str, spellings: set[str] | None = None) -> str:
    """`fold` of each word of `split`, with white space between and the line feeds kept.

    ASCII words cost no Python work each. The lowered forms of the other words are added to `spellings`.
    """
    data = text.encode(errors="replace")
    if b"+" in data:
        data = _PLUSES.sub(b"\1\1 ", data)
    if b"#" in data:
        data = _SHARP.sub(b"\2 ", data)
    ascii_words = text.isascii() or has_ascii_words(data.translate(None, _ASCII).decode())
    data = translate(data, _ASCII_WORD_BYTES if ascii_words else _WORD_BYTES)
    shape = translate(data, _SHAPE) + b" "
    overlong = find(shape, b"x" * (limits.WORD_CHARACTERS + 1)) >= 0
    # The pieces alternate: ASCII text, then a chunk with other characters.
    pieces, end = list[bytes](), 0
    while (at := shape.find(b"u", end)) >= 0:
        last, start, end = end, shape.rfind(b" ", 0, at) + 1, shape.find(b" ", at)
        pieces += data[last:start], data[start:end]
    if pieces:
        pieces[1::2] = map(_fold_chunks(set(pieces[1::2]), spellings).__getitem__, pieces[1::2])
        data = b"".join([*pieces, data[end:]])
    return _OVERLONG.sub(r"\1", data.decode()) if overlong else data.decode()


def _fold_chunks(chunks: set[bytes], spellings: set[str] | None) -> dict[bytes, bytes]:
    """The tokens of each chunk. All chunks are split and folded as one string, with NUL lines between them."""
    lowered = lower("\n".join(_WORD_OR_SPACE.findall(b" ".join(chunks).decode())).replace(" ", "\0"))
    if spellings is not None:
        spellings.update(filterfalse(str.isascii, lowered.split()))
    folded = unaccent(lowered).split("\n") if lowered else []
    tokens = [token[: limits.WORD_CHARACTERS] or "\ufffd" for token in folded]
    return dict(zip(chunks, " ".join(tokens).encode().split(b"\0"), strict=True))
