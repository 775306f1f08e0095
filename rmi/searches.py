"""Searches and link lists as clients see them. The JSON routes and `--json` print these records as they are."""

from typing import Literal

from msgspec import Struct

from rmi.limits.searching import RESULTS_PER_PAGE

Sort = Literal["relevance", "links", "date"]
Match = Literal["auto", "all", "any"]


class SearchRequest(Struct, frozen=True, omit_defaults=True):
    """The filters are the operators of the same names. Several values of one filter mean any of them."""

    words: str
    """May be empty if there is a filter, or to count the facets of all pages."""
    page: int = 1
    sort: Sort = "relevance"
    prefix: bool = False
    """The last word may be unfinished. For search-as-you-type."""
    submitted: bool = True
    """A person asked for this search, so its first page counts among the top searches. False for keystrokes."""
    guest: bool = False
    """Answer as if no private crawl existed."""
    match: Match = "auto"
    """`all` demands every word, and `any` at least one. Neither corrects or uses meaning, nor `all` any curation."""
    limit: int = RESULTS_PER_PAGE
    site: tuple[str, ...] = ()
    type: tuple[str, ...] = ()
    lang: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    """A year, month or day, such as `2026-03`: pages dated from its beginning on."""
    before: tuple[str, ...] = ()
    """Pages dated before its beginning. The year 2025 is therefore after `2025` and before `2026`."""
    facets: bool = False


class Result(Struct, frozen=True):
    url: str
    title: str
    snippet: str
    highlights: list[tuple[int, int]]
    """Character offsets into the snippet: start, and end exclusive."""
    inbound_links: int
    anchor: str | None = None
    """The URL fragment of the snippet's section, not yet percent-encoded."""
    type: str = "html"
    date: str | None = None
    """As YYYY-MM-DD."""
    section: str | None = None
    """The heading of the snippet's section."""
    pinned: bool = False
    site_name: str | None = None
    """The name that the site repeats in its pages' titles. It is not part of `title`."""

    @property
    def subtitle(self) -> str | None:
        """The section's heading, unless the title already begins with those words."""
        return None if f"{self.title} ".startswith(f"{self.section} ") else self.section


class FacetCount(Struct, frozen=True):
    value: str
    count: int


class Facets(Struct, frozen=True):
    """Counts over all matches. Years are listed newest first, and the others commonest first."""

    site: list[FacetCount] = []
    type: list[FacetCount] = []
    lang: list[FacetCount] = []
    year: list[FacetCount] = []


class SearchReply(Struct, frozen=True, omit_defaults=True):
    total: int
    page: int
    pages: int
    took_ms: float
    corrected: str | None
    """The words that were searched for, if those typed had an evident typo or found nothing."""
    relaxed: bool
    """Results need not have every word."""
    partial: bool
    results: list[Result]
    flags: list[str] = []
    """Words with a minus that were searched for as the flags of a command, rather than excluded. Absent if none."""
    suggestion: str | None = None
    """A correction that is only offered, because the typed words may be right. Absent if none."""
    facets: Facets | None = None
    """Absent unless asked for."""


class LinkList(Struct, frozen=True, omit_defaults=True):
    total: int
    page: int
    pages: int
    urls: list[str]
    partial: bool
    """Never true, since every barrel has the whole link graph."""
    unindexed: list[str] = []
    """Those of the URLs that lead to no indexed page. Absent if none."""


class Passage(Struct, frozen=True):
    """The part of a page that best answers a question."""

    url: str
    title: str
    text: str
    anchor: str | None = None
    section: str | None = None
