"""Writing to one WebSocket. Each write waits for the last, so a reader that stalls holds one write and no queue."""

import asyncio
import struct
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import cast

from tornado.websocket import WebSocketClosedError, WebSocketHandler, WebSocketProtocol13

from rmi.limits import web as limits

_CONTINUATION, _TEXT, _LAST = 0x00, 0x01, 0x80
_WRITE_BYTES = 65_536


class Outbox:
    """Sending raises WebSocketClosedError once the socket is gone. A message that was begun is always finished."""

    def __init__(self, socket: WebSocketHandler) -> None:
        self._socket = socket
        self._turn = asyncio.Lock()
        self._last_write: asyncio.Future[None] | None = None

    async def send(self, message: bytes) -> None:
        await self.send_all([message])

    async def send_all(self, messages: Iterable[bytes]) -> None:
        for frames in _joined(_frame(_TEXT | _LAST, message) for message in messages):
            async with self._turn:
                await self._write(frames)

    async def send_pieces(self, pieces: Iterator[bytes]) -> None:
        """Sends one message as fragments, which the client's WebSocket library joins."""
        await self._turn.acquire()
        await asyncio.shield(self._send_fragments(pieces))

    async def _send_fragments(self, pieces: Iterator[bytes]) -> None:
        try:
            with suppress(WebSocketClosedError):
                for number, piece in enumerate(_joined(pieces)):
                    await self._write(_frame(_CONTINUATION if number else _TEXT, piece))
                await self._write(_frame(_CONTINUATION | _LAST, b""))
        finally:
            self._turn.release()

    async def _write(self, frames: bytes) -> None:
        await self._room()
        connection = cast(WebSocketProtocol13 | None, self._socket.ws_connection)
        if connection is None or connection.is_closing():
            raise WebSocketClosedError
        self._last_write = connection.stream.write(frames)

    async def _room(self) -> None:
        if self._last_write is None or self._last_write.done():
            # The kernel may take write after write at once, and a long replay must not hold the loop.
            await asyncio.sleep(0)
        elif not (await asyncio.wait([self._last_write], timeout=limits.STALL_SECONDS))[0]:
            self._socket.close(1008, "The client stopped reading.")


def _frame(kind: int, data: bytes) -> bytes:
    """RFC 6455, section 5.2. Tornado has no public way to send a fragment, or many messages in one write."""
    if len(data) < 126:
        return struct.pack("!BB", kind, len(data)) + data
    if len(data) < 2**16:
        return struct.pack("!BBH", kind, 126, len(data)) + data
    return struct.pack("!BBQ", kind, 127, len(data)) + data


def _joined(parts: Iterable[bytes]) -> Iterator[bytes]:
    """Small parts are joined, since a write costs far more than its bytes."""
    waiting = bytearray()
    for part in parts:
        waiting += part
        if len(waiting) >= _WRITE_BYTES:
            yield bytes(waiting)
            waiting.clear()
    if waiting:
        yield bytes(waiting)
