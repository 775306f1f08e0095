"""Parses CSV, with commas, semicolons, tabs or bars between the cells. It runs in an isolated subprocess."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from nodes.crawling.formats.writer import DocumentWriter
from nodes.crawling.parsed import ParsedDocument, Source
from nodes.crawling.text import decode
from rmi.documents import Document
from rmi.limits.fetching import PAGE_BYTES

_DELIMITERS = "\t;,|"
"""A tie goes to the earlier one, since a file with semicolons often has decimal commas."""
_EXCEL_HINT = re.compile(r'"?sep=(.)"?(?:\r\n?|\n)', re.I)
_SAMPLED_CHARACTERS = 2**16
_SAMPLED_ROWS = 100


def parse_csv(source: Source) -> ParsedDocument:
    csv.field_size_limit(PAGE_BYTES)
    text = decode(source.body, source.charset)
    if (hint := _EXCEL_HINT.match(text)) and hint[1] in _DELIMITERS:
        text, delimiter = text[hint.end() :], hint[1]
    else:
        delimiter = max(_DELIMITERS, key=lambda candidate: _regular_rows(text[:_SAMPLED_CHARACTERS], candidate))
    writer = DocumentWriter()
    writer.table(_rows(text, delimiter))
    return writer.result(source.url, Document("", "", "csv"))


def _rows(text: str, delimiter: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)


def _regular_rows(text: str, delimiter: str) -> int:
    """How many rows have the same number of cells, and several. `csv.Sniffer` gives up on a title row."""
    widths = Counter(len(row) for row in islice(_rows(text, delimiter), _SAMPLED_ROWS) if len(row) > 1)
    return max(widths.values(), default=0)
