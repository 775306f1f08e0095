"""What people searched for, as clients see it. Nothing here says who searched."""

import csv
import io
import re
from typing import Literal, Protocol

from msgspec import Struct

from rmi.limits.search_log import LISTED_QUERIES
from rmi.searches import SearchRequest

DEFAULT_SECONDS = 30 * 86400.0
_FORMULA_START = re.compile(r'(^|;)(?=[\s"]*[-+=@])')
"""Also after a semicolon, where a spreadsheet that splits lines at semicolons begins a cell."""


class LoggedQuery(Struct, frozen=True):
    query: str
    count: int
    results: int | None
    """How many pages it found the last time. None for a search from before the log existed."""
    clicks: int


class Period(Struct, frozen=True):
    start: str
    """ISO 8601, in UTC."""
    searches: int
    no_results: int
    clicks: int


class SearchReport(Struct, frozen=True):
    """Each list of queries has the most frequent first."""

    searches: int
    no_results: int
    clicks: int
    step: Literal["hour", "day"]
    timeline: list[Period]
    """Oldest first, with no gaps."""
    top: list[LoggedQuery]
    without_results: list[LoggedQuery]
    """Those that found nothing the last time."""
    without_clicks: list[LoggedQuery]
    """Those that found pages, of which none was opened."""


def as_csv(queries: list[LoggedQuery]) -> str:
    """Text is always quoted, and gets a leading apostrophe where a spreadsheet would take it for a formula."""
    file = io.StringIO()
    csv.writer(file).writerow(LoggedQuery.__struct_fields__)
    csv.writer(file, quoting=csv.QUOTE_NONNUMERIC).writerows(
        (_FORMULA_START.sub(r"\1'", logged.query), logged.count, logged.results, logged.clicks) for logged in queries
    )
    return file.getvalue()


class SearchLogs(Protocol):
    """The search log. `search` itself records the first page of each submitted search."""

    def search_report(self, seconds: float = DEFAULT_SECONDS, limit: int = LISTED_QUERIES) -> SearchReport:
        """The searches of the last `seconds`, with `limit` queries in each list. Counts are kept by the hour."""

    def record_search(self, request: SearchRequest, results: int) -> None:
        """Counts a search that was made as the user typed, once it is finished. A repeat counts again."""

    def record_click(self, request: SearchRequest) -> None:
        """Counts that a result was opened, if its words were searched for in the last day. A repeat counts again."""
