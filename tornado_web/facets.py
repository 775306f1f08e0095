"""The result page's filters, in the web server: those in force, and the facets' links that narrow a search."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from msgspec.structs import replace

from rmi.dates import DATE_FILTERS, first_day
from rmi.queries import FILTER_KINDS, FILTER_OPERATORS
from rmi.searches import SearchReply, SearchRequest

_HEADINGS = {"site": "Site", "type": "Type", "lang": "Language", "year": "Year"}
_PHRASE_OR_OPERATOR = re.compile(rf'"[^"]*"|(?<!\S)(?:OR\s+)?(?i:({"|".join(FILTER_OPERATORS)})):([^\s"]+)\s*')


class FilterLink(NamedTuple):
    kind: str
    value: str
    changes: dict[str, Any]
    """The parameters that following the link replaces."""
    matches: int = 0

    @property
    def label(self) -> str:
        if self.kind in DATE_FILTERS:
            return f"{'from' if self.kind == 'after' else 'before'} {self.value}"
        return self.value.upper() if self.kind == "type" else self.value


def active_filters(request: SearchRequest) -> Iterator[FilterLink]:
    """A link that removes each filter."""
    year = "".join(request.after[:1])
    whole_year = len(year) == 4 and year.isdecimal() and _only("year", year) == _dates(request)
    for kind in FILTER_KINDS:
        if not (whole_year and kind in DATE_FILTERS):
            values = getattr(request, kind)
            for value in values:
                yield FilterLink(kind, value, {kind: tuple(other for other in values if other != value)})
    if whole_year:
        yield FilterLink("year", year, {"after": (), "before": ()})


def facet_links(request: SearchRequest, reply: SearchReply) -> Iterator[tuple[str, list[FilterLink]]]:
    """Each facet's heading and links. A value that every match has would narrow nothing, and is left out."""
    request = _without_operators(request)
    kept = {name: getattr(request, name) for name in ("words", *FILTER_KINDS)}
    for kind, heading in _HEADINGS.items():
        counts = getattr(reply.facets, kind) if reply.facets else []
        if links := [
            FilterLink(kind, facet.value, kept | _narrowed(request, kind, facet.value), facet.count)
            for facet in counts
            if facet.count < reply.total
        ]:
            yield heading, links


def _without_operators(request: SearchRequest) -> SearchRequest:
    """With typed filters as parameters. Left in the words, they would be alternatives to a facet's value."""
    filters: dict[str, Any] = {kind: getattr(request, kind) for kind in FILTER_KINDS}

    def move(found: re.Match[str]) -> str:
        kind = FILTER_OPERATORS[found[1].lower()] if found[1] else None
        if not kind or (kind in DATE_FILTERS and not first_day(found[2])):
            return found[0]
        filters[kind] += (found[2],)
        return ""

    words = _PHRASE_OR_OPERATOR.sub(move, request.words).strip()
    return replace(request, words=words, **filters)


def _narrowed(request: SearchRequest, kind: str, value: str) -> dict[str, tuple[str, ...]]:
    """A filter that is narrower than the value stays, such as a folder of the site or a month of the year."""
    changes = _only(kind, value)
    if kind == "site":
        return {"site": tuple(site for site in request.site if site.startswith(f"{value}/")) or (value,)}
    if kind == "year":
        changes["after"] = (max(value, min(request.after, default=value)),)
        changes["before"] = (min(*changes["before"], max(request.before, default="9999")),)
    return changes


def _only(kind: str, value: str) -> dict[str, tuple[str, ...]]:
    return {"after": (value,), "before": (str(int(value) + 1),)} if kind == "year" else {kind: (value,)}


def _dates(request: SearchRequest) -> dict[str, tuple[str, ...]]:
    return {"after": request.after, "before": request.before}
