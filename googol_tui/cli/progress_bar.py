"""The progress bar of a terminal. In a module of its own because Rich is slow to import."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from typing import Self

from rich.console import Console
from rich.file_proxy import FileProxy
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.table import Column

from googol_tui.wording import plain


class _AboveTheBar(FileProxy):
    # Click bypasses a stream that has no encoding, and would write over the bar.
    encoding = "utf-8"


class ProgressBar:
    def __init__(self, label: str) -> None:
        self._console = Console(file=sys.stderr, soft_wrap=True)
        self._progress = Progress(
            SpinnerColumn(finished_text="·"),
            TextColumn("{task.description}", style="bold", markup=False),
            BarColumn(bar_width=20),
            TextColumn("{task.fields[count]}", markup=False),
            TimeElapsedColumn(),
            TextColumn("{task.fields[detail]}", style="dim", markup=False, table_column=Column(no_wrap=True, ratio=1)),
            console=self._console,
            expand=True,
            transient=True,
            refresh_per_second=8,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._task = self._progress.add_task(plain(label), total=None, count="", detail="")

    def update(self, done: int, total: int | None, detail: str = "") -> None:
        count = f"{done:,}" if total is None else f"{done:,}/{total:,}"
        self._progress.update(self._task, completed=done, total=total or None, count=count, detail=plain(detail))

    @contextmanager
    def shown(self) -> Iterator[Self]:
        with self._progress, ExitStack() as streams:
            streams.enter_context(redirect_stderr(_AboveTheBar(self._console, sys.stderr)))
            if sys.stdout.isatty():
                streams.enter_context(redirect_stdout(_AboveTheBar(self._console, sys.stdout)))
            yield self
