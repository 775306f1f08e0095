"""A search as the parameters of a URL or the keys of a WebSocket message, read and written in the web server."""

from typing import Annotated, Any, get_args

from msgspec import Meta

from rmi.errors import InvalidQuery
from rmi.limits.searching import LARGEST_RESULT_PAGE, RESULTS_PER_PAGE
from rmi.queries import FILTER_KINDS
from rmi.searches import Match, SearchRequest, Sort

PARAMETERS: dict[str, Any] = {
    "words": str,
    "page": Annotated[int, Meta(ge=1)],
    "limit": Annotated[int, Meta(ge=1, le=LARGEST_RESULT_PAGE)],
    "sort": Sort,
    "match": Match,
    **dict.fromkeys(FILTER_KINDS, list[str]),
    "facets": bool,
    "typing": bool,
}
_LARGEST_NUMBER = 2**31 - 1
_SORTS, _MATCHES = get_args(Sort), get_args(Match)
_TRUE = ("1", "true")


def read_search(values: dict[str, list[str]]) -> SearchRequest:
    """Takes all the values of each parameter. An empty one counts as not given, as a form sends it."""
    last = {name: given[-1].strip() for name, given in values.items() if given}.get
    typing = last("typing", "").lower() in _TRUE
    filters: dict[str, Any] = {
        kind: tuple(dict.fromkeys(filter(None, map(str.strip, values[kind])))) for kind in values.keys() & FILTER_KINDS
    }
    return SearchRequest(
        # While the user types, a trailing space says that the last word is complete.
        "".join(values.get("words", [])[-1:]) if typing else last("words", ""),
        whole_number("page", last("page", ""), 1),
        _choice("sort", last("sort", ""), _SORTS),
        prefix=typing,
        submitted=not typing,
        match=_choice("match", last("match", ""), _MATCHES),
        limit=whole_number("limit", last("limit", ""), RESULTS_PER_PAGE, LARGEST_RESULT_PAGE),
        facets=last("facets", "").lower() in _TRUE,
        **filters,
    )


def _choice(name: str, typed: str, choices: tuple[str, ...]) -> Any:
    if (chosen := typed.lower() or choices[0]) not in choices:
        raise InvalidQuery(f"{name} must be {', '.join(choices[:-1])} or {choices[-1]}.")
    return chosen


def read_search_message(fields: dict[str, object]) -> SearchRequest:
    if unknown := fields.keys() - PARAMETERS.keys():
        raise InvalidQuery(f"A search has no key {min(unknown)!r:.40}. Its keys are {', '.join(PARAMETERS)}.")

    def values(name: str) -> list[str]:
        given = fields.get(name)
        listed = given if isinstance(given, list) and name in FILTER_KINDS else [] if given is None else [given]
        if not all(isinstance(value, str | int) for value in listed):
            raise InvalidQuery(
                f"{name} must be text or a whole number{', or a list of them' * (name in FILTER_KINDS)}."
            )
        return list(map(str, listed))

    return read_search({name: values(name) for name in fields})


def parameters_of(request: SearchRequest) -> dict[str, Any]:
    """The parameters of the search's first page, without those that have their default."""
    default = SearchRequest("")
    given = ((name, getattr(request, name)) for name in ("words", *FILTER_KINDS, "sort", "match", "limit"))
    return {name: value for name, value in given if value != getattr(default, name)}


def whole_number(name: str, typed: str, default: int, largest: int = _LARGEST_NUMBER) -> int:
    if not typed:
        return default
    if not (typed.isdecimal() and len(typed) <= 10 and 1 <= int(typed) <= largest):
        raise InvalidQuery(f"{name} must be a whole number from 1 to {largest:,}.")
    return int(typed)
