"""Starting programs, waiting for them, and measuring their CPU time and memory."""

import itertools
import os
import shutil
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, TypeVar

import psutil

from rmi.errors import Unavailable

T = TypeVar("T")

GIVE_UP_SECONDS = 1800


def program(name: str, advice: str, given: str | None = None) -> str:
    found = shutil.which(given or name, path=os.pathsep.join([*os.get_exec_path(), "/usr/sbin"]))
    if not found:
        raise SystemExit(f"Cannot find {given or name}. {advice}")
    return found


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def environment(**variables: str) -> dict[str, str]:
    """Without the developer's own settings. A proxy would lead off this machine, and these Python flags are slow."""
    own = ("GOOGOL_", "PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED")
    kept = {name: value for name, value in os.environ.items() if not name.upper().endswith("_PROXY")}
    return {name: value for name, value in kept.items() if not name.startswith(own)} | variables


@contextmanager
def running(command: Sequence[object], **options: Any) -> Iterator["subprocess.Popen[str]"]:
    options.setdefault("env", environment())
    with subprocess.Popen(list(map(str, command)), text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def until(condition: Callable[[], T | None], process: "subprocess.Popen[str] | None" = None, pause: float = 0.02) -> T:
    """The condition's first true value. A server that does not answer counts as not yet, while its process lives."""
    deadline = time.monotonic() + GIVE_UP_SECONDS
    while time.monotonic() < deadline:
        with suppress(OSError, Unavailable):
            if value := condition():
                return value
        if process and process.poll() is not None:
            raise SystemExit(f"{process.args!r} ended with status {process.returncode}.")
        time.sleep(pause)
    raise SystemExit(f"Gave up waiting after {GIVE_UP_SECONDS} s.")


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def ticks(seconds: float) -> Iterator[int]:
    """Counts at a steady rate, however long the caller's own work takes. Ticks that were missed are not made up."""
    due = time.monotonic()
    for tick in itertools.count():
        yield tick
        due = max(due + seconds, time.monotonic())
        time.sleep(max(due - time.monotonic(), 0))


def process_tree(pid: int) -> list[psutil.Process]:
    parent = psutil.Process(pid)
    return [parent, *parent.children(recursive=True)]


def cpu_seconds(pid: int) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in process_tree(pid))


@dataclass
class Memory:
    """Megabytes. `resident` counts a shared page once for each process that maps it, and `proportional` once."""

    resident: float = 0
    proportional: float = 0

    def sample(self, pid: int) -> None:
        """Raises both figures to what the process and its descendants now use, if that is more."""
        with suppress(psutil.NoSuchProcess):
            sizes = [process.memory_full_info() for process in process_tree(pid)]
            self.resident = max(self.resident, sum(size.rss for size in sizes) / 1e6)
            self.proportional = max(self.proportional, sum(getattr(size, "pss", size.uss) for size in sizes) / 1e6)


@contextmanager
def peak_memory(pid: int) -> Iterator[Memory]:
    peak, over = Memory(), threading.Event()

    def watch() -> None:
        while not over.wait(1):
            peak.sample(pid)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peak
    finally:
        over.set()
        watcher.join()
        peak.sample(pid)
