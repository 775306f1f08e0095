"""Following a site tool from a terminal: its progress, its log, and Ctrl-C."""

import logging
import signal
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

import click

from googol_tui.cli.output import plain, progress, tell
from rmi.tuning import freeze_heap

if TYPE_CHECKING:
    from nodes.tools.run import Run

T = TypeVar("T")

INTERRUPTED = 130


def follow(run: "Run[T]", label: str, show: Callable[[list[T]], object]) -> bool:
    """Passes on the results as they come. After Ctrl-C, passes on the rest of them and returns False."""
    interrupted = threading.Event()

    def interrupt(*_: object) -> None:
        # No KeyboardInterrupt, which could fall between taking results and showing them. The next Ctrl-C kills.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        interrupted.set()

    freeze_heap()
    usual = signal.signal(signal.SIGINT, interrupt)
    try:
        with run, progress(label) as bar:
            for _ in run.ticks():
                if interrupted.is_set():
                    run.stop()
                if results := run.take():
                    show(results)
                bar.update(run.done, run.total, run.note or "")
    finally:
        signal.signal(signal.SIGINT, usual)
    if interrupted.is_set():
        tell(f"Stopped after {run.done:,} of {run.total:,} URLs. This is what was found until then.")
    elif run.note:
        tell(run.note)
    return not interrupted.is_set()


def log_fetches() -> None:
    logger = logging.getLogger("nodes.tools")
    logger.setLevel(logging.INFO)
    logger.addHandler(_StandardError())


class _StandardError(logging.Handler):
    """Writes to standard error as it is now, which under a progress bar is not what it was."""

    def emit(self, record: logging.LogRecord) -> None:
        click.echo(plain(record.getMessage()), err=True)
