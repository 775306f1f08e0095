"""The values that finish `site:`, `type:` and `lang:`, listed below the search box."""

from collections.abc import Hashable

from textual.content import Content

from googol_tui.console import theme
from googol_tui.console.remote import Remote
from googol_tui.console.search.facets import count_facets
from googol_tui.console.search.operators import Unfinished
from googol_tui.console.widgets.rows import Rows
from rmi.searches import FacetCount, SearchRequest

_COLUMNS = 56


class Completions(Rows[FacetCount], can_focus=False):
    """The search box keeps the focus, and passes on the keys."""

    def __init__(self, remote: Remote) -> None:
        super().__init__()
        self._remote = remote
        self._typed: Unfinished | None = None

    async def offer(self, typed: Unfinished | None) -> None:
        """Each count is that of the pages that the rest of the query finds."""
        if typed == self._typed:
            return
        values = []
        if typed:
            facets = await count_facets(self._remote, SearchRequest(f"{typed.before}{typed.after}".strip()))
            values = [count for count in getattr(facets, typed.facet) if typed.value in count.value]
            values.sort(key=lambda count: (count.value != typed.value, not count.value.startswith(typed.value)))
        self._typed = typed
        self.show(values, keep=False)
        self.display = bool(values)

    def close(self) -> None:
        self._typed, self.display = None, False
        self.show(())

    def standing_in(self, typed: Unfinished | None) -> str | None:
        """The query with the marked value, if the user marked it or the typed value would find nothing."""
        if not typed or typed != self._typed or not self.current:
            return None
        finds_pages = any(f".{count.value}".endswith(f".{typed.value}") for count in self.rows)
        return typed.finished(self.current.value)[0] if self.cursor or not finds_pages else None

    def draw(self, row: FacetCount, line: int, width: int) -> Content:
        name = theme.text(self._typed.operator if self._typed else "", theme.MUTED) + theme.text(row.value)
        keys = theme.hint("   `tab` completes" if row is self.current else "")
        return theme.justified(name, theme.number(row.count, "bold"), min(width, _COLUMNS)) + keys

    def identity(self, row: FacetCount) -> Hashable:
        return row.value
