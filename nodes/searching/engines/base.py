"""The interface of a text engine, and the query plans that it runs. Used in barrels.

An engine indexes each page in one of two tiers, which share no vocabulary and no scoring statistics. A guest's query
runs on the public tier alone, so a private page cannot affect the answer.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from math import log1p
from typing import Literal, Protocol

from msgspec import Struct

from nodes.searching.analysis.schema import GAP, AnalyzedPage, Field
from rmi.journal import Position
from rmi.pages import Audience

Tier = Literal["public", "private"]
TIERS: tuple[Tier, ...] = ("public", "private")
TIER_OF: dict[Audience, Tier] = {"everyone": "public", "guests": "public", "readers": "private"}
"""A page for nobody is stored but not indexed."""


class Terms(Struct, frozen=True, gc=False):
    """Any of the tokens, scored as one word: the best BM25 among them, with `weight` in place of the IDF."""

    field: Field
    tokens: Sequence[str]
    weight: float = 1.0


class Phrase(Struct, frozen=True, gc=False):
    """The tokens in a row. Scores BM25 with `weight` in place of the IDF."""

    field: Field
    tokens: Sequence[str]
    weight: float = 1.0


class Prefix(Struct, frozen=True, gc=False):
    """Any token with this prefix. Scores one."""

    field: Field
    text: str


class IdFilter(Struct, frozen=True, gc=False):
    """The pages with these ids. Scores zero."""

    ids: Sequence[int]


class DateRange(Struct, frozen=True, gc=False):
    """The pages whose date key is at least `first` and less than `end`. Scores zero."""

    first: int
    end: int


class ConstantScore(Struct, frozen=True, gc=False):
    """Gives every match of the plan the same score."""

    plan: "Plan"
    score: float = 0.0


class DisMax(Struct, frozen=True, gc=False):
    """Any of the plans, with the best of their scores."""

    plans: Sequence["Plan"]


class Boolean(Struct, frozen=True, gc=False):
    """Sums the scores of its plans. Without a `must`, one `should` has to match; without either, nothing matches."""

    must: Sequence["Plan"] = ()
    should: Sequence["Plan"] = ()
    must_not: Sequence["Plan"] = ()


Plan = Terms | Phrase | Prefix | IdFilter | DateRange | ConstantScore | DisMax | Boolean
MATCH_ALL: Plan = ConstantScore(Terms("text", (GAP,)))
GUESTS_ONLY = "audience=guests"
"""The tag of the public tier's pages that readers do not see."""


def idf(frequency: int, pages: int) -> float:
    """BM25's inverse document frequency."""
    return log1p((max(pages - frequency, 0) + 0.5) / (frequency + 0.5))


class StoredText(Struct, frozen=True, array_like=True, gc=False):
    """One variant in the document store."""

    key: int
    id: int
    audience: Audience
    blob: bytes


class Write(Struct, frozen=True, gc=False):
    """Stores a page under a variant's key. Without a page, removes that variant."""

    key: int
    audience: Audience = "nobody"
    page: AnalyzedPage | None = None


class Searcher(Protocol):
    """Read access to committed pages, for any number of threads."""

    def search(self, plan: Plan, most: int) -> tuple[int, list[float], list[int]]:
        """The number of matches, and the scores and ids of the best. The choice among ties is not defined."""

    def newest(self, plan: Plan, most: int) -> tuple[int, list[int], list[int]]:
        """As `search`, with the date keys in place of the scores."""

    def count(self, plan: Plan) -> int: ...

    def frequencies(self, field: Field, tokens: Sequence[str]) -> list[int]:
        """Each token's document frequency. Large ones may be estimates."""

    def terms(self, field: Field, prefix: str, most: int, within: Plan | None = None) -> list[tuple[str, int]]:
        """The commonest tokens with this prefix, with their document frequencies among the plan's matches."""

    def lookup(self, field: Field, prefixes: Collection[str]) -> list[str]:
        """The tokens with any of the prefixes, each of which has few. Those of deleted pages may be included."""

    def neighbours(self, word: str, edits: int) -> list[tuple[str, int]]:
        """The words of the text within an edit distance, with their document frequencies."""


class Engine(Protocol):
    """The text of one partition. One thread writes while many read."""

    def has_commit(self, receipt: str) -> bool:
        """Whether the data of the commit that returned this receipt is still there."""

    def join(self, start: Position, goes_on: Callable[[Position], bool]) -> None:
        """See `Index.join`."""

    def write(self, writes: Sequence[Write], seq: int) -> None: ...

    def latest(self, keys: Sequence[int]) -> Iterator[StoredText]:
        """Stored variants by key, uncommitted writes included. Only for the writing thread."""

    def commit(self, position: Position) -> str:
        """Makes the writes durable and searchable, and returns a receipt."""

    def compact(self) -> None:
        """Rearranges the committed pages so that queries are quicker. Answers stay the same."""

    def purge(self) -> Iterator[None]:
        """Erases removed pages from the files, one bounded step at a time. Writes may be committed between steps."""

    def clear(self) -> None: ...

    def close(self) -> None: ...

    def remote_bytes(self) -> int:
        """The size of what the engine keeps outside the barrel's folder."""

    def searcher(self, tier: Tier) -> Searcher: ...

    def stored(self, ids: Sequence[int], audiences: Collection[Audience]) -> list[StoredText]:
        """The committed variants of these pages that have one of the audiences."""
