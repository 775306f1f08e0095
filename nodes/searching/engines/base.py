"""What a barrel needs of a text index, and the plans that it hands to one."""

from collections.abc import Callable, Sequence
from math import log1p
from typing import Protocol

from msgspec import Struct

from nodes.searching.analysis.schema import GAP, Entry, Field
from rmi.journal import Position


class Tokens(Struct, frozen=True):
    """One token, or several in a row. Scores BM25 with the weight in the place of its inverse document frequency."""

    field: Field
    tokens: tuple[str, ...]
    weight: float = 1.0


class Prefix(Struct, frozen=True):
    """Any token that begins so. Scores one."""

    field: Field
    text: str


class Among(Struct, frozen=True):
    """The pages with these ids. Scores nothing."""

    ids: Sequence[int]


class Flat(Struct, frozen=True):
    """Gives every match of the plan the same score."""

    plan: "Plan"
    score: float = 0.0


class Group(Struct, frozen=True):
    """Sums the scores of its plans. Without a `must`, one `should` has to match; without either, nothing does."""

    must: Sequence["Plan"] = ()
    should: Sequence["Plan"] = ()
    must_not: Sequence["Plan"] = ()


Plan = Tokens | Prefix | Among | Flat | Group
EVERY_PAGE: Plan = Flat(Tokens("text", (GAP,)))


def rarity(holding: int, pages: int) -> float:
    """BM25's inverse document frequency."""
    return log1p((max(pages - holding, 0) + 0.5) / (holding + 0.5))


class Engine(Protocol):
    """One partition's pages. One thread writes while many read."""

    name: str

    def holds(self, receipt: str) -> bool:
        """Whether all is still there for which a commit gave this receipt."""

    def join(self, start: Position, goes_on: Callable[[Position], bool]) -> None:
        """See `Index.join`."""

    def write(self, entries: Sequence[Entry], removed: Sequence[int], seq: int) -> None: ...

    def commit(self, position: Position) -> str:
        """Makes what was written durable and searchable, and returns a receipt."""

    def clear(self) -> None: ...

    def close(self) -> None: ...

    def size_bytes(self) -> int: ...

    def search(self, plan: Plan, most: int) -> tuple[int, list[float], list[int]]:
        """How many pages match, and the scores and ids of the best. Which of equal matches come is not defined."""

    def count(self, plan: Plan) -> int: ...

    def frequencies(self, field: Field, tokens: Sequence[str]) -> list[int]:
        """About how many pages hold each."""

    def stored(self, ids: Sequence[int]) -> dict[int, bytes]: ...

    def forms(self, prefix: str, most: int, within: Plan | None = None) -> list[tuple[str, int]]:
        """The commonest tokens of the `forms` field that begin so, and how many pages hold each.

        Without a plan to count within, pages that were lately deleted may still count.
        """

    def neighbours(self, form: str, edits: int) -> list[tuple[str, int]]:
        """Tokens of the `forms` field within so many edits, and about how many pages hold each."""
