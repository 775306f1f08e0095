"""A search as the parameters of a URL or the keys of a WebSocket message, read and written in the web server."""

from collections.abc import Callable
from typing import Annotated, Any, get_args

from msgspec import Meta

from rmi.errors import InvalidQuery
from rmi.limits.searching import LARGEST_RESULT_PAGE, RESULTS_PER_PAGE
from rmi.queries import FILTER_KINDS
from rmi.searches import Match, SearchRequest, Sort

Values = Callable[[str], list[str]]
"""All values that were given for a name."""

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


def read_search(values: Values) -> SearchRequest:
    """An empty value counts as not given, as a form sends it."""

    def last(name: str) -> str:
        return "".join(values(name)[-1:]).strip()

    def choice(name: str, *choices: str) -> Any:
        if (typed := last(name).lower() or choices[0]) not in choices:
            raise InvalidQuery(f"{name} must be {', '.join(choices[:-1])} or {choices[-1]}.")
        return typed

    def several(name: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, map(str.strip, values(name)))))

    typing, facets = (last(name).lower() in ("1", "true") for name in ("typing", "facets"))
    return SearchRequest(
        # While the user types, a trailing space says that the last word is complete.
        "".join(values("words")[-1:]) if typing else last("words"),
        whole_number("page", last("page"), 1),
        choice("sort", *get_args(Sort)),
        prefix=typing,
        submitted=not typing,
        match=choice("match", *get_args(Match)),
        limit=whole_number("limit", last("limit"), RESULTS_PER_PAGE, LARGEST_RESULT_PAGE),
        site=several("site"),
        type=several("type"),
        lang=several("lang"),
        after=several("after"),
        before=several("before"),
        facets=facets,
    )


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

    return read_search(values)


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
