"""The console on a pseudo-terminal, timed from a key until the terminal has been sent the answer."""

import os
import pty
import re
import select
import termios
from collections.abc import Iterator
from contextlib import contextmanager

from benchmarks.cluster import GOOGOL, Up
from benchmarks.processes import environment, running, timed
from benchmarks.report import Figures

_SIZE = (40, 120)
"""Narrow enough for one pane at a time, so that none loads before its key is pressed."""
_QUIET_SECONDS = 0.3
_ANSWER_SECONDS = 120
_ESCAPES = re.compile(r"\x1b\[[0-9;?<>=$ ]*[a-zA-Z]")
_ENTER, _F2, _F3, _F7 = "\r", "\x1bOQ", "\x1bOR", "\x1b[18~"


def time_console(cluster: Up, home: str, leaf: str, words: str) -> Figures:
    for feature, seconds in _seconds_for_each(cluster, home, leaf, words):
        yield f"{feature}, console, ms", seconds * 1000


def _seconds_for_each(cluster: Up, home: str, leaf: str, words: str) -> Figures:
    with _console(cluster) as terminal:
        yield "start", terminal.answer("", "Type to search")
        yield "search", terminal.answer(_pasted(words), r"← \d|No page matches")
        for feature, url, key, awaited in (
            ("why", leaf, "", "✓ indexed"),
            ("outlinks", leaf, "l", "▌ http"),
            ("backlinks of the home page", home, "b", "▌ http"),
        ):
            terminal.answer(_F7, "What happened to this URL")
            terminal.answer(_pasted(url), re.escape(url))
            yield feature, terminal.answer(_ENTER + key, awaited)
            terminal.answer("q", "Search")
        yield "status", terminal.answer(_F3, "● ready")
        terminal.answer(_F2, "Site tree")
        yield "site map as a tree", terminal.answer("t", "▾ http")


def _pasted(text: str) -> str:
    """All at once, so that no answer to a part of it is taken for the answer."""
    return f"\x1b[200~{text}\x1b[201~"


class _Terminal:
    def __init__(self, master: int) -> None:
        self._master = master

    def answer(self, keys: str, awaited: str) -> float:
        """Seconds from the keys until the pattern is drawn. It then waits until the screen stops changing."""
        seconds = timed(lambda: self._exchange(keys, awaited))
        while self._read(_QUIET_SECONDS):
            pass
        return seconds

    def _exchange(self, keys: str, awaited: str) -> None:
        os.write(self._master, keys.encode())
        drawn = b""
        while not re.search(awaited, text := _ESCAPES.sub("", drawn.decode(errors="replace"))):
            if not (more := self._read(_ANSWER_SECONDS)):
                raise SystemExit(f"The console did not show {awaited!r}. It drew:\n{text[-5000:]}")
            drawn += more

    def _read(self, seconds: float) -> bytes:
        ready, _, _ = select.select([self._master], [], [], seconds)
        return os.read(self._master, 2**20) if ready else b""


@contextmanager
def _console(cluster: Up) -> Iterator[_Terminal]:
    master, slave = pty.openpty()
    termios.tcsetwinsize(slave, _SIZE)
    env = environment(GOOGOL_DATA=str(cluster.data), TERM="xterm-256color", LINES=str(_SIZE[0]), COLUMNS=str(_SIZE[1]))
    with running([*GOOGOL, "console"], env=env, stdin=slave, stdout=slave, stderr=slave):
        os.close(slave)
        try:
            yield _Terminal(master)
        finally:
            os.close(master)
