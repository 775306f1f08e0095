"""Reads with calamine what anydoc does not: workbooks of over about 500,000 cells, and the name of an only sheet.

It runs in an isolated subprocess. calamine gives numbers as they are stored, and not as the sheet formats them.
"""

import contextlib
import io

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from nodes.crawling.formats.writer import DocumentWriter

_SHEET_LEVEL = 2


def write_large_workbook(body: bytes, writer: DocumentWriter) -> bool:
    """False if calamine cannot read it either."""
    try:
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(body))
        for name in _shown_sheets(workbook):
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            if sheet.start:
                writer.heading(name, _SHEET_LEVEL)
                writer.table([_text(cell) for cell in row] for row in sheet.iter_rows())
    except CalamineError:
        return False
    return True


def write_only_sheet_name(body: bytes, writer: DocumentWriter) -> None:
    with contextlib.suppress(CalamineError):
        if len(names := _shown_sheets(CalamineWorkbook.from_filelike(io.BytesIO(body)))) == 1:
            writer.heading(names[0], _SHEET_LEVEL)


def _shown_sheets(workbook: CalamineWorkbook) -> list[str]:
    shown = (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
    return [sheet.name for sheet in workbook.sheets_metadata if (sheet.typ, sheet.visible) == shown]


def _text(cell: object) -> str:
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)
