"""Lays out a table in a given width."""

from collections.abc import Iterator
from itertools import zip_longest
from math import ceil

from rich.cells import cell_len

from googol_tui.console.reader.blocks import Block
from googol_tui.console.reader.lines import Line, Piece, wrap
from rmi.documents import CELL, ROW

_BAR, _CROSS = " │ ", "─┼─"
_NARROWEST_COLUMN = 8
_MOST_CELLS = 0.9


def table_lines(text: str, cells: list[Block], width: int) -> Iterator[Line]:
    rows: list[list[Block]] = []
    for cell in cells:
        if cell.code == ROW or not rows:
            rows.append([])
        rows[-1].append(cell)
    widths = _column_widths(text, rows, width)
    rule = (Piece(_CROSS.join("─" * column for column in widths or [width])),)
    drawn = [_side_by_side(text, row, widths) if widths else _stacked(text, row, width) for row in rows]
    ruled = any(len(lines) > 1 for lines in drawn)
    for number, (row, lines) in enumerate(zip(rows, drawn, strict=True)):
        offset = row[0].lines[0][0]
        if number == 1 or (number and ruled):
            yield Line(offset, CELL, rule)
        yield from (Line(offset, CELL, pieces) for pieces in lines)


def _column_widths(text: str, rows: list[list[Block]], width: int) -> list[int]:
    """Shares out the width, to most cells first and then to the longest. Empty if columns would be too narrow."""
    columns = [
        sorted(max(cell_len(text[start:end]) for start, end in cell.lines) or 1 for cell in filter(None, cells))
        for cells in zip_longest(*rows)
    ]
    widths = [min(lengths[-1], _NARROWEST_COLUMN) for lengths in columns]
    spare = width - len(_BAR) * (len(widths) - 1) - sum(widths)
    for share in (_MOST_CELLS, 1):
        wanted = [lengths[ceil(len(lengths) * share) - 1] for lengths in columns]
        while spare > 0 and (narrow := [at for at, column in enumerate(widths) if column < wanted[at]]):
            widths[min(narrow, key=widths.__getitem__)] += 1
            spare -= 1
    return widths if spare >= 0 else []


def _side_by_side(text: str, row: list[Block], widths: list[int]) -> list[tuple[Piece, ...]]:
    columns = [
        [part for span in cell.lines for part in wrap(text, span, width)]
        for cell, width in zip(row, widths, strict=False)
    ]
    lines = []
    for spans in zip_longest(*columns, *[()] * (len(widths) - len(row)), fillvalue=(0, 0)):
        pieces, lead = [], ""
        for (start, end), width in zip(spans, widths, strict=True):
            pieces.append(Piece(lead, start, end))
            lead = " " * (width - cell_len(text[start:end])) + _BAR
        lines.append(tuple(pieces))
    return lines


def _stacked(text: str, row: list[Block], width: int) -> list[tuple[Piece, ...]]:
    """One cell below another, each after the number of its column."""
    lines: list[tuple[Piece, ...]] = []
    for column, cell in enumerate(row, 1):
        lead = f"{column:>2}{_BAR}"
        parts = (part for span in cell.lines for part in wrap(text, span, width - len(lead)))
        lines += [(Piece(_BAR.rjust(len(lead)) if later else lead, *part),) for later, part in enumerate(parts)]
    return lines
