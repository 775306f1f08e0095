"""One HTTP/1.1 connection, which reads responses as leniently as browsers do. It runs in downloaders and site tools.

h11 and llhttp, the parsers under Python's HTTP clients, refuse malformed headers that real servers send and that
browsers skip. So this module does the message framing, and httpx's types carry the result.
"""

import asyncio
import re
from collections.abc import AsyncIterator, Callable
from typing import cast

import httpx

from rmi.limits import fetching as limits

_STATUS_LINE = re.compile(rb"\s*HTTP/1\.([01]) +([1-9]\d\d)(?!\d)", re.I)
_BLANK_LINE = re.compile(rb"\n\r?\n")
_LINE_END = re.compile(rb"\n")
_FOLD = re.compile(rb"\r?\n[ \t]+")
_HEADER = re.compile(rb"\n([\w!#$%&'*+.^`|~-]+)[ \t]*:[ \t]*([^\r\n\0]*)")
_CHUNK_SIZE = re.compile(rb"[ \t]*([\da-fA-F]{1,16})[ \t]*(?:;|\r?\n)")
_STATUS_LINE_BYTES = 16


class Connection(asyncio.Protocol):
    """Carries one request at a time."""

    transport: asyncio.Transport

    def __init__(self) -> None:
        self._buffer = bytearray()
        self._closed = False
        self._was_reset = False
        self._waiter: asyncio.Future[None] | None = None
        self._unread: int | None = 0
        """What remains of the body, in bytes. None if that is not known."""
        self._is_chunked = self._keeps_alive = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        self._buffer += data
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)
        elif len(self._buffer) > limits.UNREAD_BYTES:
            self.transport.pause_reading()

    def connection_lost(self, error: Exception | None) -> None:
        self._closed, self._was_reset = True, error is not None
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)

    def close(self) -> None:
        self._closed = True
        self.transport.abort()

    @property
    def is_reusable(self) -> bool:
        """Stray bytes after a body would be taken for the next response, so they end the connection's use."""
        return self._keeps_alive and not self._closed and self._unread == 0 and not self._buffer

    async def send(self, request: httpx.Request, target: bytes, release: Callable[[], None]) -> httpx.Response:
        """Returns once the headers have come. Closing the response calls `release`."""
        lines = [b"%s %s HTTP/1.1" % (request.method.encode(), target), *map(b": ".join, request.headers.raw)]
        head = b"\r\n".join(lines)
        if head.count(b"\n") >= len(lines):
            raise httpx.LocalProtocolError("a header has a line break")
        self._unread = None
        self.transport.write(head + b"\r\n\r\n" + request.read())
        minor_version, status, headers = await self._read_head()
        while status < 200:
            minor_version, status, headers = await self._read_head()
        self._frame_body(request.method, minor_version, status, headers)
        return httpx.Response(status, headers=headers, stream=_Body(self, release), request=request)

    async def read_body(self) -> AsyncIterator[bytes]:
        if self._is_chunked:
            while size := await self._read_chunk_size():
                async for piece in self._read_exactly(size):
                    yield piece
                await self._read_until(_LINE_END)
            # Trailers are rare, so a connection that has more than the last empty line is simply not reused.
            self._unread = len(b"\r\n")
        elif self._unread is not None:
            async for piece in self._read_exactly(self._unread):
                yield piece
            self._unread = 0
        else:
            while self._buffer or not self._closed or self._was_reset:
                if self._buffer:
                    yield self._take(len(self._buffer))
                else:
                    await self._receive()

    def skip_body(self) -> None:
        """Discards the rest of the body if all of it has already come, as that of a redirect usually has."""
        if self._unread == len(self._buffer):
            self._buffer.clear()
            self._unread = 0

    async def _read_head(self) -> tuple[int, int, list[tuple[bytes, bytes]]]:
        """Lines that are not headers are skipped."""
        while not (status_line := _STATUS_LINE.match(self._buffer[: 4 * _STATUS_LINE_BYTES])):
            if len(self._buffer) > _STATUS_LINE_BYTES:
                raise httpx.RemoteProtocolError("no status line")
            await self._receive()
        del self._buffer[: status_line.end()]
        head = _FOLD.sub(b" ", await self._read_until(_BLANK_LINE))
        return (
            int(status_line[1]),
            int(status_line[2]),
            [(name, value.rstrip()) for name, value in _HEADER.findall(head)],
        )

    def _frame_body(self, method: str, minor_version: int, status: int, headers: list[tuple[bytes, bytes]]) -> None:
        """Finds where the body ends, by RFC 9112, section 6.3."""
        lengths: set[bytes] = set()
        self._is_chunked, self._keeps_alive = False, minor_version > 0
        for name, value in headers:
            match name.lower():
                case b"content-length":
                    lengths.update(map(bytes.strip, value.split(b",")))
                case b"transfer-encoding":
                    self._is_chunked = b"chunked" in value.lower()
                case b"connection" if b"close" in value.lower():
                    self._keeps_alive = False
        if status in (204, 304) or method in ("HEAD", "CONNECT"):
            self._is_chunked, self._unread = False, 0
        elif lengths and not self._is_chunked:
            if len(lengths) > 1:
                raise httpx.RemoteProtocolError("Content-Length headers that disagree")
            length = lengths.pop()
            self._unread = int(length) if length.isdigit() and len(length) < 20 else None

    async def _read_chunk_size(self) -> int:
        size = _CHUNK_SIZE.match(await self._read_until(_LINE_END))
        if size is None:
            raise httpx.RemoteProtocolError("a malformed chunk")
        return int(size[1], 16)

    async def _read_until(self, end: re.Pattern[bytes]) -> bytes:
        while not (found := end.search(self._buffer, 0, limits.HEADER_BYTES)):
            if len(self._buffer) >= limits.HEADER_BYTES:
                raise HeadersTooLarge("over the limit")
            await self._receive()
        return self._take(found.end())

    async def _read_exactly(self, size: int) -> AsyncIterator[bytes]:
        while size:
            while not self._buffer:
                await self._receive()
            piece = self._take(size)
            size -= len(piece)
            yield piece

    def _take(self, size: int) -> bytes:
        piece = bytes(self._buffer) if size >= len(self._buffer) else bytes(self._buffer[:size])
        del self._buffer[:size]
        return piece

    async def _receive(self) -> None:
        """Waits for more bytes or for the connection to close. Raises if it is already closed."""
        if self._closed:
            raise httpx.ReadError("the connection was closed")
        self.transport.resume_reading()
        loop = asyncio.get_running_loop()
        self._waiter = waiter = loop.create_future()
        timer = loop.call_later(limits.SILENCE_SECONDS, _time_out, waiter)
        try:
            await waiter
        finally:
            timer.cancel()


class HeadersTooLarge(httpx.RemoteProtocolError):
    pass


def _time_out(waiter: asyncio.Future[None]) -> None:
    if not waiter.done():
        waiter.set_exception(httpx.ReadTimeout("the server was silent"))


class _Body(httpx.AsyncByteStream):
    def __init__(self, connection: Connection, release: Callable[[], None]) -> None:
        self._connection, self._release = connection, release

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self._connection.read_body()

    async def aclose(self) -> None:
        self._connection.skip_body()
        self._release()
