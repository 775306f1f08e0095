"""Formatting functions for the web server's templates.

Everything here returns plain text, which the templates escape.
"""

import unicodedata
from collections.abc import Iterator
from datetime import date
from urllib.parse import quote, unquote, urlencode

from rmi.searches import Result
from rmi.section_links import section_link

_NEAR_PAGES = 2


def link(path: str, /, **query: object) -> str:
    """Relative, like every link of ours, so that a proxy may publish the server below any path."""
    given = {name: value for name, value in query.items() if value not in (None, ())}
    return f"./{path}?{urlencode(given, doseq=True)}" if given else f"./{path}"


def outward(url: str, anchor: str | None = None) -> str:
    """The target of a link to a crawled page. Only the web's own schemes may be followed."""
    if not url.startswith(("http://", "https://")):
        return "#"
    return section_link(url, anchor)


def readable(url: str) -> str:
    """A URL without its scheme and percent escapes, except those that hide or reorder text."""
    text = unquote(url.removeprefix("https://").removeprefix("http://"))
    if text.isprintable():
        return text
    return "".join(quote(letter) if unicodedata.category(letter)[0] == "C" else letter for letter in text)


def marked(result: Result) -> Iterator[tuple[str, bool]]:
    """The snippet in runs, and whether each is highlighted."""
    position = 0
    for start, end in sorted(result.highlights):
        if end > position:
            yield result.snippet[position:start], False
            yield result.snippet[max(start, position) : end], True
            position = end
    yield result.snippet[position:], False


def day(iso: str) -> str:
    """`2026-03-09` as `9 Mar 2026`."""
    parsed = date.fromisoformat(iso)
    return f"{parsed.day} {parsed:%b %Y}"


def pager(page: int, pages: int) -> Iterator[int | None]:
    """The first page, the last and those near this one, with None for each gap."""
    previous = 0
    for number in sorted({1, pages, *range(page - _NEAR_PAGES, page + _NEAR_PAGES + 1)}):
        if 1 <= number <= pages:
            if number > previous + 1:
                yield None
            yield number
            previous = number
