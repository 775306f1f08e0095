"""What commands print: JSON, text that is safe for a terminal, tables, and progress."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol

import click
import msgspec

from googol_tui.wording import plain


def print_json(value: object) -> None:
    """One document: indented for a terminal, and on one line otherwise."""
    document = msgspec.json.encode(value)
    click.echo(msgspec.json.format(document) if sys.stdout.isatty() else document)


def print_notice(message: str) -> None:
    """A remark for the user, on standard error so that it stays out of the results."""
    click.secho(plain(message), fg="yellow", err=True)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Aligned columns of text that is already `plain`, and may be styled. A heading that begins with > aligns right."""
    from rich.cells import cell_len

    lines = [[click.style(heading.removeprefix(">"), dim=True) for heading in headings], *rows]
    lengths = [[cell_len(click.unstyle(cell)) for cell in line] for line in lines]
    widths = [max(column) for column in zip(*lengths, strict=True)]
    for line, line_lengths in zip(lines, lengths, strict=True):
        cells = []
        for heading, cell, length, width in zip(headings, line, line_lengths, widths, strict=True):
            padding = " " * (width - length)
            cells.append(padding + cell if heading.startswith(">") else cell + padding)
        click.echo("  ".join(cells).rstrip())


class Progress(Protocol):
    def update(self, done: int, total: int | None, detail: str = "") -> None:
        """`total` is None while it is not known."""


class _NoProgress:
    def update(self, done: int, total: int | None, detail: str = "") -> None:
        pass


@contextmanager
def progress(label: str) -> Iterator[Progress]:
    """A bar on standard error, if that is a terminal. Lines that are printed meanwhile appear above it."""
    if not sys.stderr.isatty():
        yield _NoProgress()
        return
    from googol_tui.cli.progress_bar import ProgressBar

    with ProgressBar(label).shown() as bar:
        yield bar
