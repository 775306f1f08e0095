"""A list with columns, which stretch or drop out to fit the width."""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from textual.content import Content

from googol_tui.console import theme
from googol_tui.console.widgets.rows import Row, Rows

_GAP = 2


class Column(NamedTuple):
    heading: str
    width: int
    right: bool = False
    stretch: int = 0
    """Its share of the spare width."""
    shown_from: int = 0
    """It is left out of a table that is narrower than this."""


class Table(Rows[Row]):
    COLUMNS: ClassVar[Sequence[Column]]
    header_lines = 1

    def cells(self, row: Row) -> Sequence[Content]:
        """One for each of the columns."""
        raise NotImplementedError

    def draw(self, row: Row, line: int, width: int) -> Content:
        return self._lay_out(self.cells(row), width)

    def draw_header(self, width: int) -> Content:
        return self._lay_out([theme.text(column.heading, theme.MUTED) for column in self.COLUMNS], width)

    def _lay_out(self, cells: Sequence[Content], width: int) -> Content:
        shown = [(column, cell) for column, cell in zip(self.COLUMNS, cells, strict=True) if column.shown_from <= width]
        spare = max(width + _GAP - sum(column.width + _GAP for column, _ in shown), 0)
        shares = sum(column.stretch for column, _ in shown) or 1
        pieces = []
        for column, cell in shown:
            room = column.width + spare * column.stretch // shares
            cell = cell.truncate(room, ellipsis=True)
            padding = room - cell.cell_length
            pieces.append(cell.pad_left(padding) if column.right else cell.pad_right(padding))
        return Content(" " * _GAP).join(pieces)
