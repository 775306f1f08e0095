"""Decodes and cleans crawled text, and reads the values declared in it. It runs in downloaders and site tools."""

import codecs
import datetime
import re
import unicodedata
from collections.abc import Iterable

from turbohtml.detect import detect

from rmi.limits.fetching import KEYWORDS, TITLE_CHARACTERS
from rmi.text import printable, single_line

_UNSPACED_SCRIPTS = re.compile("[\u0e00-\u0eff\u1100-\u11ff\u3040-\u9fff]")
_ACCENTS = re.compile("[\u0300-\u036f]")
_LANGUAGE = re.compile(r"\s*([a-z]{2,3})(?![a-z])", re.I)
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_YEAR, _DAY = r"(?P<year>[12]\d{3})", r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_MONTH_NAME = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]*\.?"
# 01/02/2026 is left out: it means January in some countries and February in others.
_DATE_FORMS = (
    rf"(?<!\d){_YEAR}[-/.年](?P<month>\d\d?)[-/.月]{_DAY}(?!\d)",
    rf"^(?:d:)?{_YEAR}(?P<month>\d\d)(?P<day>\d\d)(?:\d{{6}})?(?!\d)",
    rf"\b{_DAY}\.?[ -]{_MONTH_NAME},?[ -]{_YEAR}",
    rf"\b{_MONTH_NAME} {_DAY},? {_YEAR}",
    rf"\b{_DAY}\.(?P<month>\d\d?)\.{_YEAR}",
)


def known_charset(label: str | None) -> str | None:
    """The label, if the WHATWG Encoding Standard has it. Browsers ignore any other."""
    try:
        return label if label and re.fullmatch(r"[\w:.-]{1,40}", label) and codecs.lookup(f"whatwg-{label}") else None
    except LookupError:
        return None


def decode(body: bytes, charset: str | None = None, *, is_html: bool = False) -> str:
    """Decodes as browsers do: by a byte-order mark, the known `charset`, a `meta` element in HTML, or the bytes."""
    # Only HTML declares its charset in markup. Other text merely mentions it.
    found = detect(body if is_html else body.replace(b"<", b" "))
    codec = f"whatwg-{charset}" if charset and not found.bom else found.codec
    return body.decode(codec or "utf-8").removeprefix("\ufeff")


def label(text: str) -> str:
    """A title, heading, term or anchor text: on one line, and cut to the limit."""
    return single_line(text[: 8 * TITLE_CHARACTERS])[:TITLE_CHARACTERS]


def labels(texts: Iterable[str]) -> list[str]:
    """Distinct keywords or tags, up to the limit."""
    return list(dict.fromkeys(filter(None, map(label, texts))))[:KEYWORDS]


def lines(blocks: Iterable[str]) -> str:
    """One block to a line, with no empty ones."""
    return printable("\n".join(filter(None, map(" ".join, map(str.split, blocks)))))


def primary_language(tag: str) -> str:
    """`pt` for `pt-BR`. Empty if it is not a language tag."""
    found = _LANGUAGE.match(tag)
    return found[1].lower() if found else ""


def iso_date(text: str) -> str:
    """The date in the text as YYYY-MM-DD. Empty if it has none, or only an ambiguous one."""
    text = label(text).lower()
    for form in _DATE_FORMS if text else ():
        if found := re.search(form, text):
            month = int(found["month"]) if found["month"].isdecimal() else _MONTHS.index(found["month"]) + 1
            try:
                return datetime.date(int(found["year"]), month, int(found["day"])).isoformat()
            except ValueError:
                continue
    return ""


def missing_word(text: str, words: Iterable[str]) -> str | None:
    """The first of the words that the text lacks as a whole word, ignoring case and accents.

    An entry such as `a b OR c` needs all the words of any one of its alternatives.
    """
    folded = _folded(text)
    for entry in words:
        alternatives = (_folded(alternative).split() for alternative in entry.split(" OR "))
        if not any(all(_contains_word(folded, word) for word in alternative) for alternative in alternatives):
            return entry
    return None


def _folded(text: str) -> str:
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold()))


def _contains_word(text: str, word: str) -> bool:
    if _UNSPACED_SCRIPTS.search(word):
        return word in text
    return re.search(rf"(?<![^\W_]){re.escape(word)}(?![^\W_])", text) is not None
