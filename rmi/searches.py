"""Searches and link lists as clients see them. The JSON routes and `--json` print these records as they are."""

from typing import Literal

from msgspec import Struct

Sort = Literal["relevance", "links"]


class SearchRequest(Struct, frozen=True):
    words: str
    page: int = 1
    sort: Sort = "relevance"
    prefix: bool = False
    """The last word may be unfinished. For search-as-you-type."""
    submitted: bool = True
    """A person asked for this search, so its first page counts among the top searches. False for keystrokes."""
    guest: bool = False
    """Answer as if no private crawl existed."""


class Result(Struct, frozen=True):
    url: str
    title: str
    snippet: str
    highlights: list[tuple[int, int]]
    """Character offsets into the snippet: start, and end exclusive."""
    inbound_links: int
    anchor: str | None = None
    """The URL fragment of the snippet's section, not yet percent-encoded."""


class SearchReply(Struct, frozen=True, omit_defaults=True):
    total: int
    page: int
    pages: int
    took_ms: float
    corrected: str | None
    relaxed: bool
    partial: bool
    results: list[Result]
    flags: list[str] = []
    """Words with a minus that were searched for as the flags of a command, rather than excluded. Absent if none."""


class LinkList(Struct, frozen=True):
    total: int
    page: int
    pages: int
    urls: list[str]


class Passage(Struct, frozen=True):
    """The part of a page that best answers a question."""

    url: str
    title: str
    text: str
    anchor: str | None = None
