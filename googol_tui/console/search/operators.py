"""Reads and changes the operators in the search box, whose text is the only state of a search's filters."""

import re
from typing import Literal, NamedTuple

from rmi.queries import FILTER_OPERATORS

Facet = Literal["site", "type", "lang", "year"]

_FACETS: dict[str, Facet] = {
    name: "year" if kind == "after" or kind == "before" else kind for name, kind in FILTER_OPERATORS.items()
}
_COMPLETED = [name for name, facet in _FACETS.items() if facet != "year"]
_PHRASE_OR_OPERATOR = re.compile(rf'"[^"]*"|(?<!\S)(?P<name>{"|".join(_FACETS)}):\S+ *', re.IGNORECASE)
_UNFINISHED = re.compile(rf"(?<!\S)(-?({'|'.join(_COMPLETED)}):)(\S*)$", re.IGNORECASE)


def operators_for(facet: Facet, value: str) -> list[str]:
    return [f"after:{value}", f"before:{int(value) + 1}"] if facet == "year" else [f"{facet}:{value}"]


def is_chosen(text: str, facet: Facet, value: str) -> bool:
    typed = {found[0].strip().lower() for found in _PHRASE_OR_OPERATOR.finditer(text)}
    return typed.issuperset(operators_for(facet, value))


def narrowed(text: str, facet: Facet, value: str | None) -> str:
    """The text with that one value of the facet, or with none. It goes first, since the last word may be unfinished."""
    rest = _PHRASE_OR_OPERATOR.sub(lambda m: "" if m["name"] and _FACETS[m["name"].lower()] == facet else m[0], text)
    return " ".join([*operators_for(facet, value), rest]) if value else rest


class Unfinished(NamedTuple):
    """An operator whose value is being typed, and the text around it."""

    before: str
    operator: str
    facet: Facet
    value: str
    after: str

    def finished(self, value: str) -> tuple[str, int]:
        """The whole text with that value, and where the cursor goes."""
        start = f"{self.before}{self.operator}{value} "
        return start + self.after.lstrip(), len(start)


def unfinished_operator(text: str, cursor: int) -> Unfinished | None:
    found = _UNFINISHED.search(text[:cursor])
    if not found or text[cursor : cursor + 1].strip() or text.count('"', 0, cursor) % 2:
        return None
    return Unfinished(text[: found.start()], found[1], _FACETS[found[2].lower()], found[3].lower(), text[cursor:])
