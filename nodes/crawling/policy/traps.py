"""Endless URL spaces: catch-all routes, calendars, filter combinations and counters.

A URL's form alone proves little, since honest sites number and date their pages too. So most rules are budgets that
only links from stale pages draw on, and that pages with something new to say pay back. A page is stale when each pair
of neighbouring words in it, numbers and the URL's own words aside, has been seen before in the crawl.
"""

import re
import time
from array import array
from collections import Counter
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import unquote_plus
from zlib import crc32

from nodes.crawling.urls import folder_of, origin_of, target_of
from rmi.limits import fetching as limits
from rmi.visits import Fetched, Skipped

_SKETCH_PAIRS = 128
_SKETCH_CHARACTERS = 6000
_REMEMBERED = 200_000
_PAID_BACK = 5
_CHAINED_COPIES = 5
_SELF_NESTING_LINKS = 50
_MANY_FILTERS = 4
_NUMBERED_LEVELS = 12

_MONTHS = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
    "|nov(?:ember)?|dec(?:ember)?"
)
_CALENDAR_WORD = re.compile(rf"{_MONTHS}|(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?")
_DIGIT = re.compile(r"\d")
_WORD = re.compile(r"[a-z\d]+|[^\W\da-z_]+")
_FIGURE = re.compile(r"(?![0-5]?\d$|[12]\d{3}$)\d+")
_VARIABLE = re.compile(rf"(?<==)-\d+|(?<![a-z\d])[a-f\d]{{8,}}(?![a-z\d])|\d+|\b(?:{_MONTHS})\b", re.I)
_YEAR = re.compile(r"(?<![\da-z])(1[6-9]\d\d|2\d{3})(?:[01]\d(?:[0-3]\d)?)?(?!\d)", re.I)
_SERIAL = re.compile(r"(?:id|\bp|page|item|product|post|node|issue|offset|start)s?[=/_-]\d+(?![\d/-])", re.I)
_SLUG_AFTER_DATE = re.compile(
    r"\d[/-](?!(?:index|day|week|month|list|w|calendar|events?|agenda|schedule)\b)[a-z][^?]*$", re.I
)
_CALENDAR_STEP = re.compile(
    r"[?&](?:year|month|week|day|date)=-?\d|/(?:cal|[ck]alend[ae]r\w*|year)(?:/|\?\w+=)-?\d+/?$"
)
_IDENTIFIER = re.compile(r"(?:id|page|\bp)=\d", re.I)
_PAGING = re.compile(r"[?&](?:page|paged|pg|offset|start|skip)=\d+", re.I)
_REPEATED_SEGMENTS = re.compile(r"((?:/[^/]*){1,4})\1\1\1(?=/|$)")
_VALUE_SEPARATOR = re.compile(r"[,+|]|%2C|%7C")


def _trap(what: str) -> Skipped:
    return Skipped("trap", f"It looks like a crawler trap: {what}. Enqueue the URL itself if it is a real page.")


_REPEATS = _trap("its path repeats itself or is endlessly deep")
_COPIES = _trap("it was found only on one of many copies of the same page")
_CALENDAR = _trap("a calendar that goes on with nothing new on its pages")
_FILTERS = _trap("one of endless combinations of filters that show nothing new")
_COUNTER = _trap("numbered pages that go on with nothing new on them")


class _Budget(NamedTuple):
    account: str
    size: int
    refusal: Skipped


def is_generated(url: str) -> bool:
    """Whether the URL has a query or a date, as those of most traps have."""
    return "?" in url or _is_dated(target_of(url))


def leads_deeper(url: str, links: list[str]) -> bool:
    """Whether the page links below itself, as catch-all routes and filters in the path do."""
    return f"\n{url.rstrip('/')}/" in "\n".join(["", *links]) or _nests_in_itself(url, links)


def sketch(url: str, text: str, links: list[str]) -> bytes:
    """A sample of the page's word pairs, as hashes. Empty when the URL can be in no trap that needs it."""
    if not (is_generated(url) or _links_to_own_kind(url, links) or leads_deeper(url, links)):
        return b""
    if len(text) > _SKETCH_CHARACTERS:
        text = text[: _SKETCH_CHARACTERS // 2] + text[-_SKETCH_CHARACTERS // 2 :]
    found = _WORD.findall(text.lower())
    # Dated pages that differ in figures other than dates and times are records, such as a day's weather.
    figures_count = _is_dated(target_of(url))
    telling = {
        word
        for word in set(found).difference(_WORD.findall(unquote_plus(url).lower()))
        if (not _CALENDAR_WORD.fullmatch(word) if word.isalpha() else figures_count and _FIGURE.fullmatch(word))
    }
    words = ["", *filter(telling.__contains__, found), ""]
    pairs = set(map(crc32, map(str.encode, map(" ".join, pairwise(words)))))
    return array("I", sorted(pairs)[:_SKETCH_PAIRS]).tobytes()


class Traps:
    """What one crawl has learnt of its sites. Memory is bounded by forgetting, which only ever admits more."""

    def __init__(self) -> None:
        self._pairs: set[int] = set()
        self._spent: Counter[str] = Counter()
        self._copies: Counter[int] = Counter()
        self._found_on_copy: dict[str, int] = {}
        self._dated_shapes: dict[str, bool] = {}
        self._parameters: set[tuple[str, str]] = set()
        self._children: set[str] = set()

    def screen(self, url: str, page: Fetched, duplicate: bool, links: list[str]) -> dict[str, Skipped]:
        """Those of a fetched page's new links that lead into a trap. A page with none may still pay back."""
        self._forget_if_full()
        parent = self._found_on_copy.pop(url, None)
        if parent is not None and not duplicate:
            # Copies that lead to real pages, as those of a gallery with no words do, are no trap.
            self._copies.pop(parent, None)
        if duplicate and links and self._is_one_copy_too_many(page.fingerprint, links, chained=parent is not None):
            return dict.fromkeys(links, _COPIES)
        refused = {link: _REPEATS for link in links if _repeats_itself(link)}
        if not page.sketch:
            return refused
        shape = _shape(url)
        dated = self._is_calendar(url, shape)
        stale = self._is_stale(url, shape, page.sketch)
        nests = stale and _nests_in_itself(url, page.links)
        for link in links:
            budgets = (
                self._calendar_budget(link, stale) if dated else None,
                self._query_budget(url, link, stale),
                self._path_budget(url, link, stale),
                _nesting_budget(url, link, page.sketch) if nests else None,
                _counter_budget(url, link, shape, links) if stale else None,
            )
            if link in refused or not (budget := next(filter(None, budgets), None)):
                continue
            if self._spent[budget.account] >= budget.size:
                refused[link] = budget.refusal
            else:
                self._spent[budget.account] += 1
        return refused

    def _forget_if_full(self) -> None:
        for kept in vars(self).values():
            if len(kept) > _REMEMBERED:
                kept.clear()

    def _is_one_copy_too_many(self, fingerprint: int, links: list[str], chained: bool) -> bool:
        self._copies[fingerprint] += 1
        if self._copies[fingerprint] > (_CHAINED_COPIES if chained else limits.TRAP_COPIES):
            return True
        self._found_on_copy.update(dict.fromkeys(links, fingerprint))
        return False

    def _is_stale(self, url: str, shape: str, sketched: bytes) -> bool:
        known = len(self._pairs)
        self._pairs.update(array("I", sketched))
        if len(self._pairs) == known:
            return True
        for account in {shape, f"paging {_PAGING.sub('', url)}", url.partition("?")[0]} & self._spent.keys():
            self._spent[account] = max(0, self._spent[account] - _PAID_BACK)
        return False

    def _is_calendar(self, url: str, shape: str) -> bool:
        """The first URL of a shape decides, so that a counter passing through 2024 stays a counter."""
        target = target_of(url)
        if shape not in self._dated_shapes:
            year = _year(target)
            self._dated_shapes[shape] = _is_dated(target) and (year is None or 1970 <= year <= _this_year() + 20)
        return self._dated_shapes[shape] and _is_dated(target)

    def _calendar_budget(self, link: str, stale: bool) -> _Budget | None:
        shape = _shape(link)
        if not self._is_calendar(link, shape):
            return None
        if stale:
            return _Budget(shape, limits.TRAP_CALENDAR_LINKS, _CALENDAR)
        year = _year(target_of(link))
        if year and not 1900 <= year <= _this_year() + 5:
            return _Budget(f"far {shape}", limits.TRAP_CALENDAR_LINKS, _CALENDAR)
        return None

    def _query_budget(self, url: str, link: str, stale: bool) -> _Budget | None:
        """For a link that only adds to its page's parameters, or mixes ones that were seen on its path before."""
        path, _, query = link.partition("?")
        if not query or path != url.partition("?")[0]:
            return None
        own, linked = _parameters_of(url), _parameters_of(link)
        self._parameters |= own
        mixes = len(linked) > 1 and linked <= self._parameters
        self._parameters |= linked
        count = max(len(linked), query.count("&") + 1)
        adds = count > 2 and own <= linked and len(link) > len(url)
        if not stale:
            piles_up = adds and count >= _MANY_FILTERS and not _PAGING.search(link)
            return _Budget(f"many {path}", limits.TRAP_PILED_FILTER_LINKS, _FILTERS) if piles_up else None
        if _IDENTIFIER.search(query) and len(linked) <= 2:
            return None
        proven = len(linked) > 1 and self._spent[path] >= limits.TRAP_FILTER_LINKS
        return _Budget(path, limits.TRAP_FILTER_LINKS, _FILTERS) if mixes or adds or proven else None

    def _path_budget(self, url: str, link: str, stale: bool) -> _Budget | None:
        """For `/shop/red/wool/hat`, when `/shop/red/hat` and `/shop/hat` were offered too."""
        page, _, name = link.rstrip("/").rpartition("/")
        if page != url.rstrip("/"):
            return None
        self._children.add(f"{page}/{name}")
        numbered = _is_ordinal(name) and link.count("/") < _NUMBERED_LEVELS
        if stale and not numbered and all(f"{page.rsplit('/', up)[0]}/{name}" in self._children for up in (1, 2)):
            return _Budget(f"path {origin_of(url)}", limits.TRAP_FILTER_LINKS, _FILTERS)
        return None


def _nesting_budget(url: str, link: str, sketched: bytes) -> _Budget | None:
    if not link.startswith(folder_of(url)):
        return None
    return _Budget(f"nesting {crc32(sketched)}", _SELF_NESTING_LINKS, _REPEATS)


def _counter_budget(url: str, link: str, shape: str, links: list[str]) -> _Budget | None:
    if _shape(link) != shape:
        return None
    if (
        _PAGING.sub("", link) == _PAGING.sub("", url)
        and len(links) <= 20
        and all(_shape(other) == shape for other in links)
    ):
        return _Budget(f"paging {_PAGING.sub('', url)}", limits.TRAP_PAGING_LINKS, _COUNTER)
    return _Budget(shape, limits.TRAP_COUNTER_LINKS, _COUNTER)


def _shape(url: str) -> str:
    target = target_of(url)
    return url.removesuffix(target) + _VARIABLE.sub("#", target)


def _parameters_of(url: str) -> set[tuple[str, str]]:
    path, _, query = url.partition("?")
    pairs = (pair.partition("=") for pair in query.split("&") if pair)
    return {(f"{path}?{name}", value) for name, _, values in pairs for value in _VALUE_SEPARATOR.split(values)}


def _year(target: str) -> int | None:
    found = _YEAR.search(target)
    return int(found[1]) if found else None


def _this_year() -> int:
    return time.gmtime().tm_year


def _is_dated(target: str) -> bool:
    """Whether the URL names a stretch of time, rather than an article published in one."""
    if _SERIAL.search(target):
        return False
    if _CALENDAR_STEP.search(target):
        return True
    year = _YEAR.search(target)
    return year is not None and not _SLUG_AFTER_DATE.search(_VARIABLE.sub("0", target[year.start() :]))


def _repeats_itself(url: str) -> bool:
    path = target_of(url).partition("?")[0]
    segments = path.count("/")
    if segments < 3:
        return False
    if segments > limits.TRAP_PATH_SEGMENTS:
        return True
    # Three in a row are honest: a module, its class and its constructor.
    return any(not _is_ordinal(run[1][1:]) for run in _REPEATED_SEGMENTS.finditer(path))


def _links_to_own_kind(url: str, links: list[str]) -> bool:
    """Whether a link differs from the URL only by numbers."""
    if not _DIGIT.search(target_of(url)):
        return False
    own, *others = "\n".join([url, *links]).encode().translate(None, b"0123456789").split(b"\n")
    return own in others


def _nests_in_itself(url: str, links: list[str]) -> bool:
    """Whether a page in `…/x/` links into `…/x/x/`, as a relative link on a catch-all route does."""
    folder = folder_of(url)
    name = folder[:-1].rpartition("/")[2]
    return not _is_ordinal(name) and f"\n{folder}{name}/" in "\n".join(["", *links])


def _is_ordinal(segment: str) -> bool:
    """Numbers and letters repeat honestly in a path, as in `/1/1/` and `/a/a/`."""
    return len(segment) == 1 or segment.isdigit()
