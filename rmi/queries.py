"""What the gateway asks of a barrel's index."""

from typing import Literal, Protocol, get_args

from msgspec import Struct

from rmi.documents import IndexedPage
from rmi.searches import LinkList, Result, Sort
from rmi.vectors import Meaning

FilterKind = Literal["site", "type", "lang", "after", "before"]
FILTER_KINDS: tuple[FilterKind, ...] = get_args(FilterKind)
FILTER_OPERATORS: dict[str, FilterKind] = {kind: kind for kind in FILTER_KINDS} | {"filetype": "type"}
"""The names that a query may write before a colon, and the filter that each stands for."""
ClauseKind = Literal["words", "phrase", "prefix", "url", FilterKind]
FacetCounts = dict[str, int]
"""Matches for each combination of site, type, language and year, as `schema.facet_token` writes it."""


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
    """Some of the words suffice. Phrases, filters and exclusions still apply."""
    guest: bool = False
    """Answer as if no private page existed."""
    synonyms: list[tuple[str, list[str]]] = []
    """Words of the query, each with the words or phrases that may stand for it."""
    pinned: list[str] = []
    """Addresses of pages that come first if they pass the filters and exclusions."""
    weights: list[tuple[str, float]] = []
    """Values of `site:` with the weight of their pages. The first that fits counts, and "" is for the rest."""
    meaning: Meaning | None = None
    least_similarity: float = 1.0
    """In a relaxed search, pages that are this similar to the meaning match too."""
    facets: bool = False
    passages: bool = False
    """Results have long passages in place of snippets."""


class Hit(Struct, frozen=True, array_like=True, order=True, gc=False):
    """A match. The greater hit comes first, before rescoring."""

    score: float
    """Of the page's own text, times its weight. Zero in a search by links, and the date in a search by date."""
    inbound: int
    id: int
    anchor_votes: int = 0
    """How many pages link to it with the query as the anchor text."""
    hub: bool = False
    """Its text is mostly links, as a table of contents is."""
    weight: float = 1.0
    passage_score: float = 0.0
    """In a relaxed search, BM25 of its best passage, up to the 1 of an exact match."""
    exact: bool = False
    """In a relaxed search: the whole query is one of its names, or stands in its text."""
    similarity: float | None = None
    """To the query's meaning. None if it has no vectors."""
    pin: int | None = None
    """Its place among the query's pins."""


class Matches(Struct, frozen=True, array_like=True):
    total: int
    hits: list[Hit]
    only_pinned: int = 0
    """How many of the total are there only because they are pinned."""
    unseen: list[str] = []
    """The query's words that no page has as typed, though other inflections may match."""
    facets: FacetCounts = {}
    results: list[Result] = []
    """From `search`, in place of the hits."""

    @property
    def found(self) -> bool:
        """Whether any page matches, other than by a pin."""
        return self.total > self.only_pinned


class Spelling(Struct, frozen=True, array_like=True):
    pages: int
    """How many pages have the word in some inflection."""
    seen: bool
    """Some page has it as typed."""
    neighbours: list[tuple[str, int]]
    """Words that it may be a typo of, with their document frequencies."""


class BarrelQueries(Protocol):
    """Every barrel has the whole link graph, and the text of its own partition."""

    def search(self, query: Query, sort: Sort, start: int, stop: int) -> Matches:
        """A whole search in one call, for a cluster of one partition."""

    def find(self, query: Query, sort: Sort, stop: int) -> Matches:
        """All of this partition's matches that may end up among the first `stop`."""

    def show(self, query: Query, hits: list[Hit]) -> list[tuple[int, Result]]:
        """The id and the result of each of those pages that is still here."""

    def spell(self, words: list[str], guest: bool) -> list[Spelling]: ...

    def complete(self, prefix: str, within: Query) -> list[tuple[str, float]]:
        """Words or compounds with this prefix on the pages that match, each with how likely it is meant."""

    def backlinks(self, url: str, page: int, guest: bool) -> LinkList: ...

    def outlinks(self, url: str, page: int, guest: bool) -> LinkList: ...

    def document(self, url: str, guest: bool) -> IndexedPage | None:
        """The page that the URL names or is an alias of, if this partition has its text."""
