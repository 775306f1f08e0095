"""Reads a list of URLs as people save it: as lines of text, or as a table with a URL column. It runs in the command."""

import csv
import logging
import re
from collections.abc import Iterator
from itertools import islice, takewhile

from nodes.tools.textfile import TextSource, check_decoded, name_of, read_lines
from rmi.errors import InvalidRequest

_log = logging.getLogger(__name__)

# Of two that fit equally well the earlier wins, because commas also occur in numbers and names.
_SEPARATORS = "\t;|,"
_SAMPLE_ROWS = 200
_SAMPLE_CHARACTERS = 10_000
"""Of each sampled line. The csv module refuses a very long cell."""
# A comment, or a spreadsheet's `sep=` line. `#` may also begin a rank, or an error such as #N/A.
_COMMENT = re.compile(r'\s*(?:"?#(?!(?:\d*|N/[AD]|[A-Z/\d]+[!?])"?(?:[,;|\t]|$))|"?sep=.?"?$)')
_OCTET = r"(?:25[0-5]|2[0-4]\d|1?\d?\d)"
_HOST = rf"(?:[\w-]+\.)+[^\W\d_][\w-]+\.?|{_OCTET}(?:\.{_OCTET}){{3}}|localhost|\[[\da-f:]+\]"
_URL = re.compile(rf"(?:https?://[^\s/?#,;|]+|(?:{_HOST})(?::\d+)?)(?:[/?#].*)?", re.I)
_NAMES = "uri|href|link|(?:web ?|home)?(?:site|page|address)|domain|host(?:name)?"
_URL_HEADERS = ("^urls?$", r"(?<![a-z])urls?\b", f"^(?:{_NAMES})(?:e?s)?:?$")
"""What a URL column is called, the surest first."""
# Bullets, numbers, remarks, quotes, angle brackets, and the rest of a Markdown link.
_DECORATION = re.compile(r'^"?(?:[-*•–]|\d+[.)])\s+|\s#.*|(?<!\S)["<]|[">](?!\S)|[,;](?= )|\[[^][]*]\((http\S+)\)')
_FILE_WITH_SPACES = re.compile(r"https?://\S+/[^\s./]+ [^:]*\.(?:pdf|html?|docx?|xlsx?|pptx?|txt)")


def read_urls(source: TextSource) -> list[str]:
    """The list's distinct URLs, as typed and in order. `-` is standard input.

    An entry that is not a URL is returned like the others, for the caller to report.
    Raises InvalidRequest for a list that is unreadable, empty or ambiguous.
    """
    name = name_of(source)
    lines = ["\n" if _COMMENT.match(line) else line for line in read_lines(source)]
    filled = {number: line for number, line in enumerate(lines, 1) if line.strip(_SEPARATORS + ' "\n')}
    separator = _separator([line.strip(" \n") for line in islice(filled.values(), _SAMPLE_ROWS)], name)
    urls: dict[str, None] = {}
    has_warned = False
    for number, entry in _url_cells(lines, separator, name) if separator else filled.items():
        entry = _DECORATION.sub(r"\1", entry.strip()).strip()
        found = _urls_in(entry)
        if not (separator or urls or found) and (" " in entry or entry.endswith(":") or _named_columns([entry])):
            continue  # A title or a header.
        if found and " ".join(found) != entry and not has_warned:
            has_warned = True
            _log.warning("%s, line %d: ignoring words beside URLs. In a URL, write a space as %%20.", name, number)
        urls |= dict.fromkeys(check_decoded(url, name, number) for url in found or [entry])
    if not urls:
        raise InvalidRequest(f"{name} has no URL. Write one URL a line, or a CSV file with a URL column.")
    return list(urls)


def _urls_in(entry: str) -> list[str]:
    words = [entry] if _FILE_WITH_SPACES.fullmatch(entry) else entry.split()
    if all(map(_URL.fullmatch, words)):
        return words
    # Further on in a sentence, `report.pdf` or `Node.js` is not a URL.
    return [word for word in words if "://" in word] or list(filter(_URL.fullmatch, words[:1]))


def _has_url(cells: list[str]) -> bool:
    return any(_URL.fullmatch(cell.strip()) for cell in cells)


def _named_columns(header: list[str]) -> list[int]:
    found = ([at for at, cell in enumerate(header) if re.search(form, cell.strip(), re.I)] for form in _URL_HEADERS)
    return next(filter(None, found), [])


def _separator(sample: list[str], name: str) -> str | None:
    """None for lines of text, in which commas and semicolons belong to the URLs."""
    fits = []
    for separator in _SEPARATORS:
        rows = [
            next(csv.reader([line[:_SAMPLE_CHARACTERS]], delimiter=separator, skipinitialspace=True)) for line in sample
        ]
        top = list(takewhile(lambda row: not _has_url(row), rows))
        split = [row for row in rows if len(row) > 1 and _has_url(row)]
        has_header = any(len(row) > 1 and _named_columns(row) for row in top) and (bool(split) or top == rows)
        fits.append((has_header, len(split), separator, top, rows[len(top) :]))
    has_header, split_rows, separator, top, body = max(fits, key=lambda fit: fit[:2])
    if not has_header and 2 * split_rows <= sum(map(_has_url, body)):
        return None
    lines, widths = sample[len(top) :], set(map(len, body))
    if has_header or not all(_URL.fullmatch(line) and not re.search(r'[\s"]', line) for line in lines):
        return separator
    # Each line could be one URL, or a row that begins with one.
    if len(widths) == 1 and ((top and len(top[-1]) in widths) or not any(any(row[1:]) for row in body)):
        return separator
    if len(widths) > 1 or top or len(body) == 1:
        return None
    raise InvalidRequest(
        f"{name}: cannot tell whether {separator!r} is part of the URL in {lines[0]!r} or begins another column. "
        f"Add a first line that names the columns, such as 'url' or 'url{separator}name'."
    )


def _url_cells(lines: list[str], separator: str, name: str) -> Iterator[tuple[int, str]]:
    """The cells of the URL column, each with its line number."""
    reader = csv.reader([*lines, "\n"], delimiter=separator, skipinitialspace=True)
    rows, number = [], 1
    try:
        for cells in reader:
            rows.append((number, [cell.strip() for cell in cells]))
            number = reader.line_num + 1
    except csv.Error as error:
        raise InvalidRequest(f"{name}, line {number}: {error}. Is a quote left open?") from error
    # The empty line at the end comes back as an empty row, unless an open quote has swallowed it.
    if rows[-1][1]:
        raise InvalidRequest(f"{name}, line {rows[-1][0]}: a quote is opened and never closed.")
    rows = [row for row in rows if any(row[1])]
    top = list(takewhile(lambda row: not _has_url(row[1]), rows))
    # The header is one of the fullest rows above the URLs. If none names a URL column, they are all passed over.
    widths = [sum(map(bool, cells)) for _, cells in top]
    headers = [at for at, (_, cells) in enumerate(top) if widths[at] == max(widths) and _named_columns(cells)]
    start = headers[-1] + 1 if headers else len(top)
    header, body = rows[start - 1][1] if start else [], rows[start:]
    column = _url_column(header, [cells for _, cells in body[:_SAMPLE_ROWS]], name) if body else 0
    for number, cells in body:
        if not any(cells[column : column + 1]):
            _log.warning("%s, line %d: this row has no URL.", name, number)
        elif cells != header:
            yield number, cells[column]


def _url_column(header: list[str], rows: list[list[str]], name: str) -> int:
    filled = [[row[at] for row in rows if any(row[at : at + 1])] for at in range(max(map(len, rows)))]
    columns = [at for at, cells in enumerate(filled) if cells and 2 * sum(_has_url([c]) for c in cells) >= len(cells)]
    candidates = [cell if at in columns or not columns else "" for at, cell in enumerate(header)]
    columns = _named_columns(candidates) or columns
    if len(columns) == 1:
        return columns[0]
    found = " and ".join(repr(header[at]) if any(header[at : at + 1]) else str(at + 1) for at in columns)
    cause = f"columns {found} have URLs" if columns else "no column has URLs"
    raise InvalidRequest(f"{name}: {cause}. In a header row, name the one to read 'url'.")
