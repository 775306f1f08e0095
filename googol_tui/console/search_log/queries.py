"""A list of logged queries."""

from collections.abc import Hashable, Sequence
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content

from googol_tui.console import theme
from googol_tui.console.widgets.table import Column, Table
from rmi.search_log import LoggedQuery


class Queries(Table[LoggedQuery]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "choose", "Search", tooltip="Run this search")]
    COLUMNS = (
        Column("Query", 10, stretch=1),
        Column("Times", 6, right=True),
        Column("Results", 7, right=True),
        Column("Clicks", 6, right=True),
    )

    def cells(self, row: LoggedQuery) -> Sequence[Content]:
        results = Content() if row.results is None else theme.number(row.results)
        return theme.text(row.query), theme.number(row.count, "bold"), results, theme.number(row.clicks)

    def text_of(self, row: LoggedQuery) -> str:
        return row.query

    def identity(self, row: LoggedQuery) -> Hashable:
        return row.query

    def action_choose(self) -> None:
        if logged := self.current:
            self.call_next(self.app.run_action, ("app", "search_for", (f"{logged.query} ",)))
