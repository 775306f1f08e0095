"""Runs a format's parser in a subprocess, so that a file that hangs it, crashes it or fills memory costs only itself.

Downloaders and site tools call `parse_isolated`. The subprocess runs this module. Starting it takes many times longer
than reading a typical document, so it is kept for the next file unless anything went wrong.
"""

import asyncio
import contextlib
import resource
import signal
import socket
import subprocess
import sys
from collections import defaultdict
from multiprocessing.connection import Connection

from msgspec import msgpack

from nodes.crawling.formats.registry import FORMATS, Format
from nodes.crawling.formats.writer import TooMuchText
from nodes.crawling.parsed import DAMAGED, ParseResult, Source
from rmi.limits import fetching as limits
from rmi.visits import Failed


class _Parser:
    """One subprocess, which reads one file at a time, and exits when its connection closes."""

    def __init__(self, memory_bytes: int) -> None:
        self.bytes_read = 0
        self.idle_timer: asyncio.TimerHandle | None = None
        self._memory_bytes = memory_bytes
        ours, theirs = socket.socketpair()
        with ours, theirs:
            command = [sys.executable, "-P", "-m", __name__, str(memory_bytes)]
            nowhere = subprocess.DEVNULL
            self.process = subprocess.Popen(command, stdin=theirs.fileno(), stdout=nowhere, stderr=nowhere)
            self._connection = Connection(ours.detach())

    def parse(self, format: Format, source: Source) -> ParseResult:
        """Blocks until the subprocess answers or ends."""
        try:
            self._connection.send_bytes(msgpack.encode((format.name, source)))
            answer = self._connection.recv_bytes()
        except (EOFError, OSError):
            return self._cause_of_death()
        self.bytes_read += len(source.body) + len(answer)
        result: ParseResult = msgpack.decode(answer, type=ParseResult)
        return result

    def stop(self) -> None:
        """This also ends a `parse` in another thread. The connection closes when neither refers to it."""
        self.process.kill()
        self.process.wait()

    def _cause_of_death(self) -> Failed:
        status = self.process.wait()
        if status == -signal.SIGALRM:
            detail = f"The file could not be read within the limit of {limits.PARSE_SECONDS:g} seconds."
            return Failed("unreadable", detail)
        if status == -signal.SIGABRT:  # Rust aborts when an allocation fails.
            return _out_of_memory(self._memory_bytes)
        if status < 0:
            return Failed("unreadable", f"The process that was reading it ended with {signal.Signals(-status).name}.")
        return DAMAGED


_idle: defaultdict[int, list[_Parser]] = defaultdict(list)
"""By their limit on memory."""


async def parse_isolated(format: Format, source: Source) -> ParseResult:
    idle = _idle[format.memory_bytes]
    parser = _take(idle) or _Parser(format.memory_bytes)
    try:
        result = await asyncio.to_thread(parser.parse, format, source)
    except BaseException:
        parser.stop()
        raise
    if isinstance(result, Failed) or parser.bytes_read > limits.PARSER_LIFETIME_BYTES:
        parser.stop()
    else:
        idle.append(parser)
        parser.idle_timer = asyncio.get_running_loop().call_later(limits.PARSER_IDLE_SECONDS, _retire, parser, idle)
    return result


def _take(idle: list[_Parser]) -> _Parser | None:
    while idle:
        parser = idle.pop()
        if parser.idle_timer:
            parser.idle_timer.cancel()
        if parser.process.poll() is None:
            return parser
    return None


def _retire(parser: _Parser, idle: list[_Parser]) -> None:
    idle.remove(parser)
    parser.stop()


def _out_of_memory(memory_bytes: int) -> Failed:
    return Failed("too_large", f"Reading it needs more memory than the limit of {memory_bytes // 2**20:,} MiB.")


def _answer(request: bytes, memory_bytes: int) -> bytes:
    with contextlib.suppress(MemoryError):
        name, source = msgpack.decode(request, type=tuple[str, Source])
        try:
            return msgpack.encode(next(format for format in FORMATS if format.name == name).parser(source))
        except TooMuchText:
            detail = f"It has more text than the limit of {limits.PAGE_BYTES:,} characters."
            return msgpack.encode(Failed("too_large", detail))
    return msgpack.encode(_out_of_memory(memory_bytes))


def _serve(memory_bytes: int) -> None:
    """Any other error ends the process, which its parent reports as damage."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with contextlib.suppress(ValueError, OSError):  # macOS refuses it.
        resource.setrlimit(resource.RLIMIT_AS, (memory_bytes, memory_bytes))
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    connection = Connection(sys.stdin.fileno())
    while True:
        request = connection.recv_bytes()
        # The signal ends the process even inside a library, and even if its parent was killed.
        signal.setitimer(signal.ITIMER_REAL, limits.PARSE_SECONDS)
        connection.send_bytes(_answer(request, memory_bytes))
        signal.setitimer(signal.ITIMER_REAL, 0)


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
