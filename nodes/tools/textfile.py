"""Reads the lines of a file that a user wrote. It runs in the command."""

import io
import sys
from contextlib import nullcontext
from pathlib import Path

from nodes.crawling.text import decode
from rmi.errors import InvalidRequest
from rmi.limits import tools as limits

TextSource = Path | str
"""A file's path, or `-` for standard input."""


def name_of(source: TextSource) -> str:
    return "standard input" if str(source) == "-" else str(source)


def read_lines(source: TextSource) -> list[str]:
    """Each line ends in a line feed. Bytes that are not text become U+FFFD."""
    name = name_of(source)
    try:
        with nullcontext(sys.stdin.buffer) if str(source) == "-" else open(source, "rb") as file:
            data = file.read(limits.INPUT_BYTES + 1)
    except OSError as error:
        raise InvalidRequest(f"Cannot read {name}: {error.strerror}.") from error
    if len(data) > limits.INPUT_BYTES:
        raise InvalidRequest(f"{name} is larger than {limits.INPUT_BYTES >> 20} MiB. Split it.")
    text = decode(data, "utf-8")
    if "\0" in text:
        raise InvalidRequest(f"{name} is not a text file. Save it as plain text or CSV, in UTF-8.")
    return io.StringIO(text, newline=None).readlines()


def check_decoded(value: str, name: str, line: int) -> str:
    if "\ufffd" in value:
        raise InvalidRequest(f"{name}, line {line}: {value!r} is not UTF-8. Save the file as UTF-8.")
    return value
