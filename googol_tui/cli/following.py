"""Runs a site tool in a terminal: shows its progress and log, and handles Ctrl-C."""

import logging
import signal
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

import click

from googol_tui.cli.output import print_notice, progress
from googol_tui.wording import plain
from rmi.tuning import freeze_heap

if TYPE_CHECKING:
    from nodes.tools.run import Run

T = TypeVar("T")

INTERRUPTED = 130


def follow(run: "Run[T]", label: str, show: Callable[[list[T]], object]) -> bool:
    """Calls `show` with results as they arrive. After Ctrl-C, shows those already found and returns False."""
    interrupted = threading.Event()

    def interrupt(*_: object) -> None:
        # A KeyboardInterrupt between taking results and showing them would lose them. A second Ctrl-C kills.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        interrupted.set()

    freeze_heap()
    previous = signal.signal(signal.SIGINT, interrupt)
    try:
        with run, progress(label) as bar:
            for _ in run.ticks():
                if interrupted.is_set():
                    run.stop()
                if results := run.take():
                    show(results)
                bar.update(run.done, run.total, run.note or "")
    finally:
        signal.signal(signal.SIGINT, previous)
    if interrupted.is_set():
        print_notice(f"Stopped after {run.done:,} of {run.total:,} URLs. This is what was found until then.")
    elif run.note:
        print_notice(run.note)
    return not interrupted.is_set()


def log_fetches() -> None:
    logger = logging.getLogger("nodes.tools")
    logger.setLevel(logging.INFO)
    logger.addHandler(_StandardError())


class _StandardError(logging.Handler):
    """Looks up `sys.stderr` for each record, because a progress bar replaces it."""

    def emit(self, record: logging.LogRecord) -> None:
        click.echo(plain(record.getMessage()), err=True)
