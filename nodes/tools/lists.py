"""Lists of URLs as people save them: one URL a line, or a table with a URL column."""

import csv
import logging
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, takewhile
from typing import NamedTuple

from nodes.tools.textfile import Source, check_decoded, name_of, read_lines
from rmi.errors import InvalidRequest

_log = logging.getLogger(__name__)

# Of two that fit equally well the earlier wins, because commas also stand in numbers and names.
_SEPARATORS = "\t;|,"
_FILLER = _SEPARATORS + ' "\n'
"""All that a spreadsheet writes for an empty row."""
_SAMPLE_ROWS = 200
# `#` also begins a rank and a spreadsheet's error, such as #N/A. A spreadsheet may name its separator in a line.
_COMMENT = re.compile(r'\s*(?:"?#(?!\d*"?[,;|\t]|(?:N/[AD]|[A-Z/\d]+[!?])"?\s*(?:[,;|\t]|$))|"?sep=.?"?$)')
_REMARK = re.compile(r"\s+#.*")
_OCTET = r"(?:25[0-5]|2[0-4]\d|1?\d?\d)"
_HOST = rf"(?:[\w-]+\.)+[^\W\d_][\w-]+\.?|{_OCTET}(?:\.{_OCTET}){{3}}|localhost|\[[\da-f:]+\]"
_ADDRESS = re.compile(rf"(?:https?://[^\s/?#,;|]+|(?:{_HOST})(?::\d+)?)(?:[/?#].*)?", re.IGNORECASE)
_NAMES = r"(?:url|uri|href|link|(?:web ?)?(?:site|page|address)|homepage|domain|host(?:name)?)(?:e?s)?"
_HEADINGS = [re.compile(pattern, re.IGNORECASE) for pattern in ("^urls?$", r"(?<![a-z])urls?\b", f"^{_NAMES}:?$")]
"""What a URL column is called, the surest first."""


class _Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    def has_address(self) -> bool:
        return any(map(_ADDRESS.fullmatch, self.cells))

    def is_header(self) -> bool:
        return not self.has_address() and any(heading.search(cell) for heading in _HEADINGS for cell in self.cells)


def read_urls(source: Source) -> list[str]:
    """The list's distinct URLs, as typed and in order. `-` is standard input.

    An entry that is no URL is returned like the others, for the caller to report. A row that is passed over, other
    than a table's title and header, is logged as a warning. Raises InvalidRequest for a list that is unreadable, empty
    or ambiguous.
    """
    name = name_of(source)
    lines = ["\n" if _COMMENT.match(line) else line for line in read_lines(source)]
    separator = _separator(lines, name)
    entries = _column(list(_rows(lines, separator, name)), name) if separator else _whole_lines(lines, name)
    urls = list(dict.fromkeys(check_decoded(url, name, line) for line, url in entries))
    if not urls:
        raise InvalidRequest(f"{name} holds no URL. Write one URL a line, or a CSV file with a URL column.")
    return urls


def _rows(lines: Iterable[str], separator: str, name: str) -> Iterator[_Row]:
    # The empty line at the end comes back as an empty row, unless an open quote has swallowed it.
    reader = csv.reader(chain(lines, ["\n"]), delimiter=separator, skipinitialspace=True)
    row = _Row(0, [])
    try:
        line = 1
        for cells in reader:
            row, line = _Row(line, [cell.strip() for cell in cells]), reader.line_num + 1
            if any(row.cells):
                yield row
    except csv.Error as error:
        raise InvalidRequest(f"{name}, line {line}: {error}. Is a quote left open?") from error
    if row.cells:
        raise InvalidRequest(f"{name}, line {row.line}: a quote is opened and never closed.")


def _split(line: str, separator: str) -> _Row:
    cells = next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True))
    return _Row(0, [cell.strip() for cell in cells])


class _Fit(NamedTuple):
    """How well a separator makes a table of some rows. The greater fits better."""

    has_both: bool
    rows_with_url: int
    has_header: bool

    @classmethod
    def of(cls, rows: list[_Row]) -> "_Fit":
        has_header = any(row.is_header() and len(row.cells) > 1 for row in _top(rows)[-1:])
        rows_with_url = sum(row.has_address() for row in rows if len(row.cells) > 1)
        return cls(has_header and rows_with_url > 0, rows_with_url, has_header)


def _separator(lines: list[str], name: str) -> str | None:
    """None for one URL a line, in which commas and semicolons are the URLs' own."""
    sample = list(islice((line for line in lines if line.strip(_FILLER)), _SAMPLE_ROWS))
    tables = {separator: [_split(line, separator) for line in sample] for separator in _SEPARATORS}
    separator, rows = max(tables.items(), key=lambda table: _Fit.of(table[1]))
    fit, top = _Fit.of(rows), _top(rows)
    body = rows[len(top) :]
    if fit.has_both or (fit.has_header and not any(row.has_address() for row in body)):
        return separator
    if fit.rows_with_url * 2 <= sum(row.has_address() for row in body):
        return None
    whole = [line.strip() for line in sample[len(top) :]]
    if not all(_ADDRESS.fullmatch(line) and not re.search(r'[\s"]', line) for line in whole):
        return separator
    widths = {len(row.cells) for row in body}
    if len(widths) > 1:
        return None
    if not any(any(row.cells[1:]) for row in body) or (top and len(top[-1].cells) in widths):
        return separator
    if top or len(body) == 1:
        return None
    raise InvalidRequest(
        f"{name}: cannot tell whether {separator!r} is part of the URL in {whole[0]!r} or begins another column. "
        f"Add a first line that names the columns, such as 'url' or 'url{separator}name'."
    )


def _top(rows: list[_Row]) -> list[_Row]:
    """The title and the header: the rows down to the header, or with no header all those above the first URL."""
    above = list(takewhile(lambda row: not row.has_address(), rows))
    widths = [sum(map(bool, row.cells)) for row in above]
    headers = [index for index, row in enumerate(above) if row.is_header() and widths[index] == max(widths)]
    return above[: headers[-1] + 1] if headers else above


def _whole_lines(lines: list[str], name: str) -> Iterator[tuple[int, str]]:
    at_top = True
    for number, line in enumerate(lines, 1):
        entry = _REMARK.sub("", line).strip()
        if not entry.strip(_FILLER):
            continue
        if entry[0] == entry[-1] == '"':
            entry = entry[1:-1].replace('""', '"').strip()
        if at_top and not _ADDRESS.fullmatch(entry) and "://" not in entry:
            if _Row(number, [entry]).is_header():
                continue
            if " " in entry or entry.endswith(":"):
                _log.warning("%s, line %d: taking %r for a title.", name, number, entry)
                continue
        at_top = False
        yield number, entry


def _column(rows: list[_Row], name: str) -> Iterator[tuple[int, str]]:
    top = _top(rows)
    body = rows[len(top) :]
    if not body:
        return
    header = top[-1] if top else _Row(0, [])
    if top and not header.is_header():
        _log.warning("%s, line %d: taking what is above for a title or a header.", name, body[0].line)
    column = _url_column(header, body[:_SAMPLE_ROWS], name)
    for row in body:
        if not (url := row.cell(column)):
            _log.warning("%s, line %d: this row has no URL.", name, row.line)
        elif row.cells != header.cells:
            yield row.line, url


def _url_column(header: _Row, rows: list[_Row], name: str) -> int:
    def holds_addresses(column: int) -> bool:
        cells = [cell for row in rows if (cell := row.cell(column))]
        return bool(cells) and sum(bool(_ADDRESS.fullmatch(cell)) for cell in cells) * 2 >= len(cells)

    every = range(max(len(row.cells) for row in rows))
    columns = list(filter(holds_addresses, every))
    for heading in _HEADINGS:
        if named := [column for column in columns or every if heading.search(header.cell(column))]:
            columns = named
            break
    if len(columns) == 1:
        return columns[0]
    found = " and ".join(repr(header.cell(column)) if header.cell(column) else str(column + 1) for column in columns)
    cause = f"columns {found} hold URLs" if columns else "no column holds URLs"
    raise InvalidRequest(f"{name}: {cause}. In a header row, name the one to read 'url'.")
