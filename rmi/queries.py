"""What the gateway asks of a barrel's index."""

from typing import Literal, Protocol

from msgspec import Struct

from rmi.documents import Document
from rmi.searches import LinkList, Passage, Result, Sort

ClauseKind = Literal["words", "phrase", "prefix", "url", "site", "type"]


class Clause(Struct, frozen=True, array_like=True):
    """One condition of a query. Its text is as typed, and each barrel expands it from its own vocabulary."""

    kind: ClauseKind
    text: str
    start: int = 0
    """Where the text begins in the query."""
    in_title: bool = False


class Query(Struct, frozen=True, array_like=True):
    required: list[list[Clause]]
    """A page matches one clause of each list."""
    excluded: list[Clause] = []
    relaxed: bool = False
    """Some of the words suffice. Filters and exclusions still apply."""
    guest: bool = False
    """Answer as if no private page existed."""


class Hit(Struct, frozen=True, array_like=True, order=True, gc=False):
    """A match. The greater hit comes first, before rescoring by links."""

    score: float
    """Of the page's own text. Zero in a search by links."""
    inbound: int
    id: int
    anchor_votes: int = 0
    """How many pages link to it with the query as the anchor text."""
    hub: bool = False
    """Its text is mostly links, as a table of contents is."""


class Matches(Struct, frozen=True, array_like=True):
    total: int
    hits: list[Hit]
    unseen: list[str] = []
    """The query's words that no page has as typed, though other inflections may match."""


class ResultPage(Struct, frozen=True, array_like=True):
    total: int
    results: list[Result]
    unseen: list[str] = []


class Spelling(Struct, frozen=True, array_like=True):
    pages: int
    """How many pages have the word in some inflection."""
    seen: bool
    """Some page has it as typed."""
    neighbours: list[tuple[str, int]]
    """Words that it may be a typo of, with their document frequencies."""


class BarrelQueries(Protocol):
    """Every barrel has the whole link graph, and the text of its own partition."""

    def search(self, query: Query, sort: Sort, start: int, stop: int) -> ResultPage:
        """A whole search in one call, for a cluster of one partition."""

    def find(self, query: Query, sort: Sort, stop: int) -> Matches:
        """All of this partition's matches that may end up among the first `stop`."""

    def show(self, query: Query, ids: list[int]) -> list[Result]:
        """Results with snippets, for those of the pages that are still here."""

    def passages(self, query: Query, ids: list[int]) -> list[Passage]: ...

    def spell(self, words: list[str], guest: bool) -> list[Spelling]: ...

    def complete(self, prefix: str, within: Query) -> list[tuple[str, float]]:
        """Words or compounds with this prefix on the pages that match, each with how likely it is meant."""

    def backlinks(self, url: str, page: int, guest: bool) -> LinkList: ...

    def outlinks(self, url: str, page: int, guest: bool) -> LinkList: ...

    def document(self, url: str, guest: bool) -> Document | None:
        """The page that the URL names or is an alias of, if this partition has its text."""
