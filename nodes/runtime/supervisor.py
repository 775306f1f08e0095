"""Runs nodes as child processes of `googol up` or of the gateway, keeps their logs, and restarts those that die.

A supervised node sends its supervisor one JSON record a line on standard output: its address, and its log records.
Any other output, such as a crash's traceback, goes to the node's log file only.
"""

import contextlib
import logging
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct

from rmi.backoff import Backoff
from rmi.discovery import Cluster
from rmi.errors import CannotStart
from rmi.limits import console as limits

_STEADY_SECONDS = 10.0
"""A node that ran this long is restarted without the backoff of its earlier crashes."""


class _Listening(Struct, tag=True):
    address: str


class _Logged(Struct, tag=True):
    level: int
    message: str
    formatted: str


class SupervisorHandler(logging.Handler):
    """The node's side of the pipe. A warning or an error is shown to the operator; CRITICAL says why the node ends."""

    def emit(self, record: logging.LogRecord) -> None:
        try:
            self._send(_Logged(record.levelno, record.getMessage(), self.format(record)))
        except Exception:
            self.handleError(record)

    def report_address(self, address: str) -> None:
        self._send(_Listening(address))

    def _send(self, record: _Listening | _Logged) -> None:
        sys.stdout.buffer.write(msgspec.json.encode(record) + b"\n")
        sys.stdout.buffer.flush()


class NodeSpec(Struct, frozen=True):
    name: str
    arguments: list[str]
    """What follows `googol node`."""
    variables: dict[str, str] = {}
    """Environment variables, for values that must not show in the process list."""


def cluster_flags(cluster: Cluster) -> list[str]:
    """The flags that give a child this data folder and key."""
    return ["--data", str(cluster.data), *([] if cluster.own_key else ["--key", str(cluster.key)])]


class Child:
    """One supervised node. It exits when its standard input closes, so it never outlives a killed supervisor."""

    def __init__(self, spec: NodeSpec, logs: Path, notify: Callable[[str], None]) -> None:
        self.name = spec.name
        self.address: str | None = None
        self.failure: str | None = None
        """Why it last ended, until it is up again."""
        self._spec = spec
        self._log = logs / f"{spec.name}.log"
        self._notify = notify
        self._stopping = threading.Event()
        self._starting = threading.Lock()
        self._process = self._spawn()
        threading.Thread(target=self._watch, name=spec.name, daemon=True).start()

    def terminate(self) -> None:
        with self._starting:
            self._stopping.set()
            self._process.terminate()

    def wait_or_kill(self, deadline: float) -> None:
        try:
            self._process.wait(max(0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()

    def _spawn(self) -> subprocess.Popen[str]:
        # Only the web server's address is a URL. If it was given any free port, it must come back on the same one.
        port = urlsplit(self.address or "").port
        flags = ["--supervised", *(["--port", str(port)] if port else [])]
        inherited = {name: value for name, value in os.environ.items() if name != "GOOGOL_NAMESERVER"}
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "googol_tui", "node", *self._spec.arguments, *flags],
            env=inherited | self._spec.variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            # Ctrl-C must reach only the supervisor, which then stops the nodes.
            process_group=0,
        )

    def _watch(self) -> None:
        backoff = Backoff()
        while True:
            began = time.monotonic()
            with self._process as process:
                cause = self._read_output(process)
                status = process.wait()
            if self._stopping.is_set():
                return
            self.failure = cause or f"{self.name} ended; see {self._log}"
            if self.address:
                restart = f"{self.name} ended with status {status} and is restarted. Its log: {self._log}"
                self._notify(f"{cause} {restart}" if cause else restart)
            if time.monotonic() - began > _STEADY_SECONDS:
                backoff.reset()
            if not self._restart(backoff):
                return

    def _restart(self, backoff: Backoff) -> bool:
        """False if the node is being stopped. Whatever ended it may also leave no room for a process, for a while."""
        while True:
            self._stopping.wait(backoff.next())
            with self._starting:
                if self._stopping.is_set():
                    return False
                try:
                    self._process = self._spawn()
                    return True
                except OSError as error:
                    if (failure := f"{self.name} cannot be started yet: {error.strerror}.") != self.failure:
                        self._notify(failure)
                    self.failure = failure

    def _read_output(self, process: subprocess.Popen[str]) -> str | None:
        """Handles the node's output until it ends. Returns the cause of its end, if it gave one."""
        assert process.stdout is not None
        cause = None
        for line in process.stdout:
            try:
                record = msgspec.json.decode(line, type=_Listening | _Logged)
            except msgspec.DecodeError:
                self._append_to_log(line.rstrip())
                continue
            if isinstance(record, _Listening):
                self.address, self.failure = record.address, None
                continue
            self._append_to_log(record.formatted)
            if record.level >= logging.CRITICAL:
                cause = record.message
            elif record.level >= logging.WARNING:
                self._notify(f"{self.name}: {record.message}")
        return cause

    def _append_to_log(self, text: str) -> None:
        # A full disk must not stop the supervisor. The node reports it.
        with contextlib.suppress(OSError):
            if self._log.exists() and self._log.stat().st_size > limits.NODE_LOG_BYTES:
                self._log.replace(self._log.with_suffix(".old"))
            with self._log.open("a", encoding="utf-8") as file:
                print(text, file=file)


class Supervisor:
    def __init__(self, logs: Path, notify: Callable[[str], None]) -> None:
        """`notify` gets the messages that the operator should see."""
        logs.mkdir(exist_ok=True)
        self.children: dict[str, Child] = {}
        self._logs = logs
        self._notify = notify

    def start(self, spec: NodeSpec) -> Child:
        self.children[spec.name] = child = Child(spec, self._logs, self._notify)
        return child

    def check(self) -> None:
        """Raises the error of a node that could not start."""
        for child in self.children.values():
            if child.failure:
                raise CannotStart(child.failure)

    def stop(self, *names: str) -> None:
        """Stops those nodes, or all."""
        children = [self.children.pop(name) for name in names or list(self.children)]
        for child in children:
            child.terminate()
        deadline = time.monotonic() + limits.NODE_STOP_SECONDS
        for child in children:
            child.wait_or_kill(deadline)
