"""What the trap rules need to know of a page: the form of its URL, and a MinHash of its text.

Signatures are made in downloaders and site tools, so that the frontier never sees a page's text.
"""

import re
import time
from array import array
from urllib.parse import unquote_plus
from zlib import crc32

from nodes.crawling.urls import folder_of, target_of
from rmi.limits import fetching as limits

_MONTHS = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    "|nov(?:ember)?|dec(?:ember)?"
)
VARIABLE = re.compile(rf"(?<==)-\d+|(?<![a-z\d])[a-f\d]{{8,}}(?![a-z\d])|\d+|\b(?:{_MONTHS})\b", re.I)
"""The parts in which the URLs of one generated family differ."""
PAGING = re.compile(r"(?:[?&](?:page|paged|pg|offset|start|skip)=|/(?:page|pagina|seite)[/_-]?)\d+(?![\w-])", re.I)

_CALENDAR_NAMES = (
    *("january", "february", "march", "april", "may", "june", "july", "august", "september", "october", "november"),
    *("december", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"),
)
_CALENDAR_WORDS = {*_CALENDAR_NAMES, *(name[:3] for name in _CALENDAR_NAMES), "sept", "tues", "thur", "thurs"}
_WORD_BYTES = bytes(byte if chr(byte).isalnum() else 32 for byte in range(256))
_DIGIT = re.compile(r"\d")
_WORD = re.compile(r"[a-z\d]+|[^\W\da-z_]+")
_FIGURE = re.compile(r"(?![0-5]?\d$|[12]\d{3}$)\d+")
# What a server says about the request itself: timings, memory, counters and ids.
_REQUEST_STATISTIC = re.compile(
    r"""(?<![\d.,])\d[\d.,]{0,20}\ ?(?:[mµμ]?s|(?:milli|micro)?se[ckg]\w*|queries|[km]i?b|bytes|visit\w+|views|hits)\b
      | \b(?:generat|render|execut|process|elaps|took|load|memory|visit|views|hits|request|trace|timestamp)
        [^\d\n]{0,25}\d[\w.,:-]*""",
    re.X,
)
_YEAR = re.compile(r"(?<![\da-z])(1[6-9]\d\d|2\d{3})(?:[01]\d(?:[0-3]\d)?)?(?!\d)", re.I)
_SERIAL = re.compile(r"(?:id|\bp|page|item|product|post|node|issue|offset|start)s?[=/_-]\d+(?![\d/-])", re.I)
_SLUG_AFTER_DATE = re.compile(
    r"\d[/-](?!(?:index|day|week|month|list|w|calendar|events?|agenda|schedule)\b)[a-z][^?]*$", re.I
)
_CALENDAR_STEP = re.compile(
    r"[?&](?:year|month|week|day|date)=-?\d|/(?:cal|[ck]alend[ae]r\w*|year)(?:/|\?\w+=)-?\d+/?$"
)


def signature(url: str, title: str, text: str, links: list[str]) -> bytes:
    """The smallest hashes of the page's word pairs. Empty when the URL can be in no trap that needs them."""
    if not (is_generated(url) or _links_to_own_kind(url, links) or leads_deeper(url, links)):
        return b""
    half = limits.TRAP_SIGNATURE_CHARACTERS // 2
    sample = f"{title}\n{text[:half]}{text[half:][-half:]}".lower()
    # Dated pages that differ in figures other than dates and times are records, such as a day's weather. The future
    # has no records.
    figures_count = is_dated(url) and (year_in(url) or 0) <= this_year() + 1
    found = _words(_REQUEST_STATISTIC.sub(" ", sample) if figures_count else sample)
    significant = set(filter(str.isalpha, found)).union(filter(_FIGURE.fullmatch, set(found)) if figures_count else ())
    significant.difference_update(_CALENDAR_WORDS, _words(unquote_plus(url).lower()))
    words = [b"^", *" ".join(filter(significant.__contains__, found)).encode().split(), b"$"]
    # Each word's checksum continues from that of the word before it.
    pairs = set(map(crc32, words[1:], map(crc32, words)))
    return array("I", sorted(pairs)[: limits.TRAP_SIGNATURE_PAIRS]).tobytes()


def _words(lowered: str) -> list[str]:
    return lowered.encode().translate(_WORD_BYTES).decode().split() if lowered.isascii() else _WORD.findall(lowered)


def is_generated(url: str) -> bool:
    """Whether the URL has a query, a page number or a date, as those of most traps have."""
    return "?" in url or PAGING.search(url) is not None or is_dated(url)


def is_dated(url: str) -> bool:
    """Whether the URL names a period of time, rather than an article published in one."""
    target = target_of(url)
    if not _DIGIT.search(target) or _SERIAL.search(target):
        return False
    if _CALENDAR_STEP.search(target):
        return True
    year = _YEAR.search(target)
    return year is not None and not _SLUG_AFTER_DATE.search(VARIABLE.sub("0", target[year.start() :]))


def year_in(url: str) -> int | None:
    found = _YEAR.search(target_of(url))
    return int(found[1]) if found else None


def this_year() -> int:
    return time.gmtime().tm_year


def leads_deeper(url: str, links: list[str]) -> bool:
    """Whether the page links below itself, as catch-all routes and filters in the path do."""
    return f"\n{url.rstrip('/')}/" in "\n".join(["", *links]) or nests_in_itself(url, links)


def nests_in_itself(url: str, links: list[str]) -> bool:
    """Whether a page in `…/x/` links into `…/x/x/`, as a relative link on a catch-all route does."""
    folder = folder_of(url)
    name = folder[:-1].rpartition("/")[2]
    return not is_ordinal(name) and f"\n{folder}{name}/" in "\n".join(["", *links])


def is_ordinal(segment: str) -> bool:
    """Numbers and letters repeat in real paths, as in `/1/1/` and `/a/a/`."""
    return len(segment) == 1 or segment.isdigit()


def _links_to_own_kind(url: str, links: list[str]) -> bool:
    """Whether a link differs from the URL only by numbers."""
    if not _DIGIT.search(target_of(url)):
        return False
    own, *others = "\n".join([url, *links]).encode().translate(None, b"0123456789").split(b"\n")
    return own in others
