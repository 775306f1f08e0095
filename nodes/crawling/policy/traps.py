"""Detects crawler traps: catch-all routes, calendars, filter combinations and counters.

It runs with the frontier, in the gateway and in site tools. A URL's form alone proves little, since real sites number
and date their pages too. So most rules are budgets that only links from stale pages spend, and that pages with new
text refund. A page is stale when every word pair in its signature has been seen before in the crawl.
"""

import re
from array import array
from collections import Counter
from typing import NamedTuple
from zlib import crc32

from nodes.crawling.policy.trap_signature import (
    PAGING,
    VARIABLE,
    is_dated,
    is_ordinal,
    nests_in_itself,
    this_year,
    year_in,
)
from nodes.crawling.urls import folder_of, origin_of, target_of
from rmi.limits import fetching as limits
from rmi.visits import Fetched, Skipped

_IDENTIFIER = re.compile(r"(?:id|page|\bp)=\d", re.I)
_REPEATED_SEGMENTS = re.compile(r"((?:/[^/]*){1,4})\1\1\1(?=/|$)")
_VALUE_SEPARATOR = re.compile(r"[,+|]|%2C|%7C")


def _trap(what: str) -> Skipped:
    return Skipped("trap", f"It looks like a crawler trap: {what}. If it is a real page, start a crawl at it.")


_REPEATS = _trap("its path repeats itself or is endlessly deep")
_COPIES = _trap("it was found only on one of many copies of the same page")
_CALENDAR = _trap("a calendar that goes on with nothing new on its pages")
_FILTERS = _trap("one of endless combinations of filters that show nothing new")
_COUNTER = _trap("numbered pages that go on with nothing new on them")


class _Budget(NamedTuple):
    key: str
    size: int
    refusal: Skipped


class Traps:
    """What one crawl has learnt of its sites. A full table is emptied, which can only let more links through."""

    def __init__(self) -> None:
        self._pairs: set[int] = set()
        self._spent: Counter[str] = Counter()
        self._copies: Counter[int] = Counter()
        self._found_on_copy: dict[str, int] = {}
        self._dated_shapes: dict[str, bool] = {}
        self._parameters: set[tuple[str, str]] = set()
        self._children: set[str] = set()

    def screen(self, url: str, page: Fetched, duplicate: bool, links: list[str]) -> dict[str, Skipped]:
        """Those of a fetched page's new links that lead into a trap. A page with none may still earn a refund."""
        self._forget_if_full()
        parent = self._found_on_copy.pop(url, None)
        if parent is not None and not duplicate:
            # Copies that lead to real pages, as those of a gallery with no words do, are not a trap.
            self._copies.pop(parent, None)
        if duplicate and links and self._is_one_copy_too_many(page.fingerprint, links, chained=parent is not None):
            return dict.fromkeys(links, _COPIES)
        refused = {link: _REPEATS for link in links if _repeats_itself(link)}
        if not page.signature:
            return refused
        shape = _shape(url)
        dated = self._is_calendar(url, shape)
        stale = self._is_stale(url, shape, page.signature)
        nests = stale and nests_in_itself(url, page.links)
        for link in links:
            budgets = (
                self._calendar_budget(link, stale) if dated else None,
                self._query_budget(url, link, stale),
                self._path_budget(url, link, stale),
                _nesting_budget(url, link, page.signature) if nests else None,
                _counter_budget(url, link, shape, links) if stale else None,
            )
            if link in refused or not (budget := next(filter(None, budgets), None)):
                continue
            if self._spent[budget.key] >= budget.size:
                refused[link] = budget.refusal
            else:
                self._spent[budget.key] += 1
        return refused

    def _forget_if_full(self) -> None:
        for kept in vars(self).values():
            if len(kept) > limits.TRAP_MEMORY:
                kept.clear()

    def _is_one_copy_too_many(self, fingerprint: int, links: list[str], chained: bool) -> bool:
        self._copies[fingerprint] += 1
        if self._copies[fingerprint] > (limits.TRAP_CHAINED_COPIES if chained else limits.TRAP_COPIES):
            return True
        self._found_on_copy.update(dict.fromkeys(links, fingerprint))
        return False

    def _is_stale(self, url: str, shape: str, signature: bytes) -> bool:
        known = len(self._pairs)
        self._pairs.update(array("I", signature))
        if len(self._pairs) == known:
            return True
        for key in {shape, f"paging {PAGING.sub('', url)}", url.partition("?")[0]} & self._spent.keys():
            self._spent[key] = max(0, self._spent[key] - limits.TRAP_REFUND)
        return False

    def _is_calendar(self, url: str, shape: str) -> bool:
        """The first URL of a shape decides, so that a counter passing through 2024 stays a counter."""
        if shape not in self._dated_shapes:
            year = year_in(url)
            self._dated_shapes[shape] = is_dated(url) and (year is None or 1970 <= year <= this_year() + 20)
        return self._dated_shapes[shape] and is_dated(url)

    def _calendar_budget(self, link: str, stale: bool) -> _Budget | None:
        shape = _shape(link)
        if not self._is_calendar(link, shape):
            return None
        if stale:
            return _Budget(shape, limits.TRAP_CALENDAR_LINKS, _CALENDAR)
        year = year_in(link)
        if year and not 1900 <= year <= this_year() + 5:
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
            accumulates = adds and count >= limits.TRAP_MANY_FILTERS and not PAGING.search(link)
            return _Budget(f"many {path}", limits.TRAP_ADDED_FILTER_LINKS, _FILTERS) if accumulates else None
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
        numbered = is_ordinal(name) and link.count("/") < limits.TRAP_NUMBERED_LEVELS
        if stale and not numbered and all(f"{page.rsplit('/', up)[0]}/{name}" in self._children for up in (1, 2)):
            return _Budget(f"path {origin_of(url)}", limits.TRAP_FILTER_LINKS, _FILTERS)
        return None


def _nesting_budget(url: str, link: str, signature: bytes) -> _Budget | None:
    if not link.startswith(folder_of(url)):
        return None
    return _Budget(f"nesting {crc32(signature)}", limits.TRAP_NESTING_LINKS, _REPEATS)


def _counter_budget(url: str, link: str, shape: str, links: list[str]) -> _Budget | None:
    if _shape(link) != shape:
        return None
    if (
        PAGING.sub("", link) == PAGING.sub("", url)
        and len(links) <= limits.TRAP_PAGER_LINKS
        and all(_shape(other) == shape for other in links)
    ):
        return _Budget(f"paging {PAGING.sub('', url)}", limits.TRAP_PAGING_LINKS, _COUNTER)
    return _Budget(shape, limits.TRAP_COUNTER_LINKS, _COUNTER)


def _shape(url: str) -> str:
    """The URL with its numbers, ids and month names blanked."""
    target = target_of(url)
    return url.removesuffix(target) + VARIABLE.sub("#", target)


def _parameters_of(url: str) -> set[tuple[str, str]]:
    path, _, query = url.partition("?")
    pairs = (pair.partition("=") for pair in query.split("&") if pair)
    return {(f"{path}?{name}", value) for name, _, values in pairs for value in _VALUE_SEPARATOR.split(values)}


def _repeats_itself(url: str) -> bool:
    path = target_of(url).partition("?")[0]
    segments = path.count("/")
    if segments < 3:
        return False
    if segments > limits.TRAP_PATH_SEGMENTS:
        return True
    # Three in a row occur on real sites: a module, its class and its constructor.
    return any(not is_ordinal(run[1][1:]) for run in _REPEATED_SEGMENTS.finditer(path))
