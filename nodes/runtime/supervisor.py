"""A whole cluster on one machine: each node a child process, restarted when it dies."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit

from msgspec import Struct

from rmi.backoff import Backoff
from rmi.errors import CannotStart

READY = "Listening at "
"""A node prints this and its address once it is up."""
_STOP_SECONDS = 5.0
_STEADY_SECONDS = 10.0
_LOG_BYTES = 8 * 2**20


class NodeSpec(Struct, frozen=True):
    name: str
    arguments: list[str]
    """After `googol node`."""
    variables: dict[str, str] = {}
    """For what must not show in the list of processes."""


class Child:
    """A node's standard input is a pipe from the supervisor, so it ends even if the supervisor is killed outright."""

    def __init__(self, plan: NodeSpec, logs: Path, tell: Callable[[str], None]) -> None:
        self.name = plan.name
        self.address: str | None = None
        self.failure: str | None = None
        """Why it last ended, until it is up again."""
        self._plan = plan
        self._log = logs / f"{plan.name}.log"
        self._tell = tell
        self._stopping = threading.Event()
        self._starting = threading.Lock()
        self._process = self._spawn()
        threading.Thread(target=self._watch, name=plan.name, daemon=True).start()

    def ask_to_stop(self) -> None:
        with self._starting:
            self._stopping.set()
            self._process.terminate()

    def await_end(self, deadline: float) -> None:
        try:
            self._process.wait(max(0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def _spawn(self) -> subprocess.Popen[str]:
        # A web server that was given any free port comes back on the same one.
        port = ["--port", str(urlsplit(self.address).port)] if self.address and "//" in self.address else []
        inherited = {name: value for name, value in os.environ.items() if name != "GOOGOL_NAMESERVER"}
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "googol_tui", "node", *self._plan.arguments, *port, "--supervised"],
            env=inherited | self._plan.variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            # Ctrl-C reaches the supervisor alone, which stops the nodes in its own time.
            process_group=0,
        )

    def _watch(self) -> None:
        backoff = Backoff()
        while True:
            began = time.monotonic()
            with self._process as process:
                last = self._relay(process)
                status = process.wait()
            if self._stopping.is_set():
                return
            self.failure = last.removeprefix("googol: ") if status == 2 else f"{self.name} ended; see {self._log}"
            if self.address:
                self._tell(f"{self.name} ended with status {status} and is restarted. Its log: {self._log}")
            if time.monotonic() - began > _STEADY_SECONDS:
                backoff.reset()
            self._stopping.wait(backoff.next())
            with self._starting:
                if self._stopping.is_set():
                    return
                self._process = self._spawn()

    def _relay(self, process: subprocess.Popen[str]) -> str:
        """Copies the node's output to its log, and returns the last line."""
        assert process.stdout is not None
        line = ""
        for line in map(str.rstrip, process.stdout):
            if line.startswith(READY):
                self.address, self.failure = line.removeprefix(READY), None
                continue
            if " WARNING " in line or " ERROR " in line or "admin token" in line:
                self._tell(f"{self.name}: {line}")
            try:
                if self._log.exists() and self._log.stat().st_size > _LOG_BYTES:
                    self._log.replace(self._log.with_suffix(".old"))
                with self._log.open("a") as file:
                    print(line, file=file)
            except OSError:
                # The disk may be full, which the node itself is about to say.
                continue
        return line


class Supervisor:
    def __init__(self, logs: Path, tell: Callable[[str], None]) -> None:
        logs.mkdir(exist_ok=True)
        self.children: dict[str, Child] = {}
        self._logs = logs
        self._tell = tell

    def start(self, plan: NodeSpec) -> None:
        self.children[plan.name] = Child(plan, self._logs, self._tell)

    def check(self) -> None:
        """Raises the error of a node that could not start."""
        for child in self.children.values():
            if child.failure:
                raise CannotStart(child.failure)

    def stop(self, *names: str) -> None:
        """Stops those nodes, or all."""
        children = [self.children.pop(name) for name in names or list(self.children)]
        for child in children:
            child.ask_to_stop()
        deadline = time.monotonic() + _STOP_SECONDS
        for child in children:
            child.await_end(deadline)
