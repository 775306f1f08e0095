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
# A comment, or a spreadsheet's `sep=` line. `#` may also begin a rank, or an error such as #N/A.
_COMMENT = re.compile(r'\s*(?:"?#(?!(?:\d*|N/[AD]|[A-Z/\d]+[!?])"?(?:[,;|\t]|$))|"?sep=.?"?$)')
_OCTET = r"(?:25[0-5]|2[0-4]\d|1?\d?\d)"
_HOST = rf"(?:[\w-]+\.)+[^\W\d_][\w-]+\.?|{_OCTET}(?:\.{_OCTET}){{3}}|localhost|\[[\da-f:]+\]"
_URL = re.compile(rf"(?:https?://[^\s/?#,;|]+|(?:{_HOST})(?::\d+)?)(?:[/?#].*)?", re.I)
_URL_HEADERS = (
    "^urls?$",
    r"(?<![a-z])urls?\b",
    "^(?:uri|href|link|(?:web ?|home)?(?:site|page|address)|domain|host)s?:?$",
)
"""What a URL column is called, the surest first."""
# Bullets, numbers, remarks, quotes and angle brackets.
_DECORATION = re.compile(r'^"?(?:[-*•–]|\d+[.)])\s+|\s#.*|(?<!\S)["<]|[">](?!\S)|[,;](?= )')
_MARKDOWN_LINK = re.compile(r"\[[^\[\]]*\]\((http\S+)\)")

_Entries = Iterator[tuple[int, str]]
"""Each with its line number."""


def read_urls(source: TextSource) -> list[str]:
    """The list's distinct URLs, as typed and in order. `-` is standard input.

    An entry that is not a URL is returned like the others, for the caller to report. Text that is passed over is
    logged as a warning. Raises InvalidRequest for a list that is unreadable, empty or ambiguous.
    """
    name = name_of(source)
    lines = ["\n" if _COMMENT.match(line) else line for line in read_lines(source)]
    separator = _separator(list(islice((line.strip(" \n") for line in lines if _has_text(line)), _SAMPLE_ROWS)), name)
    entries = _table_entries(lines, separator, name) if separator else _line_entries(lines, name)
    urls = list(dict.fromkeys(check_decoded(url, name, number) for number, url in entries))
    if not urls:
        raise InvalidRequest(f"{name} has no URL. Write one URL a line, or a CSV file with a URL column.")
    return urls


def _has_text(line: str) -> bool:
    return bool(line.strip(_SEPARATORS + ' "\n'))


def _has_url(cells: list[str]) -> bool:
    return any(_URL.fullmatch(cell.strip()) for cell in cells)


def _named_columns(header: list[str]) -> list[int]:
    found = ([at for at, cell in enumerate(header) if re.search(form, cell.strip(), re.I)] for form in _URL_HEADERS)
    return next(filter(None, found), [])


def _separator(sample: list[str], name: str) -> str | None:
    """None for lines of text, in which commas and semicolons belong to the URLs."""
    fits = []
    for separator in _SEPARATORS:
        rows = [next(csv.reader([line[:9999]], delimiter=separator, skipinitialspace=True)) for line in sample]
        top = list(takewhile(lambda row: not _has_url(row), rows))
        split = [row for row in rows if len(row) > 1 and _has_url(row)]
        has_header = any(len(row) > 1 and _named_columns(row) for row in top) and (bool(split) or top == rows)
        fits.append((has_header, len(split), separator, top, rows[len(top) :]))
    has_header, split_rows, separator, top, body = max(fits, key=lambda fit: fit[:2])
    if has_header or 2 * split_rows <= sum(map(_has_url, body)):
        return separator if has_header else None
    lines, widths = sample[len(top) :], set(map(len, body))
    if not all(_URL.fullmatch(line) and not re.search(r'[\s"]', line) for line in lines):
        return (
            None if not top and all(_has_url([cell]) for row in body for cell in row) and len(widths) > 1 else separator
        )
    if len(widths) == 1 and ((top and len(top[-1]) in widths) or not any(any(row[1:]) for row in body)):
        return separator
    if len(widths) > 1 or top or len(body) == 1:
        return None
    raise InvalidRequest(
        f"{name}: cannot tell whether {separator!r} is part of the URL in {lines[0]!r} or begins another column. "
        f"Add a first line that names the columns, such as 'url' or 'url{separator}name'."
    )


def _line_entries(lines: list[str], name: str) -> _Entries:
    at_top, has_warned = True, False
    for number, line in enumerate(lines, 1):
        entry = _DECORATION.sub("", _MARKDOWN_LINK.sub(r"\1", line.strip())).strip()
        words = entry.split()
        # Among other words, `report.pdf` or `Node.js` is not a URL.
        urls = words if all(map(_URL.fullmatch, words)) and not _is_one_url(words) else [w for w in words if "://" in w]
        if not urls and words and _URL.fullmatch(words[0]):
            urls = words[:1]
        if not _has_text(entry) or (at_top and not urls and _named_columns([entry])):
            continue
        if at_top and not urls and (len(words) > 1 or entry.endswith(":")):
            _log.warning("%s, line %d: taking %r for a title.", name, number, entry)
            continue
        at_top = False
        if not urls or _is_one_url(words):
            urls = [entry]
        elif len(urls) < len(words) and not has_warned:
            has_warned = True
            _log.warning(
                "%s, line %d: ignoring the words beside %s. In a URL, write a space as %%20.", name, number, urls[0]
            )
        yield from ((number, url) for url in urls)


def _is_one_url(words: list[str]) -> bool:
    """Whether the spaces are in a file's name, as in `https://example.org/Annual report.pdf`."""
    return (
        re.fullmatch(r"https?://\S+/[^\s./]+ [^:]*\.(?:pdf|html?|docx?|xlsx?|pptx?|txt)", " ".join(words)) is not None
    )


def _table_entries(lines: list[str], separator: str, name: str) -> _Entries:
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
    columns = (
        _named_columns([cell if at in columns or not columns else "" for at, cell in enumerate(header)]) or columns
    )
    if len(columns) == 1:
        return columns[0]
    found = " and ".join(repr(header[at]) if any(header[at : at + 1]) else str(at + 1) for at in columns)
    cause = f"columns {found} have URLs" if columns else "no column has URLs"
    raise InvalidRequest(f"{name}: {cause}. In a header row, name the one to read 'url'.")
