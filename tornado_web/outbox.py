"""Writes the messages of one WebSocket, in the web server. Each write waits for the last, so no queue builds up."""

import asyncio
import struct
from collections.abc import Iterable
from typing import cast

from tornado.iostream import StreamClosedError
from tornado.websocket import WebSocketClosedError, WebSocketHandler, WebSocketProtocol13

from rmi.limits import web as limits

_CONTINUATION, _TEXT, _FINAL = 0x00, 0x01, 0x80
_POLICY_VIOLATION = 1008


class Outbox:
    def __init__(self, socket: WebSocketHandler) -> None:
        self._socket = socket
        self._turn = asyncio.Lock()
        self._writing: asyncio.Task[None] | None = None
        """The event loop refers to its tasks only weakly."""

    async def send(self, message: bytes | Iterable[bytes]) -> None:
        """Sends a message, whole or in pieces that the client's library joins. Once begun, it is always finished.

        Raises WebSocketClosedError once the socket is closed, which happens to a client that stops reading.
        """
        await self._turn.acquire()
        self._writing = asyncio.create_task(self._write(message))
        # Reading the exception keeps asyncio from logging it when the sender has been cancelled meanwhile.
        self._writing.add_done_callback(lambda done: done.cancelled() or done.exception())
        await asyncio.shield(self._writing)

    async def _write(self, message: bytes | Iterable[bytes]) -> None:
        try:
            if isinstance(message, bytes):
                await self._write_frame(_TEXT | _FINAL, message)
                return
            for number, piece in enumerate(message):
                await self._write_frame(_CONTINUATION if number else _TEXT, piece)
                # A fast reader takes every write at once, and must not keep the event loop to itself.
                await asyncio.sleep(0)
            await self._write_frame(_CONTINUATION | _FINAL, b"")
        finally:
            self._turn.release()

    async def _write_frame(self, kind: int, data: bytes) -> None:
        connection = cast(WebSocketProtocol13 | None, self._socket.ws_connection)
        if connection is None or connection.is_closing():
            raise WebSocketClosedError
        try:
            async with asyncio.timeout(limits.STALL_SECONDS + len(data) / limits.SLOWEST_READER_BYTES):
                await connection.stream.write(_frame_header(kind, len(data)) + data)
        except (TimeoutError, StreamClosedError):
            self._socket.close(_POLICY_VIOLATION, "Not reading.")
            raise WebSocketClosedError from None


def _frame_header(kind: int, length: int) -> bytes:
    """RFC 6455, section 5.2. Tornado has no public way to send a message in fragments."""
    if length < 126:
        return struct.pack("!BB", kind, length)
    if length < 2**16:
        return struct.pack("!BBH", kind, 126, length)
    return struct.pack("!BBQ", kind, 127, length)
