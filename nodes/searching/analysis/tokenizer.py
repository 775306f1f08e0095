"""What a word is, in any script, and which spellings count as the same one. Stored: a change needs a new index."""

import re
import unicodedata
from itertools import pairwise

import regex

from rmi.limits import searching as limits

_UNSPACED = r"[[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]&&\p{L}]"
_LETTER = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}]"
_INVISIBLE = "\u00ad\u200c\u200d\u2060"
_SIGNS = r"(?<![a-zA-Z0-9])[a-zA-Z](?:\+\+|\#(?![a-zA-Z0-9]))"

_WORD = regex.compile(rf"{_SIGNS}|{_LETTER}[{_LETTER}\p{{M}}{_INVISIBLE}]*|(?={_UNSPACED})\X", regex.V1)
_ASCII_WORD = re.compile(rf"[a-zA-Z0-9]{{2,}}|{_SIGNS}|[a-zA-Z0-9]")
_BEYOND_ASCII_WORDS = re.compile("[^\x00-\xa9«¶·»\u2010-\u205e\u2190-\u21ff\u2500-\u25ff]")
_UNSPACED_LETTER = regex.compile(_UNSPACED, regex.V1)
_HUMP = regex.compile(r"(?<=[\p{Ll}\d])(?=\p{Lu}\p{Ll})|(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})")
_IGNORED = regex.compile(rf"[{_INVISIBLE}\s\u0640\u093c\p{{Variation_Selector}}]")
# Elsewhere a mark makes another letter, as in Hindi, Japanese and the Russian й.
_ACCENT = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Arabic}\p{Hebrew}е])\p{Mn}+|\u0301")
# Hindi writes a nasal either as half a letter or as a dot, and the dot under a borrowed sound is optional.
_HINDI_NASAL = re.compile("\u0901|[ङञणन]\u094d(?=[क-घच-झट-ढत-ध])|म\u094d(?=[प-भ])")
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe", "ى": "ي", "ی": "ي", "ک": "ك"}
)
_NAME = re.compile(r"[^\W\d]\w*(?:(?:\.|::|->|-)\w+)*")
_QUALIFIER = re.compile(r"\.|::|->")
_SIGNED = re.compile(r"[^\w\s]{1,8}|(?:--?|[.$@#%\\])[a-z][\w-]{0,30}|[a-z]{1,20}[-+*/%^&|~!=<>#]{1,3}")
_SEPARATORS = bytes(range(32)) + b',;?()[]{}"`'
_SPACING = bytes.maketrans(_SEPARATORS, b" " * len(_SEPARATORS))


def word_pattern(text: str) -> "re.Pattern[str] | regex.Pattern[str]":
    """Finds the text's words. In scripts written without spaces each character is one, so any run is a phrase."""
    return _ASCII_WORD if text.isascii() or not _BEYOND_ASCII_WORDS.search(text) else _WORD


def split(text: str) -> list[str]:
    return word_pattern(text).findall(text)


def is_word(form: str) -> bool:
    return split(form) == [form]


def is_unspaced(text: str) -> bool:
    return not text.isascii() and bool(_UNSPACED_LETTER.search(text))


def humps(word: str) -> list[str]:
    """The parts of a word in camel case. Other words have none."""
    if word[1:].islower() or word.isupper() or len(word) < 3 or word.isdigit():
        return []
    parts = _HUMP.split(word)
    return parts if len(parts) > 1 else []


def lower(word: str) -> str:
    """Without case, and with its accents composed."""
    word = word[: limits.WORD_CHARACTERS]
    if word.isascii():
        return word.lower()
    word = _IGNORED.sub("", unicodedata.normalize("NFKC", word).casefold())
    return _HINDI_NASAL.sub("\u0902", word) or "\ufffd"


def unaccent(lowered: str) -> str:
    if lowered.isascii():
        return lowered
    bare = _ACCENT.sub("", unicodedata.normalize("NFD", lowered)).translate(_PLAIN_LETTERS)
    return unicodedata.normalize("NFC", bare) or lowered


def fold(word: str) -> str:
    """The form in which a word is compared when it is not stemmed."""
    return unaccent(lower(word))


def chunks(encoded: bytes) -> list[bytes]:
    """Words, and words with the signs that join them. Few enough recur that their analysis is worth remembering."""
    return (encoded.translate(_SPACING) + b" ").replace(b". ", b"  ").replace(b": ", b"  ").split()


def compounds(chunk: str) -> list[str]:
    """The wholes that a chunk's signs make: `a.b_c.d` gives `b_c`, `a.b_c` and `b_c.d`; `+=` and `--all` themselves."""
    chunk = chunk.lower() if chunk.isascii() else "" if is_unspaced(chunk) else " ".join(map(fold, chunk.split()))
    if chunk.isidentifier():
        return [] if chunk.isalnum() else [chunk[: limits.WORD_CHARACTERS]]
    found = [chunk] if _SIGNED.fullmatch(chunk) else []
    for name in _NAME.findall(chunk):
        if not name.isalnum() and len(name) <= limits.WORD_CHARACTERS:
            parts = _QUALIFIER.split(name)
            found += [part for part in parts if not part.isalnum()]
            found += map(".".join, pairwise(parts))
    return found


def flags_in(text: str) -> list[str]:
    """A command's options, such as `-rf`."""
    return [whole for whole in compounds_in(text) if whole.startswith("-") and whole.strip("-")[:1].isalpha()]


def compounds_in(text: str) -> list[str]:
    return [whole for chunk in chunks(text.encode(errors="replace")) for whole in compounds(chunk.decode())]
